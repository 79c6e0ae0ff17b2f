"""What the Snakefile needs: each stage's jobs, and a progress bar over them."""

import math
import shutil
import sys
import threading
from collections.abc import Callable
from pathlib import Path
from typing import Any

from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeElapsedColumn

from facepad.cli.jobs import write_job
from facepad.errors import FacepadError
from facepad.pipeline.project import Project
from facepad.pipeline.stages import STAGES
from facepad.pipeline.work import Work

JOBS = ".facepad/jobs"
WORKS_A_JOB = 100
TRAININGS_A_CORE = 8
MAX_JOBS = 500


class Jobs:
    def __init__(self, cores: int) -> None:
        self._project = _or_exit(Project)
        self._cores = cores
        self._stage = ""
        self._pending: list[Work] = []
        self._receipts: list[str] = []
        self._over = threading.Event()
        self._watcher = threading.Thread(target=self._watch, daemon=True)

    @property
    def training_threads(self) -> int:
        """A GPU takes one training at a time. On a CPU, two side by side get more done than one on all cores.

        It must not depend on how many are waiting, because the number of threads changes the last digits.
        """
        has_gpu = self._project.params.train.accelerator != "cpu" and shutil.which("nvidia-smi")
        return self._cores if has_gpu else max(self._cores // 2, 1)

    def of(self, stage: str) -> Callable[[Any], list[str]]:
        """An input function: it plans only when Snakemake is asked for this stage."""
        return lambda wildcards: self._receipts if self._stage == stage else self._plan(stage)

    def _plan(self, stage: str) -> list[str]:
        """Shards what the store lacks, in the order of its keys."""
        works = _or_exit(lambda: STAGES[stage].plan(self._project))
        missing: dict[Path, Work] = {}
        for work in works:
            if not work.done:
                missing.setdefault(work.calls[-1].outputs[0], work)
        self._stage, self._pending = stage, list(missing.values())
        chains = _chains(self._pending)
        rounds = TRAININGS_A_CORE if stage == "train" else math.ceil(len(missing) / (WORKS_A_JOB * self._cores))
        count = min(rounds * self._cores, len(chains), MAX_JOBS)
        folder = Path(JOBS, stage)
        shutil.rmtree(folder, ignore_errors=True)
        for shard in range(count):
            write_job(folder / f"{shard}.job", [work for chain in chains[shard::count] for work in chain])
        self._receipts = [str(folder / f"{shard}.done") for shard in range(count)]
        return self._receipts

    def show_progress(self) -> None:
        self._watcher.start()

    def stop_progress(self) -> None:
        self._over.set()
        if self._watcher.is_alive():
            self._watcher.join()

    def show_messages(self) -> None:
        """What the stage's last command printed, and the end of the log of any job that died."""
        self.stop_progress()
        for log in Path(JOBS).glob("*.log"):
            sys.stderr.write(log.read_text(errors="replace"))
            log.unlink()
        for log in self._running():
            print(f"A job stopped early. {log} ends with: {_last_line(log)}", file=sys.stderr)

    def _running(self) -> list[Path]:
        logs = [Path(receipt).with_suffix(".log") for receipt in self._receipts if not Path(receipt).exists()]
        return [log for log in logs if log.exists()]

    def _watch(self) -> None:
        waiting = self._pending
        if not waiting:
            return
        detail = TextColumn("{task.fields[detail]}", markup=False)
        columns = (TextColumn(self._stage), BarColumn(), MofNCompleteColumn(), TimeElapsedColumn(), detail)
        with Progress(*columns, console=Console(stderr=True), refresh_per_second=2) as progress:
            bar = progress.add_task("", total=len(waiting), detail="")
            over = False
            while waiting and not over:
                over = self._over.wait(0.5 + len(waiting) / 2000)
                waiting = [work for work in waiting if not work.done]
                epochs = map(_last_line, self._running()) if self._stage == "train" and waiting else []
                progress.update(bar, completed=len(self._pending) - len(waiting), detail=" | ".join(epochs))


def _chains(works: list[Work]) -> list[list[Work]]:
    """Works that need one another stay together and in order. The longest chains come first, then by key."""
    chain_of: dict[Path, list[Work]] = {}
    for work in works:
        earlier = {id(chain_of[path]): chain_of[path] for path in work.needs if path in chain_of}
        chain = [*(each for part in earlier.values() for each in part), work]
        chain_of |= {path: chain for each in chain for call in each.calls for path in call.outputs}
    chains = {id(chain): chain for chain in chain_of.values()}.values()
    return sorted(chains, key=lambda chain: (-len(chain), chain[0].calls[-1].outputs[0]))


def _last_line(log: Path) -> str:
    return log.read_text(errors="replace").strip().rpartition("\n")[2]


def _or_exit(action: Callable[[], Any]) -> Any:
    """Snakemake would wrap the message in a traceback."""
    try:
        return action()
    except FacepadError as error:
        sys.exit(f"error: {error}")

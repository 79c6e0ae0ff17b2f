"""What the Snakefile needs: each stage's jobs, and a progress bar over them."""

import logging
import shutil
import sys
import threading
import uuid
from collections.abc import Callable
from functools import cached_property
from pathlib import Path
from typing import Any

from filelock import BaseFileLock, FileLock, Timeout
from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeElapsedColumn

from facepad.cli.failures import Failures, last_line
from facepad.cli.jobs import write_job
from facepad.cli.sites import Cluster, Machine
from facepad.errors import FacepadError
from facepad.pipeline.project import Project
from facepad.pipeline.stages import plan
from facepad.pipeline.work import Work

JOBS = ".facepad/jobs"
MAX_SHARDS = 500
EPOCHS_SHOWN = 4


class Jobs:
    def __init__(self, workflow: Any) -> None:
        """A cluster's nodes read the Snakefile too, so nothing is planned or loaded here."""
        self._workflow = workflow
        self._stage = ""
        self._pending: list[Work] = []
        self._receipts: list[str] = []
        self._over = threading.Event()
        self._watcher = threading.Thread(target=self._watch, daemon=True)
        if workflow.is_main_process:
            logging.getLogger("snakemake.logging").addHandler(Failures())
            self._lock = _wait_for_earlier_run()

    @cached_property
    def site(self) -> Machine | Cluster:
        """Snakemake knows its executor only once it has read the Snakefile."""
        workflow = self._workflow
        return Cluster() if workflow.non_local_exec or workflow.remote_exec else Machine(workflow.cores)

    def of(self, stage: str) -> Callable[[Any], list[str]]:
        """An input function: it plans only when Snakemake is asked for this stage."""
        return lambda wildcards: self._receipts if self._stage == stage else _or_exit(lambda: self._plan(stage))

    def _plan(self, stage: str) -> list[str]:
        """Shards what the store lacks, in the order of its keys."""
        project = Project()
        missing: dict[Path, Work] = {}
        for work in plan(project, stage):
            if not work.done:
                missing.setdefault(work.calls[-1].outputs[0], work)
        self._stage, self._pending = stage, list(missing.values())
        folder = Path(JOBS, stage)
        shutil.rmtree(folder, ignore_errors=True)
        for kind, chains in self._by_kind(_chains(self._pending), project.params.train.accelerator).items():
            count = min(self.site.shards_for(sum(map(len, chains)), stage == "train"), len(chains), MAX_SHARDS)
            jobs = [folder / f"{kind}{number}.job" for number in range(self.site.jobs_for(kind, count))]
            # New names, so that a job that outlived an earlier run, and has its code, takes none of them.
            queued = [folder / "queue" / uuid.uuid4().hex for _ in range(count - len(jobs))]
            for shard, path in enumerate(jobs + queued):
                works = [work for chain in chains[shard::count] for work in chain]
                write_job(path, works, queued if shard < len(jobs) else ())
            self._receipts += [str(job.with_suffix(".done")) for job in jobs]
        return self._receipts

    def _by_kind(self, chains: list[list[Work]], accelerator: str) -> dict[str, list[list[Work]]]:
        """A kind begins its jobs' names, and so picks their rule."""
        heavy = [chain for chain in chains if any(work.gpu for work in chain)]
        light = [chain for chain in chains if not any(work.gpu for work in chain)]
        on_gpu = heavy and accelerator != "cpu" and self.site.offers_gpu(required=accelerator == "cuda")
        return {"gpu" if on_gpu else "cpu": heavy, "": light}

    def show_progress(self) -> None:
        self._watcher.start()

    def stop_progress(self) -> None:
        self._over.set()
        if self._watcher.is_alive():
            self._watcher.join()

    def show_messages(self) -> None:
        """What the stage's last command printed, or that it did not get so far."""
        self.stop_progress()
        for log in Path(JOBS).glob("*.log"):
            sys.stderr.write(log.read_text(errors="replace"))
            log.unlink()
        if unfinished := sum(not Path(receipt).exists() for receipt in self._receipts):
            hint = "`dvc repro` goes on from the finished videos and epochs"
            print(f"error: {unfinished} of the {self._stage} stage's jobs did not finish. {hint}.", file=sys.stderr)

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
                shown = self._running()[:EPOCHS_SHOWN] if self._stage == "train" and waiting else []
                epochs = map(last_line, shown)
                progress.update(bar, completed=len(self._pending) - len(waiting), detail=" | ".join(epochs))


def _wait_for_earlier_run() -> BaseFileLock:
    """Killing DVC alone leaves its Snakemake at work on the same job files. The system frees a dead one's lock."""
    lock = FileLock(f"{JOBS}.lock")
    try:
        lock.acquire(blocking=False)
    except Timeout:
        print("Waiting for the stage that an earlier run left running.", file=sys.stderr)
        lock.acquire()
    return lock


def _chains(works: list[Work]) -> list[list[Work]]:
    """Works that need one another stay together and in order. The longest chains come first, then by key."""
    chain_of: dict[Path, list[Work]] = {}
    for work in works:
        earlier = {id(chain_of[path]): chain_of[path] for path in work.needs if path in chain_of}
        chain = [*(each for part in earlier.values() for each in part), work]
        chain_of |= {path: chain for each in chain for call in each.calls for path in call.outputs}
    chains = {id(chain): chain for chain in chain_of.values()}.values()
    return sorted(chains, key=lambda chain: (-len(chain), chain[0].calls[-1].outputs[0]))


def _or_exit(action: Callable[[], Any]) -> Any:
    """Snakemake would wrap the message in a traceback."""
    try:
        return action()
    except FacepadError as error:
        sys.exit(f"error: {error}")

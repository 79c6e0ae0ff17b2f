"""Jobs: shards of a stage's work, each handed in a file to one process.

On one machine, further shards wait in a queue. So libraries load once a core, and no core idles while work waits.
"""

import os
import pickle
import signal
import sys
import traceback
from collections.abc import Iterator, Sequence
from pathlib import Path

from facepad.cli.cards import VISIBLE
from facepad.errors import FacepadError, refuse
from facepad.pipeline.work import Work
from facepad.store.files import atomically, read_json, write_json

THREADS = ("OMP", "MKL", "OPENBLAS", "GOTO", "NUMEXPR")
STOPPED = "stopped by SIGTERM before it had finished"


def use_threads(count: int) -> None:
    """Call it before a numerical library is imported."""
    os.environ.update({f"{library}_NUM_THREADS": str(count) for library in THREADS})
    os.environ["MKL_DYNAMIC"] = "false"  # Or PyTorch would take fewer threads where cores are hyper-threaded.
    os.environ["OPENCV_FOR_THREADS_NUM"] = "1"  # Jobs run side by side, one a core.


def write_job(path: Path, works: list[Work], queued: Sequence[Path] = ()) -> None:
    """`queued` are the files of the shards that it shares with other jobs."""
    with atomically(path) as partial:
        partial.write_bytes(pickle.dumps((works, queued)))


def _works(job: Path) -> Iterator[Work]:
    works, queued = pickle.loads(job.read_bytes())
    yield from works
    for shard in queued:
        try:
            taken = shard.rename(shard.with_suffix(".taken"))
        except FileNotFoundError:  # Another job was sooner.
            continue
        yield from _works(taken)


def run_job(job: Path, receipt: Path) -> None:
    """One failure does not stop the rest. The receipt lists them all, for the stage to report at its end.

    A job that is stopped leaves no receipt and exits non-zero, so that it is tried again.
    """
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(STOPPED))
    print(f"threads: {os.environ.get('OMP_NUM_THREADS')}, GPU: {os.environ.get(VISIBLE, 'any') or 'none'}")
    problems = []
    for work in _works(job):
        print(work.name, flush=True)
        try:
            work.run()
        except SystemExit as stop:
            # Lightning answers SIGTERM with an exit status of 0.
            sys.exit(f"{work.name}: {stop.code or STOPPED}")
        except (FacepadError, OSError) as error:
            problems.append(f"{work.name}: {error}")
        except Exception as error:
            traceback.print_exc(file=sys.stdout)
            problems.append(f"{work.name}: {error!r} (traceback in {job.with_suffix('.log')})")
    write_json(receipt, problems)


def require_success(stage: str, receipts: list[Path]) -> None:
    problems = sorted(problem for receipt in receipts for problem in read_json(receipt))
    hint = " Replace a bad file, or list it under `exclude:` in params.yaml." if stage == "extract" else ""
    refuse(f"The {stage} stage failed on these; all its other work is kept.{hint}", problems, len(problems))

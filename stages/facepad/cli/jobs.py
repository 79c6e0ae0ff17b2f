"""Jobs: shards of a stage's work, each handed in a file to one process."""

import pickle
import sys
import traceback
from pathlib import Path

from facepad.errors import FacepadError, refuse
from facepad.pipeline.work import Work
from facepad.store.files import atomically, read_json, write_json


def write_job(path: Path, works: list[Work]) -> None:
    with atomically(path) as partial:
        partial.write_bytes(pickle.dumps(works))


def run_job(job: Path, receipt: Path) -> None:
    """One failure does not stop the rest. The receipt lists them all, for the stage to report at its end."""
    problems = []
    for work in pickle.loads(job.read_bytes()):
        print(work.name, flush=True)
        try:
            work.run()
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

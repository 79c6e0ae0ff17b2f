"""Says why a job stopped, which Snakemake does not while it is told to be quiet."""

import logging
import sys
from pathlib import Path

# What the executor adds to every message.
BOILERPLATE = ("Detailed failure reason unavailable", "For further error details", "sbatch call:")


class Failures(logging.Handler):
    def __init__(self) -> None:
        super().__init__(logging.ERROR)
        self._job_failed = False
        self._others: list[str] = []

    def emit(self, record: logging.LogRecord) -> None:
        """A job's failure is told at once, since a retry overwrites its log."""
        fields = vars(record)
        if "rule_name" not in fields:
            self._others.append(record.getMessage())
            return
        self._job_failed = True
        if any(name.endswith(".done") for name in fields["output"]):
            print(_explain(fields["rule_msg"] or "", *map(Path, fields["log"])), file=sys.stderr)

    def close(self) -> None:
        """Where no job failed, an error is Snakemake's own, such as a mistake in a profile."""
        if self._others and not self._job_failed:
            print("error:", *self._others, file=sys.stderr)
        self._others = []
        super().close()


def _explain(cause: str, log: Path, *executor_logs: Path) -> str:
    for phrase in BOILERPLATE:
        cause = cause.partition(phrase)[0]
    ends = (f"{path} ends with: {line}" for path in (log, *executor_logs) if (line := last_line(path)))
    return " ".join(filter(None, [f"Job {log.parent.name}/{log.stem} stopped early.", cause.strip(), next(ends, "")]))


def last_line(log: Path) -> str:
    try:
        return log.read_text(errors="replace").strip().rpartition("\n")[2]
    except FileNotFoundError:
        return ""

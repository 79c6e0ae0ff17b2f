"""A row of the leaderboard: one method on one protocol, over all seeds."""

from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

from facepad.store.files import read_json, write_json

RATES = ("hter", "acer", "apcer", "bpcer", "eer", "auc", "dev_eer")


@dataclass
class Row:
    protocol: str
    method: str
    data: str
    """Whether the videos are real or simulated."""
    videos: dict[str, int]
    """How many each split has."""
    videos_digest: str
    excluded: int
    departures: str
    note: str
    metrics: dict[str, float] = field(default_factory=dict)
    """Means over the seeds, with intervals and spreads. Empty where the method cannot apply."""
    seeds: dict[str, dict[str, Any]] = field(default_factory=dict)
    """Each seed's own Metrics."""

    def count(self, name: str) -> int | None:
        """`bona_fide`, `attacks` or `failures_to_acquire` in test, which no seed changes."""
        return next((seed[name] for seed in self.seeds.values()), None)


def save_rows(path: Path, rows: list[Row]) -> None:
    write_json(path, [asdict(row) for row in rows])


def load_rows(path: Path) -> list[Row]:
    return [Row(**row) for row in read_json(path)]


def by_protocol(rows: list[Row]) -> dict[str, list[Row]]:
    groups: dict[str, list[Row]] = {}
    for row in rows:
        groups.setdefault(row.protocol, []).append(row)
    return groups

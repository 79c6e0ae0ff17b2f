"""A project: its params, its store, and the folders that the stages write."""

from functools import cached_property
from pathlib import Path

from facepad.lineage.code import Code
from facepad.params.schema import load_params
from facepad.store.keys import Store

SETTINGS = "results/settings"
CHECKED_PARAMS = f"{SETTINGS}/params.yaml"


class Project:
    def __init__(self, root: Path | None = None, params: str = CHECKED_PARAMS) -> None:
        """Stages read the copy of params.yaml that the check made, so an edit during a run waits for the next."""
        self.root = (root or Path.cwd()).absolute()
        self.params = load_params(self.root / params)
        self.store = Store.of(self.root)
        self.results = self.root / "results"
        self.reports = self.root / "reports"
        self.local = self.root / ".facepad"
        """What belongs to this copy of the project alone, and can be deleted at any time."""

    @cached_property
    def code(self) -> Code:
        return Code(self.local / "memos")

    def memo(self, name: str) -> Path:
        """Where the hashes of one group of files are remembered."""
        return self.local / "memos" / f"{name}.json"

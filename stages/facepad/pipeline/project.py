"""A project: its params, its store, and the folders that the stages write."""

import os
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
        self.home = _home_of(self.root)
        """Where the store, MLflow's database and relative dataset paths start from."""
        self.params = load_params(self.root / params)
        self.store = Store.of(self.home)
        self.results = self.root / "results"
        self.reports = self.root / "reports"
        self.local = self.root / ".facepad"
        """What belongs to this copy of the project alone, and can be deleted at any time."""

    @cached_property
    def code(self) -> Code:
        return Code(self.home / ".facepad/memos")

    def memo(self, name: str) -> Path:
        """Where the hashes of one group of files are remembered."""
        return self.home / ".facepad/memos" / f"{name}.json"


def _home_of(root: Path) -> Path:
    """`dvc exp run --temp` and `--queue` work in a copy inside .dvc/tmp, which lacks what Git ignores."""
    original = Path(os.environ.get("DVC_ROOT") or root)
    return original if root.is_relative_to(original / ".dvc/tmp") else root

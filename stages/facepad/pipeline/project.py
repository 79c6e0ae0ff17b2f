"""A project: its params, its store, and the folders that the stages write."""

import os
from collections.abc import Iterable
from functools import cached_property
from pathlib import Path

from facepad.datasets.manifest import manifest_of
from facepad.datasets.videos import Listing, Video
from facepad.experts.expert import Expert
from facepad.experts.method import Method
from facepad.methods import look_in, resolve_methods
from facepad.params.schema import Input, load_params
from facepad.params.section import Section
from facepad.results.reader import CHECKED_PARAMS, Results
from facepad.stacking.stackers import Stacker
from facepad.store.claims import Owner
from facepad.store.fingerprints import Code
from facepad.store.hashes import Memos
from facepad.store.keys import MEMOS, Store
from facepad.store.named_files import named_files


class Project:
    """The project at `root`. A `read_only` one writes and removes nothing while it is planned.

    Stages read the copy of params.yaml that the check made, so an edit during a run waits for the next.
    """

    def __init__(self, root: Path | None = None, params: str = CHECKED_PARAMS, read_only: bool = False) -> None:
        self.root, self.read_only = (root or Path.cwd()).absolute(), read_only
        self.home = _home_of(self.root)
        """Where the store, MLflow's database and relative dataset paths start from."""
        look_in(self.root)
        self.params = load_params(self.root / params)
        self.store, self.owner = Store.of(self.home), Owner(self.root, self.home)
        self.results, self.reports = Results(self.root), self.root / "reports"
        self.local = self.root / ".facepad"
        """What belongs to this copy of the project alone, and can be deleted at any time."""
        self.memos = Memos(self.home / ".facepad/memos", writable=not read_only)
        self.store_memos = Memos(self.store / MEMOS, writable=not read_only)
        """Of the store's entries and of code, which every project on that store can use."""
        self.listings: dict[str, tuple[Listing, list[Video], list[Video]]] = {}
        """Each dataset that has been listed, its videos with their hashes, and those that `exclude:` drops."""
        self.input_keys: dict[Input, str] = {}
        """The digest of each input's spec, once it has been worked out."""

    @cached_property
    def code(self) -> Code:
        methods = (self.experts | self.stackers).values()
        own = [kind.__module__ for method in methods for kind in type(method).__mro__ if issubclass(kind, Method)]
        own += [name for method in methods for name in method.further_code]
        return Code(self.store_memos, {name.partition(".")[0] for name in own})

    def files_in(self, settings: Section) -> dict[str, dict[str, str]]:
        """What a spec has of the files that these settings name: nothing if they name none."""
        return {"files": found} if (found := named_files(settings, self.memos)) else {}

    @cached_property
    def experts(self) -> dict[str, Expert]:
        return {name: each for name, each in resolve_methods(self.params).items() if isinstance(each, Expert)}

    @cached_property
    def stackers(self) -> dict[str, Stacker]:
        return {name: each for name, each in resolve_methods(self.params).items() if isinstance(each, Stacker)}

    def path_of(self, dataset: str) -> Path:
        """What params.yaml gives as a dataset's path. The demo's clips are in the store."""
        path = self.params.datasets[dataset].path
        return self.home / Path(path).expanduser() if path else self.store.root

    def files_of(self, videos: Iterable[Video]) -> list[Path]:
        folders = {name: self.path_of(name) for name in self.params.used_datasets}
        folders |= {n: manifest_of(p).parent for n, p in folders.items() if self.params.datasets[n].kind == "manifest"}
        return [(self.store.root if video.mixed else folders[video.dataset]) / video.path for video in videos]


def _home_of(root: Path) -> Path:
    """The original, if `root` is the copy in which `dvc exp run --temp` works, which lacks what Git ignores."""
    original = Path(os.environ.get("DVC_ROOT") or root)
    return original if root.is_relative_to(original / ".dvc/tmp") else root

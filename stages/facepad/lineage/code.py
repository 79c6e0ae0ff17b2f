"""Digests of source code, blind to comments, docstrings and layout, and the libraries that it uses."""

import ast
import hashlib
import sys
import threading
from functools import cache
from importlib.metadata import packages_distributions, version
from importlib.util import find_spec, resolve_name
from pathlib import Path

from facepad.store.hashes import remembered
from facepad.store.keys import digest

PACKAGE = Path(__file__).parents[1]
# These decide no result by their code: the values of params, and the store's format, are in the keys.
NEUTRAL = ("facepad.errors", "facepad.params", "facepad.store", "facepad.lineage")
# The libraries that compute results: import name, and the distributions behind it.
LIBRARIES = {
    "PIL": ["pillow"],
    "ai_edge_litert": ["ai-edge-litert"],
    "av": ["av"],
    "cv2": ["opencv-python-headless"],
    "facenet_pytorch": ["facenet-pytorch", "torch"],
    "lightning": ["lightning"],
    "matplotlib": ["matplotlib"],
    "mlflow": ["mlflow"],
    "numba": ["numba", "llvmlite"],
    "numpy": ["numpy"],
    "scipy": ["scipy"],
    "skimage": ["scikit-image"],
    "sklearn": ["scikit-learn"],
    "timm": ["timm"],
    "torch": ["torch"],
}
# Python 3.11's parser keeps one depth counter for all threads, and raises SystemError when two share it.
_parsing = threading.Lock()
_version = cache(version)
_distributions = cache(packages_distributions)


def summarise(path: Path) -> tuple[str, list[str]]:
    """The digest of one module's code, and every name that it imports, at any depth."""
    with _parsing:
        tree = ast.parse(path.read_bytes())
    imports: set[str] = set()
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            imports.update(alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            module = "." * node.level + (node.module or "")
            imports.update([module, *(f"{module}{'.' * bool(node.module)}{alias.name}" for alias in node.names)])
        elif isinstance(node, ast.Module | ast.ClassDef | ast.FunctionDef) and ast.get_docstring(node):
            del node.body[0]
    return hashlib.sha256(ast.unparse(tree).encode()).hexdigest(), sorted(imports)


class Code:
    """The source, as it is now, of facepad and of any package that a user's method comes from."""

    def __init__(self, memos: Path, package: Path = PACKAGE) -> None:
        self._memos = memos
        self._modules: dict[str, tuple[str, list[str]]] = {}
        self._packages: set[str] = set()
        self._read(package)

    def _read(self, package: Path) -> None:
        files = sorted(package.rglob("*.py")) if package.is_dir() else [package]
        memo = self._memos / f"code-{package.stem}-{sys.implementation.cache_tag}.json"
        for file, (code, imports) in zip(files, remembered(memo, files, summarise), strict=True):
            *folders, stem = file.relative_to(package.parent).with_suffix("").parts
            absolute = [resolve_name(name, ".".join(folders)) if name[0] == "." else name for name in imports]
            self._modules[".".join([*folders, stem]).removesuffix(".__init__")] = code, absolute
        self._packages.add(package.stem)

    def behind(self, *roots: str) -> dict[str, str]:
        """The digest (`code`) of these modules and all that they import, and each library's version."""
        for top in {root.partition(".")[0] for root in roots} - self._packages:
            if spec := find_spec(top):
                for place in spec.submodule_search_locations or [str(spec.origin)]:
                    self._read(Path(place))
        found: dict[str, str] = {}
        libraries: set[str] = set()
        waiting = list(roots)
        while waiting:
            name = waiting.pop()
            if name in self._modules and name not in found and not name.startswith(NEUTRAL):
                found[name], imports = self._modules[name]
                waiting += imports
                for top in {each.partition(".")[0] for each in imports} - self._packages:
                    own = name.partition(".")[0] == PACKAGE.name
                    libraries.update(LIBRARIES.get(top, []) if own else _distributions().get(top, []))
        if missing := set(roots) - set(found):
            raise LookupError(f"no such modules: {sorted(missing)}")
        return {"code": digest(found)} | {name: _version(name) for name in sorted(libraries)}

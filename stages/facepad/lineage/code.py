"""Digests of source code, blind to comments, docstrings and layout, and the libraries that it uses."""

import ast
import hashlib
import sys
from functools import cache
from importlib.metadata import version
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
    "timm": ["timm"],
    "torch": ["torch"],
}
_version = cache(version)


def summarise(path: Path) -> tuple[str, list[str]]:
    """The digest of one module's code, and every name that it imports, at any depth."""
    tree = ast.parse(path.read_bytes())
    imports: set[str] = set()
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            imports.update(alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            imports.update([str(node.module), *(f"{node.module}.{alias.name}" for alias in node.names)])
        elif isinstance(node, ast.Module | ast.ClassDef | ast.FunctionDef) and ast.get_docstring(node):
            del node.body[0]
    return hashlib.sha256(ast.unparse(tree).encode()).hexdigest(), sorted(imports)


class Code:
    """The package's source as it is now."""

    def __init__(self, memos: Path, package: Path = PACKAGE) -> None:
        files = sorted(package.rglob("*.py"))
        names = [".".join(file.relative_to(package.parent).with_suffix("").parts) for file in files]
        summaries = remembered(memos / f"code-{sys.implementation.cache_tag}.json", files, summarise)
        self._modules = {
            name.removesuffix(".__init__"): summary for name, summary in zip(names, summaries, strict=True)
        }

    def behind(self, *roots: str) -> dict[str, str]:
        """The digest (`code`) of these modules and all that they import, and each library's version."""
        found: dict[str, str] = {}
        libraries: set[str] = set()
        waiting = list(roots)
        while waiting:
            name = waiting.pop()
            libraries.update(LIBRARIES.get(name.partition(".")[0], []))
            if name in self._modules and name not in found and not name.startswith(NEUTRAL):
                found[name], imports = self._modules[name]
                waiting += imports
        if missing := set(roots) - set(found):
            raise LookupError(f"no such modules: {sorted(missing)}")
        return {"code": digest(found)} | {name: _version(name) for name in sorted(libraries)}

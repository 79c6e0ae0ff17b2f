"""The shape of the package, from its import statements, lazy and type-only ones included."""

import ast
from graphlib import TopologicalSorter

from facepad.store.fingerprints import PACKAGE

FILES = {
    ".".join(f.relative_to(PACKAGE.parent).with_suffix("").parts).removesuffix(".__init__"): f
    for f in PACKAGE.rglob("*.py")
}


def imports_of(module):
    found = set()
    for node in ast.walk(ast.parse(FILES[module].read_bytes())):
        if isinstance(node, ast.Import):
            found |= {alias.name for alias in node.names}
        elif isinstance(node, ast.ImportFrom):
            found |= {name if (name := f"{node.module}.{each.name}") in FILES else node.module for each in node.names}
    return found & FILES.keys()


def test_there_is_no_cycle():
    assert len(list(TopologicalSorter({module: imports_of(module) for module in FILES}).static_order())) == len(FILES)


def test_a_papers_model_takes_plain_arguments():
    models = [module for module in FILES if module.startswith("facepad.experts.") and module.endswith(".model")]
    assert len(models) == 12 and all(f"{module.removesuffix('model')}config" in FILES for module in models)
    assert not [name for module in models for name in imports_of(module) if name.endswith(".config")]

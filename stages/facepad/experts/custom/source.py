"""Recognises a user's PyTorch module from its source, since importing it would cost every command seconds."""

import ast
from importlib.util import find_spec
from pathlib import Path

LIBRARIES = {"torch", "lightning", "pytorch_lightning", "timm", "torchvision"}


def is_evidently_module(module: str, name: str) -> bool:
    """Whether a top-level module defines the class on a base from PyTorch's libraries. If not, it may still be one."""
    spec = find_spec(module) if module.isidentifier() else None
    if not (spec and spec.origin and spec.origin.endswith(".py")):
        return False
    try:
        statements = ast.parse(Path(spec.origin).read_bytes()).body
    except SyntaxError:  # Importing it gives the better message.
        return False
    theirs = set()
    for statement in statements:
        if isinstance(statement, ast.Import | ast.ImportFrom):
            for alias in statement.names:
                if (getattr(statement, "module", None) or alias.name).partition(".")[0] in LIBRARIES:
                    theirs.add(alias.asname or alias.name.partition(".")[0])
        elif isinstance(statement, ast.ClassDef) and statement.name == name:
            return any(ast.unparse(base).partition(".")[0] in theirs for base in statement.bases)
    return False

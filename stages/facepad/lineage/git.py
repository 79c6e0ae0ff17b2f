"""The project's Git revision."""

import subprocess
from pathlib import Path


def _git(project: Path, *arguments: str) -> str:
    result = subprocess.run(["git", *arguments], cwd=project, capture_output=True, text=True, check=False)
    return result.stdout.strip() if result.returncode == 0 else ""


def commit(project: Path) -> str:
    """Empty before the first commit."""
    return _git(project, "rev-parse", "--verify", "HEAD")


def is_dirty(project: Path) -> bool:
    """Whether anything differs from that commit, besides what a run itself writes."""
    return bool(_git(project, "status", "--porcelain", "--", ".", ":!dvc.lock", ":!reports", ":!results"))

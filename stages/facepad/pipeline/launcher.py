"""Runs Snakemake's command line without the line in which it announces its profile. It has no switch for that."""

from typing import Any

from snakemake import cli


def _print_unless_banner(*words: Any, **options: Any) -> None:
    if "for setting default command line arguments" not in str(words):
        print(*words, **options)


if __name__ == "__main__":
    vars(cli)["print"] = _print_unless_banner
    cli.main()

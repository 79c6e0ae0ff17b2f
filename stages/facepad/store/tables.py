"""CSV tables: the pipeline's own, as typed records, and those that people save."""

import csv
import dataclasses
import io
import math
import re
import unicodedata
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import lru_cache
from pathlib import Path
from typing import Any

from facepad.errors import FacepadError
from facepad.store.files import write_text

OtherNames = Mapping[str, Sequence[str]]
HEADER_WITHIN_LINES = 30
MAX_MEGABYTES = 500
# A spreadsheet runs a cell that starts like this as a formula, unless an apostrophe comes first.
_FORMULA = re.compile(r"'*[=+@\t\r-]")


def _escape(cell: Any) -> Any:
    return f"'{cell}" if isinstance(cell, str) and _FORMULA.match(cell) else cell


def _unescape(cell: str) -> str:
    return cell[1:] if cell.startswith("'") and _FORMULA.match(cell) else cell


def as_csv(columns: Sequence[str], rows: Iterable[Iterable[Any]]) -> str:
    """The rows as CSV text, in which no cell is a formula. None becomes an empty cell."""
    text = io.StringIO()
    plain, quoted = (csv.writer(text, lineterminator="\n", quoting=q) for q in (csv.QUOTE_MINIMAL, csv.QUOTE_ALL))
    plain.writerow(columns)
    for row in rows:
        cells = list(map(_escape, row))
        # The csv module leaves a lone carriage return unquoted, and then reads it as the end of the row.
        (quoted if any(isinstance(cell, str) and "\r" in cell for cell in cells) else plain).writerow(cells)
    return text.getvalue()


def write_rows(path: Path, columns: Sequence[str], rows: Iterable[Iterable[Any]]) -> None:
    write_text(path, as_csv(columns, rows))


def write_table(path: Path, kind: type[Any], records: Iterable[Any]) -> None:
    """Writes dataclasses whose fields are str, int or float."""
    columns = [field.name for field in dataclasses.fields(kind)]
    write_rows(path, columns, ([getattr(record, column) for column in columns] for record in records))


@contextmanager
def built_file(path: Path) -> Iterator[None]:
    """Reports a file of the pipeline's own that turns out to be missing or malformed as such."""
    try:
        yield
    except FileNotFoundError:
        raise FacepadError(f"{path} has not been built: run `dvc repro`") from None
    except (AttributeError, LookupError, TypeError, ValueError, csv.Error) as error:
        raise FacepadError(f"{path} is malformed ({error!r}): run `dvc repro`") from None


def read_table[Record](path: Path, kind: type[Record]) -> list[Record]:
    """Reads what `write_table` wrote."""
    types: dict[str, Any] = {field.name: field.type for field in dataclasses.fields(kind)}  # type: ignore[arg-type]
    with built_file(path), path.open(encoding="utf-8", newline="") as file:
        rows = csv.DictReader(file)
        return [kind(**{column: types[column](_unescape(cell)) for column, cell in row.items()}) for row in rows]


def read_column(path: Path, column: str) -> list[str]:
    """Reads one column of such a table, several times sooner than its records."""
    with built_file(path), path.open(encoding="utf-8", newline="") as file:
        rows = csv.reader(file)
        index = next(rows, [column]).index(column)
        return [row[index] for row in rows]


@lru_cache(4096)
def word(text: str) -> str:
    """Normalises a typed word: `Screen photo` and `screen-photo.` become `screen_photo`."""
    return re.sub(r"[\s-]+", "_", unicodedata.normalize("NFKC", text).strip().rstrip(".").casefold())


def read_saved_rows(
    path: Path, required: Sequence[str], max_lines: int | None = None, other_names: OtherNames | None = None
) -> Iterator[tuple[int, dict[str, str]]]:
    """Line numbers and rows of a CSV file as a person or a spreadsheet saved it.

    The header is the first line that has every required column, and its separator is the file's.
    A column that is absent is read from the first of its `other_names` that is there.
    """
    try:
        if path.stat().st_size > MAX_MEGABYTES * 10**6:
            raise FacepadError(f"{path} is past the limit of {MAX_MEGABYTES} MB for a CSV file")
        lines = io.StringIO(path.read_text(encoding="utf-8-sig")).readlines()
    except UnicodeDecodeError:
        raise FacepadError(f"{path} is not UTF-8 text: save it as 'CSV UTF-8'") from None
    except OSError as error:
        raise FacepadError(f"{path}: {error.strerror}") from None
    if max_lines and len(lines) > max_lines:
        raise FacepadError(f"{path} is past the limit of {max_lines:,} lines")
    start, separator, columns = _find_header(path, lines, required, other_names or {})
    reader = csv.reader(lines[start:], delimiter=separator, skipinitialspace=True)
    try:
        for cells in reader:
            cells = [_unescape(cell.strip()) for cell in cells]
            if not any(cells):
                continue
            line = start + reader.line_num
            if any(cells[len(columns) :]):
                raise FacepadError(
                    f"{path}, line {line}: {len(cells)} cells under {len(columns)} columns; "
                    f"put quotes round a value that contains {separator!r}"
                )
            yield line, dict(zip(columns, cells + [""] * len(columns), strict=False))
    except csv.Error as error:
        raise FacepadError(f"{path}, line {start + reader.line_num}: {error}") from None


def saved_score(path: Path, line: int, text: str) -> float:
    """A score as a person or a spreadsheet saved it. NaN is a failure to acquire."""
    try:
        # A comma that survived the split into cells is a decimal comma.
        value = float(text.replace(",", ".").replace("\N{MINUS SIGN}", "-")) if text else math.nan
    except ValueError:
        value = math.inf
    if math.isinf(value):
        raise FacepadError(
            f"{path}, line {line}: the score '{text}' is not a finite number (leave it empty for a failure to acquire)"
        )
    return value


def _renamed(columns: list[str], other_names: OtherNames) -> list[str]:
    """Underscores do not count, so that `AttackType` is `attack_type`."""
    bare = {column.replace("_", ""): column for column in columns}
    proper = {}
    for name, others in other_names.items():
        found = [bare[each] for other in (name, *others) if (each := other.replace("_", "")) in bare]
        if found and name not in columns:
            proper[found[0]] = name
    return [proper.get(column, column) for column in columns]


def _find_header(
    path: Path, lines: list[str], required: Sequence[str], other_names: OtherNames
) -> tuple[int, str, list[str]]:
    missing = list(required)
    for number, line in enumerate(lines[:HEADER_WITHIN_LINES], 1):
        for separator in ",;\t":
            cells = next(csv.reader([line[:10_000]], delimiter=separator, skipinitialspace=True), [])
            columns = _renamed([word(cell) for cell in cells], other_names)
            missing = min(missing, [name for name in required if name not in columns], key=len)
            if not missing:
                twice = sorted({name for name in columns if name and columns.count(name) > 1})
                if twice:
                    raise FacepadError(f"{path}, line {number}: more than one column is named '{twice[0]}'")
                return number, separator, columns
    raise FacepadError(
        f"{path}: no header with the columns {', '.join(required)}, separated by commas, semicolons or tabs "
        f"(missing: {', '.join(missing)})"
    )

"""Reads a table by the names of its columns, as people type it and as spreadsheets save it."""

import csv
import difflib
import io
import re
import sys
from collections.abc import Iterator, Sequence
from pathlib import Path

from footfall.base.errors import FootfallError
from footfall_tools.text_files import read_text

NUMBER = re.compile(r"[-+]?([0-9]+[.,]?[0-9]*|[.,][0-9]+)([eE][-+]?[0-9]{1,2})?")

Cells = Iterator[tuple[int, list[str]]]


def read_rows(
    path: Path, columns: Sequence[str], required: Sequence[str], largest_mb: int
) -> Iterator[tuple[int, dict[str, str]]]:
    """Yield each row with the number of its line. It has every one of `columns`, with "" for an absent cell."""
    text = read_text(path, largest_mb)
    for delimiter in ",;\t":
        for number, cells in _split(text, delimiter, path, strict=False):
            if required[0] in (header := _as_header(cells)):
                _check_header(header, columns, required, path)
                rows = (row for row in _split(text, delimiter, path, strict=True) if row[0] > number)
                return _by_column(header, columns, rows, path)
    raise FootfallError(f"{path} has no header row with the column {required[0]}")


def read_number(cell: str, column: str) -> float:
    """For numbers under 1,000, in which a comma can only be a decimal one. Raises ValueError."""
    if not NUMBER.fullmatch(cell := cell.replace("\N{MINUS SIGN}", "-")):
        raise ValueError(f"{column} is {cell[:40]!r}, and must be a plain number, such as 0.5")
    return float(cell.replace(",", "."))


def _split(text: str, delimiter: str, path: Path, strict: bool) -> Cells:
    reader = csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=True, strict=strict)
    try:
        yield from ((reader.line_num, [cell.strip() for cell in cells]) for cells in reader)
    except csv.Error as error:
        raise FootfallError(f"{path}, line {reader.line_num}: {error}; check its quotation marks") from None


def _as_header(cells: list[str]) -> list[str]:
    return [cell.lower().replace(" ", "_") for cell in cells]


def _check_header(header: list[str], columns: Sequence[str], required: Sequence[str], path: Path) -> None:
    absent = [name for name in columns if name not in header]
    for name in filter(None, header):
        if name in columns and header.count(name) > 1:
            raise FootfallError(f"{path} has two columns named {name}")
        if name not in columns and absent:  # it may be meant for one of those
            if close := difflib.get_close_matches(name, absent, n=1, cutoff=0.75):
                raise FootfallError(f"{path} has a column {name!r}: did you mean {close[0]}?")
            print(f"{path}: the column {name[:40]!r} is not read.", file=sys.stderr)
    if missing := [name for name in required if name in absent]:
        raise FootfallError(f"{path} has no column {missing[0]}")


def _by_column(
    header: list[str], columns: Sequence[str], rows: Cells, path: Path
) -> Iterator[tuple[int, dict[str, str]]]:
    for number, cells in rows:
        if any(cell and (index >= len(header) or not header[index]) for index, cell in enumerate(cells)):
            raise FootfallError(f"{path}, line {number}: a value has no column; put quotes round text with a comma")
        if any(cells) and _as_header(cells) != header:
            yield number, dict.fromkeys(columns, "") | dict(zip(header, cells, strict=False))

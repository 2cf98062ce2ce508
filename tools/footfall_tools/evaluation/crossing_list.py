"""Reads a clip's crossings.csv, in which someone has listed who crossed each line, and when."""

import csv
import io
import math
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple, TypeVar

from footfall.base.errors import FootfallError
from footfall.counting.crossings import DIRECTIONS, Crossing
from footfall.site.geometry import Line
from footfall_tools.text_files import read_text

FILE_NAME = "crossings.csv"
COLUMNS = ("line", "direction", "time_s", "kind")
KINDS = ("pedestrian", "cyclist", "unsure")
DELIMITERS = ",;\t"

Choice = TypeVar("Choice", bound=str)


class CrossingList(NamedTuple):
    """In the order of KINDS."""

    pedestrians: list[Crossing]
    cyclists: list[Crossing]
    unsure: list[Crossing]


def read_crossing_list(path: Path, lines: Sequence[Line]) -> CrossingList:
    listed, names = CrossingList([], [], []), [line.name for line in lines]
    try:
        for where, (name, way, time, kind) in _rows(path):
            line, direction = _one_of(names, name, "line", where), _one_of(DIRECTIONS, way, "direction", where)
            group = listed[KINDS.index(_one_of(KINDS, kind, "kind", where))]
            group.append(Crossing(line, direction, _seconds(time, where), 0))
    except csv.Error as error:
        raise FootfallError(f"{path} is not a table of comma-separated values: {error}.") from error
    return listed


def _rows(path: Path) -> Iterator[tuple[str, list[str]]]:
    """Each row below the header, as its place in the file and its cells in the order of COLUMNS."""
    text = read_text(path)
    delimiter = max(DELIMITERS, key=next((line for line in text.splitlines() if "time_s" in line.lower()), "").count)
    # Being strict catches a quotation mark that is never closed, which would hide every row after it.
    reader = csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=True, strict=True)
    headers = ([cell.strip().lower() for cell in row] for row in reader)
    header = next((cells for cells in headers if set(COLUMNS) <= set(cells)), None)
    if header is None:
        raise FootfallError(f"{path} needs a header with the columns {', '.join(COLUMNS)}.")
    for row in reader:
        where, cells = f"{path}, line {reader.line_num}", [cell.strip() for cell in row] + [""] * len(header)
        if any(cells):
            yield where, [cells[header.index(column)] for column in COLUMNS]


def _one_of(choices: Sequence[Choice], cell: str, column: str, where: str) -> Choice:
    for spelling in (cell, cell.lower()):
        if spelling in choices:
            return choices[choices.index(spelling)]
    raise FootfallError(f"{where}: the {column} is {cell[:40]!r}, and must be one of {', '.join(choices)}.")


def _seconds(cell: str, where: str) -> float:
    try:
        seconds = float(cell)
    except ValueError:
        seconds = math.nan
    if not 0 <= seconds < math.inf:
        raise FootfallError(
            f"{where}: time_s is {cell[:40]!r}, and must be seconds from the video's start, as in 12.5."
        )
    return seconds

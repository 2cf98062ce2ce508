"""Reads a clip's crossings.csv, in which someone has listed who crossed each line, and when."""

import math
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple, TypeVar

from footfall.base.errors import FootfallError
from footfall.counting.crossings import DIRECTIONS, Crossing
from footfall.site.geometry import Line
from footfall_tools.csv_files import read_rows

FILE_NAME = "crossings.csv"
COLUMNS = ("time_s", "line", "direction", "kind")
KINDS = ("pedestrian", "cyclist", "unsure")
LARGEST_FILE_MB = 30

Choice = TypeVar("Choice", bound=str)


class CrossingList(NamedTuple):
    """In the order of KINDS."""

    pedestrians: list[Crossing]
    cyclists: list[Crossing]
    unsure: list[Crossing]


def read_crossing_list(path: Path, lines: Sequence[Line]) -> CrossingList:
    listed, names = CrossingList([], [], []), [line.name for line in lines]
    for number, row in read_rows(path, COLUMNS, COLUMNS, LARGEST_FILE_MB):
        where = f"{path}, line {number}"
        line, direction = _one_of(names, row, "line", where), _one_of(DIRECTIONS, row, "direction", where)
        group = listed[KINDS.index(_one_of(KINDS, row, "kind", where))]
        group.append(Crossing(line, direction, _seconds(row["time_s"], where), 0))
    return listed


def _one_of(choices: Sequence[Choice], row: dict[str, str], column: str, where: str) -> Choice:
    cell = row[column]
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

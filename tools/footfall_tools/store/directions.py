"""Works out what `in` and `out` meant under each revision, so that opposite flows are never added together.

A line's `in` is the way that its newest arrow points. Each older revision of the line is compared with the next.
"""

import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from footfall.site.bearings import turn_between
from footfall.site.geometry import Labels, Line
from footfall_tools.store.drawings import Drawing
from footfall_tools.store.inserts import Row
from footfall_tools.store.validation import LATEST_S

SAME_PLACE = 0.02  # of the picture; an end that has moved by less has only been nudged
MOST_TURN = math.radians(60)  # a line that has turned further, either way round, counts another flow


class Meaning(NamedTuple):
    flipped: bool  # whether what the device counted as `in` is `out` today
    labels: Labels  # for today's `in` and `out`


def direction_rows(site: str, drawings: Sequence[Drawing]) -> Iterator[Row]:
    following: dict[str, tuple[Drawing, Line, Meaning]] = {}
    until_s: dict[tuple[str, int], int] = {}
    for drawing in reversed(drawings):
        span = (drawing.from_s, until_s.get((drawing.device, drawing.revision), LATEST_S))
        until_s[drawing.device, drawing.revision] = drawing.from_s
        for line in drawing.lines:
            flipped, labels = meaning = _meaning(drawing, line, following.get(line.name))
            following[line.name] = (drawing, line, meaning)
            yield site, line.name, drawing.device, drawing.revision, *span, int(flipped), labels.inward, labels.outward


def is_in_place(one: Line, other: Line) -> bool:
    """Either way round."""
    ends = (other.start, other.end)
    return any(max(map(math.dist, (one.start, one.end), way)) < SAME_PLACE for way in (ends, ends[::-1]))


def is_reversed(one: Line, other: Line) -> bool:
    return turn_between(one, other) > math.pi - MOST_TURN


def _meaning(drawing: Drawing, line: Line, following: tuple[Drawing, Line, Meaning] | None) -> Meaning:
    if following is None:
        return Meaning(False, line.labels)
    next_drawing, next_line, (flipped, labels) = following
    same_device, named = drawing.device == next_drawing.device, line.labels != Labels()
    by_arrows = flipped != is_reversed(line, next_line)
    if same_device and drawing.views_confirmed == next_drawing.views_confirmed and is_in_place(line, next_line):
        return Meaning(by_arrows, labels)  # where the labels disagree, the newer ones correct the older
    if named and labels in (line.labels, _swapped(line.labels)):
        return Meaning(labels != line.labels, labels)
    if same_device and not MOST_TURN <= turn_between(line, next_line) <= math.pi - MOST_TURN:
        own = _swapped(line.labels) if by_arrows else line.labels
        return Meaning(by_arrows, own if named else labels)
    return Meaning(False, line.labels)


def _swapped(labels: Labels) -> Labels:
    return Labels(labels.outward, labels.inward)

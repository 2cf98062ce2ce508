"""Finds lines and zones that an area to ignore makes useless. Counting has its own test, which needs numba."""

from collections.abc import Iterable, Iterator
from itertools import pairwise, product

from footfall.site.geometry import Geometry, Line, Point, Zone

STEPS = [(step + 0.5) / 20 for step in range(20)]  # short of the ends, which are often on an outline


def hidden_shapes(geometry: Geometry) -> Iterator[str]:
    """Yield a sentence for each one. A line that only runs through an area, as across a road, is in order."""
    if not geometry.ignore:
        return
    for line in geometry.lines:
        if _all_ignored(_places_on(line), geometry):
            yield f"The line “{line.name}” is in an area to ignore, so it counts nobody. Move one of them."
    for zone in geometry.zones:
        if _all_ignored(_places_in(zone), geometry):
            yield f"The zone “{zone.name}” is in an area to ignore, so it counts nobody. Move one of them."


def _all_ignored(places: Iterable[Point], geometry: Geometry) -> bool:
    ignored = (any(_contains(area, place) for area in geometry.ignore) for place in places)
    return next(ignored, False) and all(ignored)


def _places_on(line: Line) -> Iterator[Point]:
    (x, y), (end_x, end_y) = line.start, line.end
    return ((x + step * (end_x - x), y + step * (end_y - y)) for step in STEPS)


def _places_in(zone: Zone) -> Iterator[Point]:
    across, down = (
        [min(values) + step * (max(values) - min(values)) for step in STEPS]
        for values in zip(*zone.points, strict=True)
    )
    return (place for place in product(across, down) if _contains(zone, place))


def _contains(zone: Zone, place: Point) -> bool:
    x, y = place
    sides = pairwise((*zone.points, zone.points[0]))
    return (
        sum((a[1] > y) != (b[1] > y) and x - a[0] < (b[0] - a[0]) * (y - a[1]) / (b[1] - a[1]) for a, b in sides) % 2
        == 1
    )

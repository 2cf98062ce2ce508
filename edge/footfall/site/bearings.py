"""Takes lines' compass bearings off and puts them on. They travel apart, since 0.1.0 refuses a line that has one."""

import cmath
import math
from collections.abc import Mapping

from msgspec import UNSET
from msgspec.structs import replace

from footfall.site.geometry import Geometry, Line

SAME_WAY = math.radians(15)  # a line that is turned further in the picture needs a new bearing


def bearings_of(geometry: Geometry) -> dict[str, float]:
    return {line.name: line.bearing for line in geometry.lines if line.bearing is not UNSET}


def with_bearings(geometry: Geometry, bearings: Mapping[str, float]) -> Geometry:
    """The lines that are not named have none."""
    lines = tuple(replace(line, bearing=bearings.get(line.name, UNSET)) for line in geometry.lines)
    return replace(geometry, lines=lines)


def keeping_bearings(new: Geometry, old: Geometry) -> Geometry:
    """A new line that has no bearing takes that of the old line with its name, if the two are about parallel."""
    known, kept = {line.name: line for line in old.lines}, {}
    for line in new.lines:
        if (before := known.get(line.name)) and before.bearing is not UNSET:
            if turn_between(before, line) < SAME_WAY:
                kept[line.name] = before.bearing
            elif turn_between(before, line) > math.pi - SAME_WAY:
                kept[line.name] = opposite(before.bearing)
    return with_bearings(new, kept | bearings_of(new))


def opposite(bearing: float) -> float:
    return round((bearing + 180) % 360, 6)


def turn_between(one: Line, other: Line) -> float:
    """The angle between their arrows in the picture, from 0 to pi."""
    first, second = (complex(*line.end) - complex(*line.start) for line in (one, other))
    return abs(cmath.phase(second / first))

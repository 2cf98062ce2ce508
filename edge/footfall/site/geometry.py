"""What an installer says about the street. Coordinates are fractions of the picture, from its top left."""

import hashlib
import itertools
import math
import re
from collections import Counter
from typing import Annotated, Literal

import msgspec

from footfall.base.errors import FootfallError

MOST_PEOPLE = 64
MOST_LINES = 32
MOST_ZONES = 32
MOST_CORNERS = 64
LONGEST_NAME = 64
CONTROL_CHARACTER = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028-\u202e]")  # str.isprintable refuses joiners too
SHORTEST_PERSON = 0.01
SHORTEST_LINE = 0.01  # about six pixels
SMALLEST_ZONE = SHORTEST_LINE**2

Point = tuple[float, float]
Bearing = Annotated[float, msgspec.Meta(ge=0, le=360)]  # in which those who go `in` travel, clockwise from north
GeometrySource = Literal["site file", "push", "page"]
Basis = Literal["height", "lens", "distance"]  # the best thing that is known of a scene's scale


class Person(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """The feet and the height of someone standing in the picture."""

    x: float
    y: float
    height: float


class Distance(msgspec.Struct, frozen=True, forbid_unknown_fields=True, rename={"start": "from", "end": "to"}):
    """Two places on the ground, and how far apart they were measured to be."""

    start: Point
    end: Point
    metres: Annotated[float, msgspec.Meta(ge=0.5, le=200)]

    def __post_init__(self) -> None:
        _check_ends(self.start, self.end, "the distance")


class Scene(msgspec.Struct, frozen=True, forbid_unknown_fields=True, omit_defaults=True):
    """With no people, the perspective is learned from walkers. The rest only scales walking speeds."""

    people: Annotated[tuple[Person, ...], msgspec.Meta(max_length=MOST_PEOPLE)] = ()
    typical_height_m: Annotated[float, msgspec.Meta(ge=1, le=2.2)] = 1.7
    field_of_view_deg: Annotated[float, msgspec.Meta(ge=10, le=140)] | None = None  # from left to right
    distance: Distance | None = None

    @property
    def basis(self) -> Basis:
        return "distance" if self.distance else "lens" if self.field_of_view_deg else "height"

    def __post_init__(self) -> None:
        """People are checked here and not in Person, since one in a learned perspective may overhang the picture."""
        for person in self.people:
            _check_in_picture((person.x, person.y), "the person at")
            if not SHORTEST_PERSON <= person.height <= 1:
                raise ValueError(f"height {person.height} must be a fraction of the picture, {SHORTEST_PERSON} to 1")


class Labels(msgspec.Struct, frozen=True, forbid_unknown_fields=True, rename={"inward": "in", "outward": "out"}):
    """What people call a line's two directions."""

    inward: str = "in"
    outward: str = "out"

    def __post_init__(self) -> None:
        _check_name(self.inward, "a label")
        _check_name(self.outward, "a label")


class Line(msgspec.Struct, frozen=True, forbid_unknown_fields=True, rename={"start": "from", "end": "to"}):
    """A counting line. Drawn from top to bottom, `in` is towards the right of the picture."""

    name: str
    start: Point
    end: Point
    labels: Labels = msgspec.field(default_factory=Labels)
    bearing: Bearing | msgspec.UnsetType = msgspec.UNSET  # unset, it is not written, and 0.1.0 can read the line

    def __post_init__(self) -> None:
        _check_name(self.name, "name")
        _check_ends(self.start, self.end, f"line {self.name!r}")


class Zone(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """An area of the ground, given by its corners in order, either way round."""

    name: str
    points: tuple[Point, ...]

    def __post_init__(self) -> None:
        _check_name(self.name, "name")
        if len(self.points) > MOST_CORNERS or len(set(self.points)) < 3:
            raise ValueError(f"zone {self.name!r} needs from 3 to {MOST_CORNERS} different points")
        for point in self.points:
            _check_in_picture(point, "point")
        # Drawing tools repeat a corner on a double click, or to close the outline.
        sides = [(a, b) for a, b in itertools.pairwise((*self.points, self.points[0])) if a != b]
        for (first, one), (second, other) in itertools.combinations(enumerate(sides), 2):
            if 1 < second - first < len(sides) - 1 and _sides_meet(*one, *other):
                raise ValueError(f"zone {self.name!r} crosses itself: list its points in order round the outline")
        if abs(sum(_turn((0, 0), a, b) for a, b in sides)) / 2 < SMALLEST_ZONE:
            raise ValueError(f"zone {self.name!r} has no area")


class Geometry(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """All that is drawn on the picture."""

    scene: Scene = msgspec.field(default_factory=Scene)
    lines: tuple[Line, ...] = ()
    zones: tuple[Zone, ...] = ()
    ignore: tuple[Zone, ...] = ()  # nobody whose feet are here is detected

    def __post_init__(self) -> None:
        for kind, shapes, most in (
            ("lines", self.lines, MOST_LINES),
            ("zones", self.zones, MOST_ZONES),
            ("areas to ignore", self.ignore, MOST_ZONES),
        ):
            if len(shapes) > most:
                raise ValueError(f"there are {len(shapes)} {kind}, and the limit is {most}")
            for name, times in Counter(shape.name for shape in shapes).items():
                if times > 1:
                    raise ValueError(f"{times} {kind} are named {name!r}: give each its own name")
        msgspec.structs.force_setattr(self, "lines", self.lines or DEFAULT_LINES)

    @property
    def tag(self) -> str:
        """A hash, by which an edit names the geometry that it was made from."""
        return hashlib.sha256(msgspec.json.encode(self)).hexdigest()[:16]


def expect_tag(geometry: Geometry, tag: str) -> None:
    if tag != geometry.tag:
        raise FootfallError("the geometry was changed elsewhere while you drew: choose Discard to see it")


def _check_ends(start: Point, end: Point, what: str) -> None:
    _check_in_picture(start, "from")
    _check_in_picture(end, "to")
    if math.dist(start, end) < SHORTEST_LINE:
        raise ValueError(f"{what} has no length: from and to must be at least {SHORTEST_LINE} apart")


def _check_name(name: str, key: str) -> None:
    if not name.strip() or len(name) > LONGEST_NAME or CONTROL_CHARACTER.search(name):
        raise ValueError(f"{key} must be from 1 to {LONGEST_NAME} printable characters")


def _check_in_picture(point: Point, key: str) -> None:
    if not all(0 <= value <= 1 for value in point):
        raise ValueError(f"{key} {list(point)} is outside the picture: give fractions from 0 to 1, not pixels")


def _turn(a: Point, b: Point, c: Point) -> float:
    """Twice the signed area of a triangle."""
    return (b[0] - a[0]) * (c[1] - a[1]) - (b[1] - a[1]) * (c[0] - a[0])


def _sides_meet(a: Point, b: Point, c: Point, d: Point) -> bool:
    boxes_meet = all(min(a[k], b[k]) <= max(c[k], d[k]) and min(c[k], d[k]) <= max(a[k], b[k]) for k in (0, 1))
    return boxes_meet and _turn(a, b, c) * _turn(a, b, d) <= 0 and _turn(c, d, a) * _turn(c, d, b) <= 0


DEFAULT_LINES = (Line("middle", (0.5, 0.0), (0.5, 1.0)),)

"""What an installer says about the street. Coordinates are fractions of the picture, from its top left."""

import msgspec


class Person(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """The feet and the height of someone standing in the picture."""

    x: float
    y: float
    height: float


class Line(msgspec.Struct, frozen=True, forbid_unknown_fields=True, rename={"start": "from", "end": "to"}):
    """A counting line. Drawn from top to bottom, `in` is towards the right of the picture."""

    name: str
    start: tuple[float, float]
    end: tuple[float, float]

"""What everything that is drawn has in common."""

from abc import ABC, abstractmethod
from enum import IntEnum
from typing import NamedTuple

from footfall_tools.rendering.parts import Parts


class Kind(IntEnum):
    THING = 0
    PEDESTRIAN = 1
    RIDER = 2  # of a bicycle or a scooter
    MOTORCYCLIST = 3


class Actor(ABC):
    kind = Kind.THING
    stature_m = 1.7  # up to the top of the head, as they stand or sit
    radius_m = 0.26  # of the room that others leave it

    @abstractmethod
    def draw(self, parts: Parts, walked_m: float, speed_m_s: float, time_s: float) -> None:
        """Add its parts, in its own coordinates."""


class Placed(NamedTuple):
    actor: Actor
    x_m: float
    y_m: float
    heading: float  # radians from the x axis
    speed_m_s: float = 0.0
    walked_m: float = 0.0
    number: int = 0  # the same in every frame of a clip

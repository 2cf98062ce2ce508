"""People on foot and on wheels, with what they carry or push."""

import math
from collections.abc import Callable
from random import Random

from footfall_tools.rendering import paints
from footfall_tools.rendering.actors import Actor, Kind
from footfall_tools.rendering.bodies import Body, Skeleton
from footfall_tools.rendering.gait import CARRYING, RAISED, Gait
from footfall_tools.rendering.paints import RUBBER
from footfall_tools.rendering.parts import Paint, Parts, Point, between, moved

WHEEL_M = 0.34  # a bicycle wheel's radius


class Person(Actor):
    def __init__(self, random: Random, dark_share: float, adult: bool) -> None:
        self._body = Body(random, dark_share, adult)
        self._gait = Gait(self._body, random)
        self._frame = paints.hard_surface(random)  # of whatever they ride or push
        self._fabric = paints.cloth(random, 0.5)
        self.stature_m = self._body.stature_m


class Walker(Person):
    kind = Kind.PEDESTRIAN

    def __init__(self, random: Random, dark_share: float, umbrella_share: float) -> None:
        super().__init__(random, dark_share, adult=False)
        self._extras: list[Callable[[Parts, Skeleton], None]] = []
        self._bulk, self._hand = random.uniform(0.7, 1.3), random.randrange(2)
        if random.random() < umbrella_share:
            self._canopy = paints.cloth(random, 0.4, 0.15)._replace(folds=0.08, gloss=random.uniform(0, 0.3))
            self._panel = self._canopy if random.random() < 0.85 else paints.cloth(random, 0.2, 0)
            self._slope = random.gauss(0, 0.18), random.gauss(0, 0.12)
            self._gait.holds[1 - self._hand] = RAISED
            self._extras.append(self._umbrella)
        if (chance := random.random()) < 0.25:
            self._gait.holds[self._hand] = CARRYING
            self._extras.append(self._bag if chance < 0.21 else self._suitcase)

    def draw(self, parts: Parts, walked_m: float, speed_m_s: float, time_s: float) -> None:
        skeleton = self._gait.on_foot(walked_m, speed_m_s)
        self._body.draw(parts, skeleton)
        for extra in self._extras:
            extra(parts, skeleton)

    def _umbrella(self, parts: Parts, skeleton: Skeleton) -> None:
        hand, (ahead, left) = skeleton.arms[1 - self._hand].end, self._slope
        radius = 0.29 * self.stature_m * self._bulk**0.5
        tip = (0.08 + 0.5 * ahead, 0.4 * hand[1] + 0.5 * left, self.stature_m + 0.2 * self._bulk)
        parts.rod(hand, tip, 0.01, 0.01, RUBBER)

        def ring(reach: float, drop: float) -> list[Point]:
            offsets = ((reach * math.cos(rib * math.pi / 4), reach * math.sin(rib * math.pi / 4)) for rib in range(8))
            return [moved(tip, x, y, -drop - ahead * x - left * y) for x, y in offsets]

        inner, outer = ring(0.55 * radius, 0.13 * radius), ring(radius, 0.48 * radius)
        for rib in range(8):
            panel = [inner[rib - 1], outer[rib - 1], outer[rib], inner[rib]]
            for face in (panel, [tip, inner[rib - 1], inner[rib]]):
                parts.face(face, self._panel if rib % 2 else self._canopy)

    def _bag(self, parts: Parts, skeleton: Skeleton) -> None:
        hand, size = skeleton.arms[self._hand].end, 0.19 * self.stature_m * self._bulk
        parts.block(moved(hand, 0, 0.2 * hand[1], -size - 0.05), size, 0.4 * size, size, self._fabric)

    def _suitcase(self, parts: Parts, skeleton: Skeleton) -> None:
        hand = skeleton.arms[self._hand].end
        wheels = (hand[0] - 0.7, 1.2 * hand[1], 0.12)
        parts.rod(hand, wheels, 0.015, 0.015, RUBBER)
        for side in (-0.08, 0.08):
            parts.rod(moved(wheels, left=side), moved(between(wheels, hand, 0.55), left=side), 0.12, 0.12, self._fabric)


class PramPusher(Person):
    kind, radius_m = Kind.PEDESTRIAN, 0.5

    def __init__(self, random: Random, dark_share: float) -> None:
        super().__init__(random, dark_share, adult=True)

    def draw(self, parts: Parts, walked_m: float, speed_m_s: float, time_s: float) -> None:
        skeleton, hands = self._gait.on_foot(walked_m, speed_m_s), ((0.45, 0.2, 1.02), (0.45, -0.2, 1.02))
        self._body.draw(parts, skeleton._replace(arms=self._gait.reaching(skeleton.neck, hands)))
        parts.tube(hands, 0.018, RUBBER)
        for hand in hands:
            parts.tube([hand, (1.25, hand[1], 0.12), (0.65, hand[1], 0.12), (0.85, hand[1], 0.55)], 0.015, self._frame)
            for ahead in (0.65, 1.25):
                parts.ring((ahead, 1.25 * hand[1], 0.11), 0.09, 0.025, RUBBER)
        parts.rod((0.8, 0, 0.62), (1.2, 0, 0.52), 0.22, 0.18, self._fabric)
        parts.ball((0.8, 0, 0.8), 0.23, self._fabric)


class BicycleWheeler(Person):
    kind, radius_m = Kind.PEDESTRIAN, 0.55

    def __init__(self, random: Random, dark_share: float) -> None:
        super().__init__(random, dark_share, adult=True)
        self._beside_m = random.choice((-0.42, 0.42))

    def draw(self, parts: Parts, walked_m: float, speed_m_s: float, time_s: float) -> None:
        skeleton, grips = self._gait.on_foot(walked_m, speed_m_s), _bicycle(parts, self._frame, self._beside_m)
        self._body.draw(parts, skeleton._replace(arms=self._gait.reaching(skeleton.neck, grips)))


class WheelchairUser(Person):
    kind, radius_m = Kind.PEDESTRIAN, 0.45

    def __init__(self, random: Random, dark_share: float) -> None:
        super().__init__(random, dark_share, adult=True)
        self.stature_m = 0.55 + 0.48 * self._body.stature_m

    def draw(self, parts: Parts, walked_m: float, speed_m_s: float, time_s: float) -> None:
        push = 0.15 * math.sin(4 * walked_m)
        ankles, hands = ((0.35, 0.1, 0.14), (0.35, -0.1, 0.14)), ((push, 0.3, 0.62), (push, -0.3, 0.62))
        self._body.draw(parts, self._gait.placed((-0.12, 0, 0.56), ankles, hands, 0.08))
        parts.block((-0.27, 0, 0.45), 0.05, 0.44, 0.48, self._fabric)
        for side in (-0.29, 0.29):
            parts.ring((-0.12, side, 0.3), 0.28, 0.025, RUBBER)
            parts.tube(
                [(-0.4, side, 0.92), (-0.25, side, 0.45), (0.25, side, 0.45), (0.35, side, 0.05)], 0.016, self._frame
            )


class Cyclist(Person):
    kind, radius_m = Kind.RIDER, 0.6

    def __init__(self, random: Random, dark_share: float) -> None:
        super().__init__(random, dark_share, adult=True)
        self._stoop, self._body.hem = random.uniform(0.2, 0.85), min(self._body.hem, 0.25)
        self.stature_m = 0.97 + self._body.stature_m * 0.48 * math.cos(self._stoop)

    def draw(self, parts: Parts, walked_m: float, speed_m_s: float, time_s: float) -> None:
        ahead, up = 0.17 * math.sin(1.4 * walked_m), 0.17 * math.cos(1.4 * walked_m)
        ankles = (ahead - 0.08, 0.13, 0.36 + up), (-ahead - 0.08, -0.13, 0.36 - up)
        grips = _bicycle(parts, self._frame, 0.0)
        self._body.draw(parts, self._gait.placed((-0.24, 0, 0.98), ankles, grips, self._stoop))


class ScooterRider(Person):
    kind, radius_m = Kind.RIDER, 0.45

    def __init__(self, random: Random, dark_share: float) -> None:
        super().__init__(random, dark_share, adult=True)
        self.stature_m = self._body.stature_m + 0.14

    def draw(self, parts: Parts, walked_m: float, speed_m_s: float, time_s: float) -> None:
        ankles, grips = ((0.08, 0.04, 0.22), (-0.2, -0.04, 0.22)), ((0.38, 0.22, 1.15), (0.38, -0.22, 1.15))
        self._body.draw(parts, self._gait.placed((-0.05, 0, 0.2 + 0.46 * self._body.stature_m), ankles, grips, 0.08))
        parts.block((0, 0, 0.08), 0.75, 0.17, 0.07, self._frame)
        parts.rod((0.5, 0, 0.12), (0.38, 0, 1.15), 0.028, 0.022, self._frame)
        parts.tube(grips, 0.016, RUBBER)
        for ahead in (-0.42, 0.5):
            parts.ring((ahead, 0, 0.11), 0.07, 0.04, RUBBER)


class ParkedBicycle(Actor):
    def __init__(self, random: Random) -> None:
        self._frame = paints.hard_surface(random)

    def draw(self, parts: Parts, walked_m: float, speed_m_s: float, time_s: float) -> None:
        _bicycle(parts, self._frame, 0.0)


def _bicycle(parts: Parts, paint: Paint, left: float) -> tuple[Point, Point]:
    """Returns the places of its grips."""
    rear, front, crank = (-0.52, left, WHEEL_M), (0.55, left, WHEEL_M), (-0.08, left, 0.3)
    saddle, stem = (-0.25, left, 0.88), (0.36, left, 0.88)
    for hub in (rear, front):
        parts.ring(hub, WHEEL_M - 0.02, 0.024, RUBBER)
    parts.tube([front, stem, crank, rear, saddle, crank], 0.021, paint)
    parts.tube([moved(saddle, up=-0.1), stem, moved(stem, up=0.14)], 0.021, paint)
    parts.rod(moved(saddle, -0.08), moved(saddle, 0.1), 0.06, 0.03, RUBBER)
    grips = moved(stem, 0, 0.26, 0.14), moved(stem, 0, -0.26, 0.14)
    parts.tube(grips, 0.016, RUBBER)
    return grips

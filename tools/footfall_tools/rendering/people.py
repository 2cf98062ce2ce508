"""Pedestrians, on foot and in wheelchairs, with what they carry or push."""

import math
from collections.abc import Callable
from random import Random

from footfall_tools.rendering import paints
from footfall_tools.rendering.actors import Actor, Kind
from footfall_tools.rendering.bicycles import Bicycle
from footfall_tools.rendering.bodies import Body, Skeleton
from footfall_tools.rendering.gait import CARRYING, RAISED, Gait
from footfall_tools.rendering.paints import RUBBER
from footfall_tools.rendering.parts import Parts, Point, between, moved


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


class Runner(Walker):
    """Half of them are dressed for sport, and the others are in a hurry."""

    def __init__(self, random: Random, dark_share: float) -> None:
        super().__init__(random, dark_share, umbrella_share=0)
        if random.random() < 0.5:
            body, self._extras = self._body, []
            body.hem, body.satchel, body.collar = 0, None, None
            body.shins, body.forearms = (random.choice((body.skin, paint)) for paint in (body.bottom, body.sleeves))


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
        self._bicycle = Bicycle(random, self.stature_m)
        self._place = random.uniform(-0.05, 0.3), random.choice((-1, 1)) * random.uniform(0.33, 0.5)  # ahead and left
        self._one_handed = random.random() < 0.35

    def draw(self, parts: Parts, walked_m: float, speed_m_s: float, time_s: float) -> None:
        skeleton = self._gait.on_foot(walked_m, speed_m_s)
        left, right = self._gait.reaching(skeleton.neck, self._bicycle.grips(*self._place))
        if self._one_handed:
            left, right = (left, skeleton.arms[1]) if self._place[1] > 0 else (skeleton.arms[0], right)
        self._bicycle.draw_at(parts, *self._place)
        self._body.draw(parts, skeleton._replace(arms=(left, right)))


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

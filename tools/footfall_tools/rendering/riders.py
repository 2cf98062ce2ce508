"""People who ride bicycles and stand-up scooters."""

import math
from random import Random

from footfall_tools.rendering import paints
from footfall_tools.rendering.actors import Kind
from footfall_tools.rendering.bicycles import Bicycle
from footfall_tools.rendering.bodies import Skeleton
from footfall_tools.rendering.gait import ANKLE, SHIN, THIGH
from footfall_tools.rendering.paints import RUBBER
from footfall_tools.rendering.parts import Parts, moved
from footfall_tools.rendering.people import Person

FOOT_DOWN_M_S = 0.4  # anyone slower has a foot on the ground
LEG, ABOVE_HIPS = THIGH + SHIN, 1 - THIGH - SHIN - ANKLE  # in statures


class Rider(Person):
    kind = Kind.RIDER

    def __init__(self, random: Random, dark_share: float, helmet_share: float) -> None:
        super().__init__(random, dark_share, adult=False)
        self._helmet = paints.hard_surface(random) if random.random() < helmet_share else None
        self._side = random.choice((-1, 1))  # of the foot that is put down

    def _draw_body(self, parts: Parts, skeleton: Skeleton) -> None:
        self._body.draw(parts, skeleton)
        if self._helmet:
            crown, radius = moved(skeleton.head, up=0.05), self._body.head_m
            parts.rod(moved(crown, 0.03), moved(crown, -0.05), 1.05 * radius, radius, self._helmet)


class Cyclist(Rider):
    radius_m = 0.6

    def __init__(self, random: Random, dark_share: float) -> None:
        super().__init__(random, dark_share, helmet_share=0.4)
        body, uniform = self._body, random.uniform
        self._bicycle = bicycle = Bicycle(random, body.stature_m)
        body.hem = min(body.hem, 0.15 if bicycle.racing else 0.5)
        self._stoop = uniform(0.7, 1.1) if bicycle.racing else random.triangular(0.03, 0.8, 0.25)
        self._hips = moved(bicycle.saddle, 0.01, 0, 0.08)
        if random.random() < 0.06:  # standing on the pedals
            self._hips, self._stoop = moved(bicycle.crank, up=(LEG - 0.02) * body.stature_m), uniform(0.4, 0.7)
        self._cadence = uniform(1, 2) if random.random() < 0.85 else 0.0  # radians of the pedals for each metre
        self._pedals_at, self._knees_m = uniform(0, 2 * math.pi), uniform(0.1, 0.17)
        self.stature_m = self._hips[2] + ABOVE_HIPS * body.stature_m * math.cos(0.9 * self._stoop)

    def draw(self, parts: Parts, walked_m: float, speed_m_s: float, time_s: float) -> None:
        turn, crank_m = self._pedals_at + self._cadence * walked_m, 0.1 * self._body.stature_m
        ankles = {
            side: moved(
                self._bicycle.crank,
                side * crank_m * math.sin(turn) - 0.05,
                side * self._knees_m,
                side * crank_m * math.cos(turn) + 0.07,
            )
            for side in (1, -1)
        }
        if speed_m_s < FOOT_DOWN_M_S:
            ankles[self._side] = (self._hips[0] + 0.08, 0.3 * self._side, 0.1)
        self._bicycle.draw_at(parts)
        self._draw_body(
            parts, self._gait.placed(self._hips, (ankles[1], ankles[-1]), self._bicycle.grips(), self._stoop)
        )


class ScooterRider(Rider):
    radius_m = 0.45

    def __init__(self, random: Random, dark_share: float) -> None:
        super().__init__(random, dark_share, helmet_share=0.2)
        uniform, stature_m = random.uniform, self._body.stature_m
        self._size, self._wheel_m, self._stem_m = min(stature_m / 1.6, 1), uniform(0.08, 0.14), uniform(0.02, 0.04)
        self._deck_m, self._stoop, self._stance_m = self._wheel_m + 0.04, uniform(0, 0.22), uniform(0.03, 0.18)
        self._bars_m = self._deck_m + stature_m * uniform(0.54, 0.63)
        self._hips_m = self._deck_m + stature_m * (ANKLE + LEG * uniform(0.93, 0.99))
        self.stature_m = self._hips_m + ABOVE_HIPS * stature_m

    def draw(self, parts: Parts, walked_m: float, speed_m_s: float, time_s: float) -> None:
        size, wheel = self._size, self._wheel_m
        ankles = {
            side: (-0.06 - side * self._side * self._stance_m, 0.05 * side, self._deck_m + 0.07) for side in (1, -1)
        }
        if speed_m_s < FOOT_DOWN_M_S:
            ankles[self._side] = (-0.08, 0.22 * self._side, 0.1)
        bars = (0.38 * size, 0.0, self._bars_m)
        grips = moved(bars, left=0.23 * size), moved(bars, left=-0.23 * size)
        self._draw_body(parts, self._gait.placed((-0.05, 0, self._hips_m), (ankles[1], ankles[-1]), grips, self._stoop))
        parts.block((0, 0, self._deck_m - 0.07), 0.75 * size, 0.17, 0.07, self._frame)
        parts.rod((0.5 * size, 0, wheel), bars, self._stem_m, 0.8 * self._stem_m, self._frame)
        parts.tube(grips, 0.016, RUBBER)
        for ahead in (-0.42, 0.5):
            parts.ring((ahead * size, 0, wheel), 0.65 * wheel, 0.35 * wheel, RUBBER)

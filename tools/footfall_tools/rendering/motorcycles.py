"""Motorcycles and mopeds. One that is ridden has one label, on whoever drives it."""

import math
from random import Random

from footfall_tools.rendering import paints
from footfall_tools.rendering.actors import Actor, Kind
from footfall_tools.rendering.bodies import Body
from footfall_tools.rendering.gait import Gait
from footfall_tools.rendering.paints import RUBBER
from footfall_tools.rendering.parts import Paint, Parts, Point, between, circle, moved

MOPED_SHARE, PILLION_SHARE, HELMET_SHARE = 0.55, 0.18, 0.8
SEATED_M = 0.92  # from the seat to the top of an upright helmet
LAMP, TAIL_LAMP = Paint((255, 255, 255)), Paint((30, 30, 190))


class Motorcyclist:
    def __init__(self, random: Random, dark_share: float) -> None:
        self._body = Body(random, dark_share, adult=True)
        self._body.hem, self._body.girth = min(self._body.hem, 0.25), self._body.girth * random.uniform(1, 1.25)
        self._gait = Gait(self._body, random)
        self._helmet = paints.hard_surface(random) if random.random() < HELMET_SHARE else None

    def draw(self, parts: Parts, hips: Point, ankle: Point, hand: Point, stoop: float) -> None:
        """`ankle` and `hand` are the left ones, and the right ones mirror them."""
        skeleton = self._gait.placed(hips, _pair(ankle), _pair(hand), stoop)
        self._body.draw(parts, skeleton)
        if self._helmet:
            parts.ball(moved(skeleton.head, -0.01, 0, 0.02), 0.145, self._helmet)
            parts.rod(*_pair(moved(skeleton.head, 0.085, 0.04)), 0.07, 0.07, RUBBER)


class Motorcycle(Actor):
    """It is parked unless it is given the share of dark clothes for its riders."""

    radius_m = 0.8

    def __init__(self, random: Random, dark_share: float | None = None) -> None:
        uniform, chance = random.uniform, random.random
        self._moped = moped = chance() < MOPED_SHARE
        self._wheel_m = uniform(0.21, 0.28) if moped else uniform(0.29, 0.34)
        self._axle_m = uniform(0.6, 0.72) if moped else uniform(0.68, 0.8)  # from the middle
        self._tyre_m, self._bulk_m, self._seat_m = uniform(0.055, 0.09), uniform(0.15, 0.22), uniform(0.7, 0.83)
        self._stoop = uniform(-0.03, 0.25) if moped else uniform(0.1, 0.85)
        self._grip = (0.3 + 0.2 * self._stoop, uniform(0.3, 0.38), 1.08 - 0.2 * self._stoop)
        self._ankle = (uniform(0.1, 0.25), 0.16, 0.33) if moped else (0.15 - 0.5 * self._stoop, 0.27, 0.38)
        self._paint = paints.hard_surface(random)._replace(gloss=uniform(0.1, 0.5))
        self._metal = Paint(paints.scaled((200, 200, 200), uniform(0.15, 0.9)), folds=0.6, gloss=0.3)
        self._fairing = moped or chance() < 0.5
        self._screen = Paint(paints.scaled((200, 190, 180), uniform(0.2, 0.9)), gloss=0.4) if chance() < 0.3 else None
        self._top_box = paints.hard_surface(random) if chance() < 0.35 else None
        self._side_cases = not moped and chance() < 0.2
        self._riders = []
        if dark_share is not None:
            self._riders = [Motorcyclist(random, dark_share) for _ in range(1 + (chance() < PILLION_SHARE))]
            self.kind, self.stature_m = Kind.MOTORCYCLIST, self._seat_m + SEATED_M * math.cos(0.9 * self._stoop)

    def draw(self, parts: Parts, walked_m: float, speed_m_s: float, time_s: float) -> None:
        rear, front = (-self._axle_m, 0.0, self._wheel_m), (self._axle_m, 0.0, self._wheel_m)
        for hub in (rear, front):
            parts.ring(hub, self._wheel_m - self._tyre_m, self._tyre_m, RUBBER)
            parts.face(circle(hub, 0.6 * self._wheel_m), self._metal)
        self._draw_front(parts, front)
        self._draw_back(parts, rear)
        seats = (
            ((-0.25, 0, self._seat_m + 0.08), self._ankle, self._grip, self._stoop),
            ((-0.6, 0, self._seat_m + 0.15), (-0.42, 0.3, 0.45), (-0.25, 0.2, self._seat_m + 0.3), self._stoop / 2),
        )
        for rider, seat in zip(self._riders, seats, strict=False):
            rider.draw(parts, *seat)

    def _draw_front(self, parts: Parts, hub: Point) -> None:
        bulk, stem = self._bulk_m, (self._grip[0] + 0.1, 0.0, self._grip[2] - 0.06)
        parts.tube(circle(hub, self._wheel_m)[1:5], 0.07, self._paint)
        for side, grip in zip((1, -1), _pair(self._grip), strict=True):
            mirror = moved(grip, 0.08, 0, 0.2)
            parts.tube([moved(hub, left=0.09 * side), moved(stem, left=0.07 * side), grip], 0.028, self._metal)
            parts.rod(moved(grip, 0.05, -0.1 * side), mirror, 0.012, 0.012, RUBBER)
            parts.ball(mirror, 0.05, RUBBER)
            if self._fairing:
                upper, lower = moved(stem, 0.06, 0.07 * side, -0.16), (hub[0] - 0.28, 0.6 * bulk * side, 0.36)
                parts.rod(upper, lower, 0.8 * bulk, 0.65 * bulk, self._paint)
        nose = moved(stem, 0.14, 0, -0.12)
        parts.rod(stem, nose, 0.1, 0.12, self._paint)
        parts.ball(moved(nose, 0.09), 0.08, LAMP)
        if self._screen:
            parts.face([*_pair(moved(stem, 0.15, 0.2)), *_pair(moved(stem, 0, -0.16, 0.4))], self._screen)

    def _draw_back(self, parts: Parts, hub: Point) -> None:
        bulk, seat = self._bulk_m, (-0.15, 0.0, self._seat_m - 0.1)
        tail = (hub[0] - 0.15, 0.0, self._seat_m - 0.04)
        parts.rod(seat, moved(tail, 0.1), 0.14, 0.12, RUBBER)
        parts.rod(moved(seat, -0.1, 0, -0.16), moved(tail, up=-0.1), 1.15 * bulk, 0.75 * bulk, self._paint)
        parts.ball(moved(tail, -0.7 * bulk, 0, -0.06), 0.06, TAIL_LAMP)
        parts.block(moved(tail, -0.17, 0, -0.32), 0.02, 0.19, 0.14, LAMP)
        parts.rod((-0.2, -0.17, 0.26), moved(hub, -0.15, -0.2, 0.08), 0.05, 0.07, self._metal)
        if self._moped:
            parts.block((0, 0, 0.17), 0.9, 2 * bulk, 0.11, self._paint)
        else:
            parts.rod((-0.2, 0, 0.38), (0.2, 0, 0.42), bulk, 1.1 * bulk, self._metal)
            parts.rod(moved(seat, 0.2, 0, 0.06), moved(seat, 0.42, 0, 0.12), 0.8 * bulk, bulk, self._paint)
        if self._top_box:
            parts.block(moved(tail, -0.1, 0, 0.1), 0.38, 0.44, 0.32, self._top_box)
        if self._side_cases:
            for middle in _pair(moved(between(hub, tail, 0.2), left=0.3)):
                parts.block(middle, 0.45, 0.2, 0.33, self._top_box or RUBBER)


def _pair(left: Point) -> tuple[Point, Point]:
    return left, (left[0], -left[1], left[2])

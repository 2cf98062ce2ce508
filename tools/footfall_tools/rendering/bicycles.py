"""Bicycles, from folding to racing ones, with what is fixed to them."""

from random import Random

from footfall_tools.rendering import paints
from footfall_tools.rendering.actors import Actor
from footfall_tools.rendering.paints import RUBBER
from footfall_tools.rendering.parts import Paint, Parts, Point, between, circle, moved

RACING_SHARE = 0.25


class Bicycle(Actor):
    """As an actor of its own, it is parked."""

    def __init__(self, random: Random, stature_m: float = 1.7) -> None:
        """It fits someone of this stature."""
        uniform, chance = random.uniform, random.random
        self._size = size = min(stature_m / 1.65, 1)
        self.racing = chance() < RACING_SHARE
        self._wheel_m = size * (uniform(0.31, 0.36) if self.racing or chance() < 0.85 else uniform(0.2, 0.27))
        self._tyre_m, self._tube_m = uniform(0.012, 0.02 if self.racing else 0.034), uniform(0.014, 0.03)
        self._frame = paints.hard_surface(random)
        self._tyres = RUBBER if chance() < 0.7 else Paint(paints.scaled((200, 200, 200), uniform(0.2, 0.9)))
        self.saddle = (-0.25 * size, 0.0, stature_m * (uniform(0.53, 0.57) if self.racing else uniform(0.45, 0.55)))
        self.crank = (-0.08 * size, 0.0, 0.29 * size)
        reach, rise = (
            (uniform(0.42, 0.55), uniform(-0.1, 0)) if self.racing else (uniform(0.2, 0.4), uniform(0.05, 0.25))
        )
        self._bars = (reach * size, 0.0, self.saddle[2] + rise)
        self._grip_m = size * (0.2 if self.racing else uniform(0.24, 0.34))
        self._crossbar = self.racing or chance() < 0.55
        self._mudguards = random.choice((self._frame, RUBBER)) if not self.racing and chance() < 0.5 else None
        self._basket, self._panniers, self._load = (
            paints.cloth(random, 0.5) if not self.racing and chance() < share else None for share in (0.25, 0.2, 0.12)
        )

    def grips(self, ahead: float = 0.0, left: float = 0.0) -> tuple[Point, Point]:
        return moved(self._bars, ahead, left + self._grip_m), moved(self._bars, ahead, left - self._grip_m)

    def draw(self, parts: Parts, walked_m: float, speed_m_s: float, time_s: float) -> None:
        self.draw_at(parts)

    def draw_at(self, parts: Parts, ahead: float = 0.0, left: float = 0.0) -> None:
        size, wheel = self._size, self._wheel_m
        saddle, crank, bars = (moved(point, ahead, left) for point in (self.saddle, self.crank, self._bars))
        rear, front = (ahead - 0.52 * size, left, wheel), (ahead + 0.55 * size, left, wheel)
        stem, seat_post = (ahead + 0.38 * size, left, 0.82 * size), between(crank, saddle, 0.75)
        for hub in (rear, front):
            parts.ring(hub, wheel - self._tyre_m, self._tyre_m, self._tyres)
            if self._mudguards:
                parts.tube(circle(hub, wheel + 0.03)[1:6], 0.025, self._mudguards)
        parts.tube([front, stem, crank, rear, seat_post], self._tube_m, self._frame)
        parts.tube([saddle, crank], self._tube_m, self._frame)
        parts.tube(
            [seat_post if self._crossbar else between(crank, saddle, 0.25), stem, bars], self._tube_m, self._frame
        )
        parts.rod(moved(saddle, -0.08), moved(saddle, 0.1), 0.06, 0.03, RUBBER)
        parts.tube(self.grips(ahead, left), 0.016, RUBBER)
        if self._basket:
            parts.block(moved(stem, 0.22, 0, -0.08), 0.27, 0.34, 0.23, self._basket)
        if self._panniers:
            for side in (-0.15, 0.15):
                parts.block(moved(rear, -0.03, side), 0.34, 0.14, 0.36 * size, self._panniers)
        if self._load:
            parts.block(moved(rear, -0.08, 0, wheel + 0.06), 0.34, 0.3, 0.28, self._load)

"""Poses a skeleton that stands, walks, runs or sits."""

import math
from random import Random

from footfall_tools.rendering.bodies import Body, Limb, Skeleton
from footfall_tools.rendering.parts import Point, between, moved

# In statures.
THIGH, SHIN, ANKLE, SPINE, UPPER_ARM, FOREARM, FOOT = 0.235, 0.24, 0.042, 0.315, 0.175, 0.2, 0.095
RUNNING_M_S = 2.2
# How an arm is held: its angle forwards at the shoulder and at the elbow, how far the hand is drawn in, and its swing.
SWINGING, IN_POCKET, AT_PHONE, AT_EAR, BEHIND, CARRYING, RAISED, RUNNING = (
    (0.0, 0.25, 0.0, 1.0),
    (-0.3, 0.9, 0.3, 0.1),
    (0.1, 1.7, 0.8, 0.05),
    (0.5, 2.5, 0.4, 0.0),
    (-0.45, 0.3, 0.9, 0.05),
    (0.0, 0.08, -0.15, 0.35),
    (0.25, 1.8, 0.7, 0.0),
    (-0.15, 1.6, 0.3, 1.1),
)


def _swung(start: Point, length: float, angle: float, left: float = 0.0) -> Point:
    return start[0] + length * math.sin(angle), start[1] + left, start[2] - length * math.cos(angle)


def bent(root: Point, end: Point, length: float, forwards: float) -> Limb:
    """A limb of this whole length between two points, with its joint pushed ahead (1) or behind (-1)."""
    apart = max(math.dist(root, end), 1e-3)
    push = forwards * math.sqrt(max(length**2 - apart**2, 0)) / 2 / apart
    return Limb(root, moved(between(root, end, 0.5), push * (root[2] - end[2]), 0, push * (end[0] - root[0])), end)


class Gait:
    def __init__(self, body: Body, random: Random) -> None:
        self._body, uniform = body, random.uniform
        holds = [SWINGING] * 8 + [IN_POCKET, IN_POCKET, AT_PHONE, AT_EAR, BEHIND, RAISED]
        first = random.choice(holds)
        self.holds = [first, first if first is not AT_EAR and random.random() < 0.6 else random.choice(holds)]
        self._vigour, self._swing = uniform(0.8, 1.2), uniform(0.3, 1.3)
        self._stoop = uniform(-0.04, 0.14) if random.random() < 0.93 else uniform(0.15, 0.5)
        self._stance, self._elbows, self._slouch = uniform(-0.02, 0.03), uniform(0.01, 0.045), random.gauss(0, 0.012)
        self._offset, self._shoulder_drop = uniform(0, 2 * math.pi), uniform(0.035, 0.062)

    def on_foot(self, walked_m: float, speed_m_s: float) -> Skeleton:
        body, size, running = self._body, self._body.stature_m, speed_m_s > RUNNING_M_S
        phase = self._offset + 2 * math.pi * walked_m / (size * (1.3 if running else 0.82))
        stride = self._vigour * (0.55 if running else 0.05 + 0.3 * min(speed_m_s / 1.3, 1.2))
        legs, toes = [], []
        for side in (1, -1):
            own = phase + (side < 0) * math.pi
            thigh = stride * (math.sin(own) + 0.2)
            knee = 0.06 + stride * (0.5 * running + 2.7 * max(math.cos(own + 0.7), 0) ** 1.5)
            hip = (0.0, side * body.hip_m, 0.0)
            joint = _swung(hip, THIGH * size, thigh, side * self._stance / 2)
            legs.append(Limb(hip, joint, _swung(joint, SHIN * size, thigh - knee, side * self._stance)))
            toes.append(_swung(legs[-1].end, FOOT * size, 1.35 + 0.75 * (thigh - knee), side * 0.025))
        lift = ANKLE * size - min(leg.end[2] for leg in legs)
        left, right = (Limb(*(moved(point, up=lift) for point in leg)) for leg in legs)
        hips, neck, head = self._spine((0.0, 0.0, lift), self._stoop + 0.12 * running)
        arms = []
        for side, hold in zip((1, -1), (RUNNING, RUNNING) if running else self.holds, strict=True):
            forwards, bend, inwards, swing = hold
            sway = -side * math.sin(phase) * stride * swing * self._swing
            shoulder = moved(
                neck, 0.07 * sway, side * body.shoulder_m, -self._shoulder_drop * size + side * self._slouch
            )
            elbow = _swung(shoulder, UPPER_ARM * size, forwards + sway, side * self._elbows * size / 1.3)
            hand = _swung(elbow, FOREARM * size, forwards + 1.4 * sway + bend, -side * inwards * body.shoulder_m)
            arms.append(Limb(shoulder, elbow, hand))
        feet = moved(toes[0], up=lift), moved(toes[1], up=lift)
        return Skeleton(hips, neck, head, (left, right), (arms[0], arms[1]), feet)

    def placed(self, hips: Point, ankles: tuple[Point, Point], hands: tuple[Point, Point], stoop: float) -> Skeleton:
        """For someone on a seat or a deck."""
        body, size = self._body, self._body.stature_m
        left, right = (
            bent(moved(hips, left=side * body.hip_m), ankle, (THIGH + SHIN) * size, 1)
            for side, ankle in zip((1, -1), ankles, strict=True)
        )
        toes = moved(left.end, FOOT * size, 0, -0.03), moved(right.end, FOOT * size, 0, -0.03)
        hips, neck, head = self._spine(hips, stoop)
        return Skeleton(hips, neck, head, (left, right), self.reaching(neck, hands), toes)

    def reaching(self, neck: Point, hands: tuple[Point, Point]) -> tuple[Limb, Limb]:
        size = self._body.stature_m
        left, right = (
            bent(
                moved(neck, 0, side * self._body.shoulder_m, -self._shoulder_drop * size),
                hand,
                (UPPER_ARM + FOREARM) * size,
                -1,
            )
            for side, hand in zip((1, -1), hands, strict=True)
        )
        return left, right

    def _spine(self, hips: Point, stoop: float) -> tuple[Point, Point, Point]:
        size = self._body.stature_m
        neck = _swung(hips, -SPINE * size, -stoop, self._slouch)
        rest = (1 - ANKLE - SHIN - THIGH - SPINE) * size - 1.05 * self._body.head_m
        return hips, neck, _swung(neck, -rest, -0.15 - stoop)

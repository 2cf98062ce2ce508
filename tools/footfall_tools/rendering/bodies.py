"""A person's build and clothes, and how they are drawn on a skeleton."""

from random import Random
from typing import NamedTuple

from footfall_tools.rendering import paints
from footfall_tools.rendering.parts import Paint, Parts, Point, between, moved

CHILD_SHARE = 0.08


class Limb(NamedTuple):
    root: Point
    joint: Point
    end: Point


class Skeleton(NamedTuple):
    hips: Point
    neck: Point
    head: Point
    legs: tuple[Limb, Limb]  # the left one first
    arms: tuple[Limb, Limb]
    toes: tuple[Point, Point]


class Body:
    def __init__(self, random: Random, dark_share: float, adult: bool = False) -> None:
        uniform, chance = random.uniform, random.random
        child = not adult and chance() < CHILD_SHARE
        self.stature_m = uniform(0.95, 1.45) if child else min(max(random.gauss(1.7, 0.09), 1.48), 1.98)
        self.girth = random.triangular(0.85, 1.5, 1.05)
        self.shoulder_m = self.stature_m * uniform(0.082, 0.104) * self.girth**0.5  # from the spine to the joint
        self.hip_m = self.stature_m * uniform(0.044, 0.056) * self.girth**0.5
        self.head_m = 0.1 * (self.stature_m / 1.7) ** 0.4 * uniform(0.9, 1.14)
        self.skin, self.hair = paints.skin(random), paints.hair(random)
        self.top, self.bottom = paints.cloth(random, dark_share), paints.trousers(random, dark_share)
        self.shoes = Paint(paints.any_colour(random, 0.6))
        self.sleeves = self.top if chance() < 0.9 else paints.cloth(random, dark_share)
        self.forearms = self.sleeves if chance() < 0.72 else self.skin
        self.leg_girth = uniform(0.85, 1.3) * self.girth**0.5
        self.shins = self.bottom if chance() < 0.85 else self.skin
        # A coat, dress or skirt reaches this share of the way from the hips to the knees.
        self.hem = random.choice((0, 0, 0, 0.15, 0.25, 0.35, uniform(0.4, 1), uniform(0.5, 1.6)))
        self.skirt = self.top if self.hem < 0.5 or chance() < 0.65 else paints.cloth(random, dark_share)
        self.shirt = paints.cloth(random, 0.15) if chance() < 0.3 else None  # seen through an open jacket
        self.collar = random.choice((self.top, self.top, paints.cloth(random, 0.3))) if chance() < 0.45 else None
        self.hair_length = uniform(0.6, 2.6) if chance() < 0.3 else 0.0  # in radii of the head
        if chance() < 0.18:  # a hood, a hat or no hair
            self.hair, self.hair_length = random.choice((self.top, paints.cloth(random, 0.4), self.skin)), 0.0
        self.brim = chance() < 0.06
        self.rucksack = (paints.cloth(random, 0.5), uniform(0.8, 1.3)) if chance() < 0.2 else None
        self.satchel = (paints.cloth(random, 0.5), random.choice((-1, 1))) if chance() < 0.2 else None

    def draw(self, parts: Parts, skeleton: Skeleton) -> None:
        self._draw_legs(parts, skeleton)
        self._draw_trunk(parts, skeleton)
        self._draw_head(parts, skeleton)
        arm = 0.027 * self.stature_m * self.girth
        for shoulder, elbow, hand in skeleton.arms:
            wrist = between(elbow, hand, 0.8)
            parts.rod(shoulder, elbow, 1.15 * arm, arm, self.sleeves)
            slim = 0.8 if self.forearms is self.skin else 1.0
            parts.rod(elbow, wrist, slim * arm, 0.75 * slim * arm, self.forearms)
            parts.rod(wrist, hand, 0.02 * self.stature_m, 0.02 * self.stature_m, self.skin)

    def _draw_legs(self, parts: Parts, skeleton: Skeleton) -> None:
        size = self.stature_m
        thigh, knee, slim = 0.048 * size * self.leg_girth, 0.035 * size * self.leg_girth, self.shins is self.skin
        for leg, toe in zip(skeleton.legs, skeleton.toes, strict=True):
            parts.rod(leg.root, leg.joint, thigh, knee, self.bottom)
            parts.rod(leg.joint, leg.end, knee * (0.85 if slim else 1), knee * (0.5 if slim else 0.75), self.shins)
            parts.rod(moved(leg.end, -0.01 * size, 0, -0.016 * size), toe, 0.027 * size, 0.021 * size, self.shoes)
        if self.hem:
            knees = between(skeleton.legs[0].joint, skeleton.legs[1].joint, 0.5)
            for leg in skeleton.legs:
                hem = between(leg.root, between(leg.joint, knees, 0.2), self.hem * 0.85)
                parts.rod(
                    moved(leg.root, up=0.03 * size), hem, 1.2 * thigh, (1.25 + 0.15 * self.hem) * thigh, self.skirt
                )

    def _draw_trunk(self, parts: Parts, skeleton: Skeleton) -> None:
        size, hips, neck = self.stature_m, skeleton.hips, skeleton.neck
        depth = 0.056 * size * self.girth
        chest, waist = between(hips, neck, 0.72), between(hips, neck, 0.18)
        for leg, arm in zip(skeleton.legs, skeleton.arms, strict=True):
            flank = between(chest, moved(arm.root, up=-0.03 * size), 0.48)
            parts.rod(flank, moved(between(hips, leg.root, 0.8), up=0.05 * size), depth, 0.95 * depth, self.top)
            parts.rod(moved(neck, up=-0.02 * size), arm.root, 0.6 * depth, 0.55 * depth, self.top)
        parts.rod(chest, waist, 1.12 * depth, 1.1 * depth, self.top)
        if self.shirt:
            parts.rod(moved(chest, 0.7 * depth, 0, 0.04), moved(waist, 0.7 * depth), depth / 2, depth / 2, self.shirt)
        if self.rucksack:
            paint, bulk = self.rucksack
            for side in (-0.05, 0.05):
                upper, lower = (moved(point, -1.6 * depth, side) for point in (chest, between(hips, neck, 0.35)))
                parts.rod(upper, lower, 0.05 * size * bulk, 0.06 * size * bulk, paint)
                parts.rod(moved(neck, 0, 2 * side), moved(chest, depth, 2 * side, -0.1), 0.022, 0.022, paint)
        if self.satchel:
            paint, hand = self.satchel
            bag = moved(hips, -0.03, hand * (self.hip_m + 1.5 * depth), 0.03)
            parts.rod(moved(bag, 0.08), moved(bag, -0.08), 0.06 * size, 0.06 * size, paint)
            parts.rod(moved(chest, depth, -hand * 0.08, 0.1), moved(bag, depth), 0.016, 0.016, paint)

    def _draw_head(self, parts: Parts, skeleton: Skeleton) -> None:
        head, radius = skeleton.head, self.head_m
        parts.rod(skeleton.neck, head, 0.52 * radius, 0.52 * radius, self.skin)
        parts.rod(
            moved(head, 0.2 * radius, 0, -0.45 * radius),
            moved(head, 0.12 * radius),
            0.62 * radius,
            0.8 * radius,
            self.skin,
        )
        crown = moved(head, -0.08 * radius, 0, 0.22 * radius)
        parts.rod(crown, moved(head, -0.25 * radius, 0, -0.1 * radius), 0.88 * radius, 0.76 * radius, self.hair)
        if self.hair_length:
            ends = moved(head, -0.7 * radius, 0, -self.hair_length * radius)
            parts.rod(moved(crown, -0.15 * radius), ends, 0.9 * radius, 0.85 * radius, self.hair)
        if self.brim:
            parts.rod(moved(crown, 0.3 * radius), moved(crown, 0.9 * radius), 0.7 * radius, 0.5 * radius, self.hair)
        if self.collar:
            parts.rod(moved(skeleton.neck, -0.05), moved(skeleton.neck, 0.01), 0.9 * radius, 0.75 * radius, self.collar)

"""Things that are no people: vehicles, dogs, flags, trees and street furniture."""

import math
from random import Random

from footfall_tools.rendering import paints
from footfall_tools.rendering.actors import Actor
from footfall_tools.rendering.paints import RUBBER
from footfall_tools.rendering.parts import BLOTCHES, PLAIN, Paint, Parts, Point, between, circle, moved, oblong


class Vehicle(Actor):
    """A car, a van, a lorry or a bus."""

    def __init__(self, random: Random) -> None:
        uniform, kind = random.uniform, random.random()
        if kind < 0.65:
            self._size = uniform(3.5, 4.9), uniform(1.65, 1.9), uniform(1.35, 1.75)
            self._bonnet, self._boot, self._rake = uniform(0.2, 0.3), uniform(0.02, 0.2), uniform(0.4, 0.8)
        elif kind < 0.85:
            self._size = uniform(4.6, 6.5), uniform(1.9, 2.1), uniform(1.9, 2.7)
            self._bonnet, self._boot, self._rake = uniform(0.05, 0.18), 0.0, uniform(0.15, 0.4)
        else:
            self._size = uniform(7, 12), 2.5, uniform(2.8, 3.4)
            self._bonnet, self._boot, self._rake = 0.0, 0.0, 0.08
        self.radius_m = self._size[0] / 2
        sheen = uniform(3, 14), uniform(0.03, 0.3), uniform(0.02, 0.35)
        colour = paints.any_colour(random)
        mirrored = paints.scaled(between(colour, (200, 190, 180), uniform(0, 0.5)), uniform(0.4, 1.2))
        self._paint = Paint(colour, mirrored, random.choice((PLAIN, BLOTCHES)), *sheen)
        self._bulge_m = uniform(0.2, 0.38) if kind < 0.85 and random.random() < 0.65 else 0.0
        self._sunroof, self._seats = random.random() < 0.25, paints.cloth(random, 0.7, 0)
        self._livery = paints.hard_surface(random) if kind > 0.65 and random.random() < 0.6 else self._paint
        glass = paints.from_hsv(uniform(0.45, 0.65), uniform(0, 0.3), uniform(0.05, 0.3))
        self._glass = Paint(glass, paints.scaled(glass, uniform(1, 3)), BLOTCHES, uniform(2, 6), 0.3, uniform(0, 0.5))
        self._hub = Paint(paints.scaled((200, 200, 200), uniform(0.2, 1)), folds=0.5)
        self._loaded = kind > 0.65 and random.random() < 0.5

    def draw(self, parts: Parts, walked_m: float, speed_m_s: float, time_s: float) -> None:
        length, width, height = self._size
        belt = min(0.6 * height, 1.4)
        sills, waist = oblong((0, 0, 0.22), length, width), oblong((0, 0, belt - 0.15), length, width)
        deck = oblong((0, 0, belt), length - 0.35, width - 0.12)
        parts.shell(sills, waist, self._livery, None)
        parts.shell(waist, deck, self._paint, self._paint)
        middle, cabin = (self._boot - self._bonnet) * length / 2, (1 - self._boot - self._bonnet) * length - 0.35
        windows = oblong((middle, 0, belt), cabin, width - 0.14)
        roof = oblong((middle - self._rake / 5, 0, height), cabin - 1.7 * self._rake, width - 0.14 - self._rake / 2)
        parts.shell(windows, roof, self._glass, self._paint)
        parts.tube([*roof, roof[0]], 0.05, self._paint)
        pillars = max(2, round(cabin / 1.3))
        for front, back in ((0, 3), (1, 2)):
            for share in (pillar / pillars for pillar in range(pillars + 1)):
                foot, top = between(windows[front], windows[back], share), between(roof[front], roof[back], share)
                parts.rod(foot, top, 0.055, 0.045, self._paint)
        if self._sunroof:
            parts.face(oblong((middle, 0, height + 0.02), 0.3 * cabin, 0.5 * width), self._glass)
        if bulge := self._bulge_m:
            flanks = oblong((0, 0, belt - bulge + 0.03), length + 0.16 - 2 * bulge, width + 0.1 - 2 * bulge)
            parts.tube([*flanks, flanks[0]], bulge, self._paint)
            parts.tube([*roof, roof[0]], 0.3 * bulge, self._paint)
            for side in (-0.22 * width, 0.22 * width):
                parts.ball((middle + cabin / 2 - self._rake / 2 - 0.1, side, belt + 0.15), 0.16, self._seats)
        if self._loaded:
            parts.block((-0.15 * length, 0, belt), 0.7 * length, width, height - belt + 0.1, self._livery)
        for side in (-width / 2, width / 2):
            for ahead in (-0.3 * length, 0.31 * length):
                parts.rod((ahead, 0.6 * side, 0.31), (ahead, 0.68 * side, 0.31), 0.31, 0.31, RUBBER)
                parts.face(circle((ahead, 1.01 * side, 0.34), 0.36), RUBBER)
                parts.face(circle((ahead, 1.03 * side, 0.33), 0.21), self._hub)
            for end, colour in ((length / 2, (255, 255, 255)), (-length / 2, (30, 30, 190))):
                parts.rod((0.98 * end, 0.85 * side, 0.72), (0.99 * end, 0.55 * side, 0.7), 0.09, 0.07, Paint(colour))
            mirror = (middle + cabin / 2 - 0.3, 1.08 * side, belt + 0.08)
            parts.ball(mirror, 0.08, self._paint)
        parts.block((0, 0, 0.28), length + 0.04, 0.55 * width, 0.26, RUBBER)
        parts.block((0, 0, 0.4), length + 0.08, 0.45, 0.11, self._hub)


class Dog(Actor):
    def __init__(self, random: Random) -> None:
        self._height_m = random.uniform(0.22, 0.65)
        self._coat = random.choice((paints.hair(random), paints.cloth(random, 0.3, 0.4)))

    def draw(self, parts: Parts, walked_m: float, speed_m_s: float, time_s: float) -> None:
        size, coat = self._height_m, self._coat
        chest, rump, head = (0.45 * size, 0, 0.78 * size), (-0.5 * size, 0, 0.8 * size), (0.85 * size, 0, 1.15 * size)
        parts.rod(chest, rump, 0.27 * size, 0.21 * size, coat)
        parts.rod(chest, head, 0.2 * size, 0.17 * size, coat)
        parts.rod(head, moved(head, 0.3 * size, 0, -0.08 * size), 0.17 * size, 0.08 * size, coat)
        parts.rod(rump, moved(rump, -0.5 * size, 0.05 * math.sin(9 * time_s), 0.3 * size), 0.07 * size, 0.03, coat)
        for leg, (top, side) in enumerate(((chest, 1), (chest, -1), (rump, -1), (rump, 1))):
            step = 0.25 * size * math.sin(4 * walked_m / size + leg * math.pi)
            parts.rod(
                moved(top, left=0.12 * side * size),
                (top[0] + step, 0.14 * side * size, 0.02),
                0.1 * size,
                0.05 * size,
                coat,
            )


class Flag(Actor):
    """It hangs from a pole, or stands on the pavement as a banner."""

    def __init__(self, random: Random) -> None:
        uniform = random.uniform
        self._top_m, self._drop_m, self._fly_m = uniform(1.7, 4), uniform(0.6, 1.6), uniform(0.35, 1.3)
        self._cloth, self._pole = paints.cloth(random, 0.2, 0.6), paints.hard_surface(random)
        self._rate = uniform(3, 8)

    def draw(self, parts: Parts, walked_m: float, speed_m_s: float, time_s: float) -> None:
        parts.rod((0, 0, 0), (0, 0, self._top_m), 0.025, 0.02, self._pole)
        edge, sag = (0.0, 0.0, self._top_m), 0.3 + 0.25 * math.sin(0.3 * self._rate * time_s)
        for strip in range(5):
            turn, step = 0.9 * math.sin(self._rate * time_s - 1.3 * strip), self._fly_m / 5
            beyond = moved(edge, step * math.cos(turn), step * math.sin(turn), -step * sag)
            parts.face([edge, beyond, moved(beyond, up=-self._drop_m), moved(edge, up=-self._drop_m)], self._cloth)
            edge = beyond


class Tree(Actor):
    """A tree, a bush or a bunch of balloons, which sways in the wind."""

    def __init__(self, random: Random) -> None:
        uniform, kind = random.uniform, random.random()
        trunk_m, reach = (uniform(2, 4), uniform(0.6, 1.5)) if kind < 0.5 else (uniform(0.4, 1.5), uniform(0.2, 0.55))
        self._fork, self._bark = (0.0, 0.0, trunk_m), paints.hair(random)
        self._trunk_m, self._wind_m, tall = 0.1 * reach, uniform(0.01, 0.12), uniform(0.7, 1.8)
        palette = [paints.leaves(random)] if kind < 0.88 else [paints.cloth(random, 0.2, 0) for _ in range(3)]
        self._clumps = [
            (
                moved(self._fork, *(random.gauss(0, 0.45 * reach * stretch) for stretch in (1, 1, tall))),
                uniform(0.08, 0.3) * reach,
                random.choice(palette),
            )
            for _ in range(random.randint(12, 40))
        ]

    def draw(self, parts: Parts, walked_m: float, speed_m_s: float, time_s: float) -> None:
        parts.rod((0, 0, 0), self._fork, self._trunk_m, 0.7 * self._trunk_m, self._bark)
        for number, (centre, radius, paint) in enumerate(self._clumps):
            sway = (self._wind_m * math.sin(rate * time_s + number) for rate in (2.1, 2.9, 3.7))
            parts.ball(moved(centre, *sway), radius, paint)


class Furniture(Actor):
    """A post, a sign, a bollard, a bin, a bench, a railing, a low wall, or a heap of no particular shape."""

    def __init__(self, random: Random) -> None:
        self._seed, self.radius_m = random.getrandbits(32), 0.35

    def draw(self, parts: Parts, walked_m: float, speed_m_s: float, time_s: float) -> None:
        random = Random(self._seed)
        uniform, paint, kind = random.uniform, paints.hard_surface(random), random.random()
        if kind < 0.3:
            top, radius = uniform(1.8, 6), uniform(0.03, 0.12)
            parts.rod((0, 0, 0), (0, 0, top), radius, 0.7 * radius, paint)
            for _ in range(random.randrange(3)):
                sign = uniform(0.05, 0.3), uniform(0.25, 0.8), uniform(0.3, 1)
                parts.block((radius, 0, uniform(0.3, 0.9) * top), *sign, paints.hard_surface(random))
        elif kind < 0.45:
            tip, radius = (0, 0, uniform(0.5, 1.4)), uniform(0.06, 0.28)
            parts.rod((0, 0, 0.1), tip, radius, radius * uniform(0.3, 1), paint)
            parts.ball(tip, min(radius * uniform(0.3, 1), 0.1), paints.hard_surface(random))
        elif kind < 0.62:
            parts.block((0, 0, 0), uniform(0.1, 0.9), uniform(0.4, 1.1), uniform(0.6, 2), paint)
        elif kind < 0.7:
            parts.block((0, 0, 0), uniform(1.5, 5), uniform(0.3, 0.7), uniform(0.4, 1.1), paint)
        elif kind < 0.8:
            half, top, posts = uniform(1, 3), uniform(0.8, 1.2), random.randint(2, 14)
            for post in range(posts + 1):
                ahead = half * (2 * post / posts - 1)
                parts.rod((ahead, 0, 0), (ahead, 0, top), 0.02, 0.02, paint)
            for level in (top, top / 2):
                parts.rod((-half, 0, level), (half, 0, level), 0.025, 0.025, paint)
        else:
            self._heap(parts, random)

    @staticmethod
    def _heap(parts: Parts, random: Random) -> None:
        """It has the colours and the surfaces of a person, so that these alone do not mean one."""
        reach, top = random.uniform(0.15, 0.7), random.uniform(0.3, 2.2)
        palette = [paints.cloth(random, 0.4) for _ in range(3)]

        def anywhere() -> Point:
            return random.uniform(-reach, reach), random.uniform(-reach, reach), random.uniform(0, top)

        for _ in range(random.randint(2, 7)):
            if random.random() < 0.6:
                parts.rod(
                    anywhere(),
                    anywhere(),
                    random.uniform(0.02, 0.2),
                    random.uniform(0.02, 0.25),
                    random.choice(palette),
                )
            else:
                parts.face([anywhere() for _ in range(4)], random.choice(palette))

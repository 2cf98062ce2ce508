"""Random colours and surfaces, in about the shares in which a street has them."""

import colorsys
from random import Random

from footfall_tools.rendering.parts import BLOTCHES, PATTERNS, SPECKLES, Colour, Paint

RUBBER = Paint((24, 24, 24))


def from_hsv(hue: float, saturation: float, value: float) -> Colour:
    red, green, blue = colorsys.hsv_to_rgb(hue % 1, saturation, value)
    return 255 * blue, 255 * green, 255 * red


def scaled(colour: Colour, factor: float) -> Colour:
    return colour[0] * factor, colour[1] * factor, colour[2] * factor


def any_colour(random: Random, dark_share: float = 0.3) -> Colour:
    uniform, kind = random.uniform, random.random()
    if random.random() < dark_share:
        return from_hsv(random.choice((0.62, uniform(0, 1))), uniform(0, 0.45), uniform(0.04, 0.22))
    if kind < 0.2:
        return from_hsv(uniform(0, 1), uniform(0, 0.1), uniform(0.75, 1))
    if kind < 0.4:
        return from_hsv(uniform(0, 1), uniform(0, 0.12), uniform(0.25, 0.7))
    if kind < 0.58:
        return from_hsv(uniform(0.55, 0.66), uniform(0.2, 0.65), uniform(0.25, 0.8))
    if kind < 0.74:
        return from_hsv(uniform(0.04, 0.2), uniform(0.15, 0.55), uniform(0.25, 0.8))
    return from_hsv(random.choice((uniform(-0.08, 0.04), uniform(0, 1))), uniform(0.3, 0.9), uniform(0.35, 0.95))


def cloth(random: Random, dark_share: float, patterned_share: float = 0.2) -> Paint:
    colour, folds = any_colour(random, dark_share), random.uniform(0.1, 0.55)
    gloss = random.uniform(0, 0.25) ** 2 * 3
    if random.random() > patterned_share:
        return Paint(colour, repeat_m=random.uniform(0.6, 1.8), folds=folds, gloss=gloss)
    return Paint(colour, any_colour(random), random.randrange(1, PATTERNS), random.uniform(0.4, 2), folds, gloss)


def trousers(random: Random, dark_share: float) -> Paint:
    if random.random() < 0.3:
        denim = from_hsv(random.uniform(0.57, 0.64), random.uniform(0.2, 0.55), random.uniform(0.2, 0.65))
        return Paint(denim, folds=random.uniform(0.15, 0.4))
    return cloth(random, dark_share**0.6, patterned_share=0.04)


def skin(random: Random) -> Paint:
    value = random.triangular(0.25, 0.95, 0.78)
    return Paint(from_hsv(random.uniform(0.02, 0.075), random.uniform(0.2, 0.42) + 0.25 * (1 - value), value))


def hair(random: Random) -> Paint:
    value = random.uniform(0.04, 0.22) if random.random() < 0.7 else random.uniform(0.2, 0.75)
    colour = from_hsv(random.uniform(0.03, 0.11), random.uniform(0.05, 0.55), value)
    return Paint(colour, folds=0.3, gloss=random.uniform(0, 0.12))


def leaves(random: Random) -> Paint:
    colour = from_hsv(random.uniform(0.1, 0.36), random.uniform(0.3, 0.8), random.uniform(0.25, 0.7))
    pattern = random.choice((BLOTCHES, SPECKLES))
    return Paint(colour, scaled(colour, random.uniform(0.15, 0.6)), pattern, random.uniform(0.8, 3), 0.5)


def hard_surface(random: Random) -> Paint:
    colour, folds, gloss = any_colour(random), random.uniform(0.03, 0.25), random.uniform(0, 0.5)
    if random.random() < 0.65:
        return Paint(colour, repeat_m=random.uniform(1, 8), folds=folds, gloss=gloss)
    return Paint(colour, any_colour(random), random.randrange(1, PATTERNS), random.uniform(0.8, 6), folds, gloss)

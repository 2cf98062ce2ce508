import math
import random

import pytest

from footfall.site.geometry import Zone


def star(rng):
    """Corners at rising angles round a centre never cross, however far each is from it."""
    count = rng.randint(4, 20)
    angles = [(step + rng.uniform(0, 0.8)) * math.tau / count for step in range(count)]
    radii = [rng.uniform(0.1, 0.5) for _ in angles]
    return tuple((0.5 + r * math.cos(a), 0.5 + r * math.sin(a)) for a, r in zip(angles, radii, strict=True))


def test_any_simple_outline_is_a_zone_either_way_round_and_closed_or_not():
    rng = random.Random(1)
    for _ in range(100):
        points = star(rng)
        for outline in (points, points[::-1], (*points, points[0])):
            assert Zone("z", outline).points == outline


def test_sides_in_line_with_each_other_do_not_cross():
    notched = ((0, 0), (0.3, 0), (0.3, 0.5), (0.6, 0.5), (0.6, 0), (1, 0), (1, 1), (0, 1))
    assert Zone("z", notched).points == notched


@pytest.mark.parametrize(
    ("points", "message"),
    [
        (((0, 0), (1, 1), (1, 0), (0, 1)), "crosses itself"),
        (((0, 0), (0.5, 0.5), (1, 1), (1, 0), (0.5, 0.5), (0, 1)), "crosses itself"),
        (((0, 0), (0.5, 0.5), (1, 1)), "has no area"),
        (((0, 0), (1, 1), (0, 0)), "from 3 to 64 different points"),
        (tuple((step / 100, step % 2) for step in range(65)), "from 3 to 64 different points"),
        (((0, 0), (1, 0), (math.nan, 1)), "outside the picture"),
    ],
)
def test_an_impossible_zone_is_refused(points, message):
    with pytest.raises(ValueError, match=message):
        Zone("z", points)

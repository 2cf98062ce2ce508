import itertools

import numpy as np
import pytest

from footfall.base.frame import Size
from footfall.counting.lines import LineCounter
from footfall.site.geometry import Line
from footfall.tracking.paths import Paths
from support.boxes import as_points

SIZE = Size(640, 480)
MIDDLE = Line("middle", (0.5, 0.0), (0.5, 1.0))


def crossings(line, feet, height=100):
    points = as_points((1, i, i, x, y, height) for i, (x, y) in enumerate(feet))
    return LineCounter([line], SIZE).count(Paths(points, np.array([1])))


@pytest.mark.parametrize(
    ("xs", "expected"),
    [
        ([300, 340], ["in"]),
        ([340, 300], ["out"]),
        ([300, 334, 300], []),
        ([306, 340], []),
        ([300, 320, 320, 340], ["in"]),
        ([300, 330, 310, 330, 340, 300], ["in", "out"]),
    ],
)
def test_a_crossing_goes_from_beyond_the_band_to_beyond_the_band(xs, expected):
    assert [c.direction for c in crossings(MIDDLE, [(x, 200) for x in xs])] == expected


def test_walking_round_the_end_of_a_line_and_back_through_it_is_one_crossing():
    line, feet = Line("short", (0.5, 0.0), (0.5, 0.5)), [(280, 300), (360, 300), (360, 100), (280, 100)]
    assert crossings(line, feet) == [("short", "out", 2.5, 1)]


@pytest.mark.parametrize("y", [0.98, 1.0])
def test_a_line_along_the_bottom_edge_counts_feet_that_leave_the_picture(y):
    line = Line("bottom", (0.0, y), (1.0, y))
    assert [c.direction for c in crossings(line, [(300, 400), (300, 460), (300, 520), (300, 400)])] == ["out", "in"]


@pytest.mark.parametrize("seed", range(30))
def test_random_paths_count_as_the_rule_says(seed):
    random = np.random.default_rng(seed)
    start, end = random.uniform((120, 120), (520, 360), (2, 2))
    feet = random.uniform((100, 100), (540, 380), (60, 2))
    length = np.linalg.norm(end - start)
    along = (end - start) / length
    offsets, places = (feet - start) @ (along[1], -along[0]), (feet - start) @ along
    clear, expected = np.flatnonzero(abs(offsets) > 15), []
    for before, after in itertools.pairwise(clear):
        if offsets[before] * offsets[after] < 0:
            last = max(i for i in range(before, after) if offsets[i] * offsets[i + 1] < 0)
            share = offsets[last] / (offsets[last] - offsets[last + 1])
            if -0.5 <= places[last] + share * (places[last + 1] - places[last]) <= length + 0.5:
                expected.append(("line", "in" if offsets[after] > 0 else "out", pytest.approx(last + share), 1))
    assert crossings(Line("line", tuple(start / SIZE), tuple(end / SIZE)), feet) == expected


def test_an_ended_track_is_forgotten():
    counter = LineCounter([MIDDLE], SIZE)
    for track in range(1, 2000):
        x = 250 if track % 2 else 400
        assert counter.count(Paths(as_points([(track, 0, 0, x, 200, 100)]), np.array([track]))) == []

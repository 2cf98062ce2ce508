import random

import numpy as np

from footfall.base.frame import Size
from footfall.counting.crossings import Crossing
from footfall.pipeline import Outcome
from footfall.recording.results import Box, open_results
from footfall.tracking.paths import FRACTION_POINT


def test_late_reports_come_back_in_order_and_in_pixels():
    points = [
        (track, frame, frame / 10, 0.25, 0.5, 0.125, -0.25 + track, 0.3125, 0.75)
        for frame in range(50)
        for track in (1, 2)
    ]
    crossings = [Crossing("007", "in" if second % 5 else "out", float(second), second) for second in range(10)]
    rng = random.Random(1)
    shuffled = np.array(rng.sample(points, len(points)), FRACTION_POINT)
    with open_results() as results:
        for some, crossing in zip(np.split(shuffled, 10), rng.sample(crossings, 10), strict=True):
            results.add(Outcome(some, [crossing], []), keep_points=True)
        boxes = list(results.boxes(Size(800, 400)))
        people = [each for frame in range(1, boxes[-1].frame + 2) for each in results.people(Size(800, 400), frame)]
        assert people == [(box, (250, 300), False) for box in boxes]
        assert [path[0].tolist() for path in results.paths()] == [[0, 0.3125, 0.75]] * 2
        assert list(results.crossings()) == crossings
    assert [(box.frame, box.track) for box in boxes] == [(frame, track) for frame in range(1, 51) for track in (1, 2)]
    assert boxes[0] == Box(frame=1, track=1, left=200, top=200, width=100, height=300)
    assert results.totals == {"007": (8, 2)}


def test_someone_who_walks_rides_and_walks_again_leaves_two_paths_for_the_heat_maps():
    points = np.array([(1, frame, frame, 0, 0, 0.1, 0.2, frame / 10, 0.5) for frame in range(9)], FRACTION_POINT)
    with open_results() as results:
        results.add(Outcome(points[[0, 1, 7, 8]], [], [1], points[2:7]), keep_points=True)
        assert [path[:, 0].tolist() for path in results.paths()] == [[0, 1], [7, 8]]

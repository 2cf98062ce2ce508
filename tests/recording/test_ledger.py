import random

import numpy as np

from footfall.base.frame import Size
from footfall.counting.lines import Crossing
from footfall.pipeline import Outcome
from footfall.recording.ledger import Box, open_ledger


def test_late_reports_come_back_in_order_and_in_pixels():
    points = [(track, frame, frame / 10, 0.25, 0.5, 0.125, -0.25 + track) for frame in range(50) for track in (1, 2)]
    crossings = [Crossing("007", "in" if second % 5 else "out", float(second), second) for second in range(10)]
    rng = random.Random(1)
    shuffled = np.array(rng.sample(points, len(points)))
    with open_ledger() as ledger:
        for some, crossing in zip(np.split(shuffled, 10), rng.sample(crossings, 10), strict=True):
            ledger.add(Outcome(some, [crossing], []), keep_points=True)
        boxes = list(ledger.boxes(Size(800, 400)))
        assert list(ledger.crossings()) == crossings
    assert [(box.frame, box.track) for box in boxes] == [(frame, track) for frame in range(1, 51) for track in (1, 2)]
    assert boxes[0] == Box(frame=1, track=1, left=200, top=200, width=100, height=300)
    assert ledger.totals == {("007", "in"): 8, ("007", "out"): 2}

"""Judges whether the counts can be trusted, and if not, names the likely cause."""

from collections import Counter
from collections.abc import Sequence
from functools import partial

import numpy as np

from footfall.base.frame import Size
from footfall.counting.doubt import Cause
from footfall.counting.line_watch import LineWatch, Sample
from footfall.counting.walkers import WalkerWatch
from footfall.site.geometry import Line
from footfall.tracking.paths import Points
from footfall.vision.boxes import Detections
from footfall.vision.planes import FOREGROUND, Y
from footfall.vision.probe import AS_IT_IS, CLEAR_PERSON, RESHAPED, probe
from footfall.vision.verifier import Picture, Verifier

PERIOD_S = 1.0  # between verdicts
MEMORY_S = 900.0  # older evidence is dropped, so that a doubt ends in a street that has emptied

# Raising any of these raises doubt later and less often, whether it is right or wrong.
LEAST_SAMPLES = 8  # that speak for a cause
ADVANTAGE = 1.5  # in confidence, by which a blob must look more like a person once corrected
CORRECTED_PER_PLAIN = 0.9  # such blobs, for each that is a person as it is
LIKELY_PERSON = 4.5  # a confidence
MISSED_SHARE = 0.3  # of the likely people on the lines
PEOPLE_AMONG_UNTRACKED = 0.2  # in traffic, about one blob in 25 looks like a person
LEAST_SPEEDS, UNLIKELY_M_S, UNLIKELY_SHARE = 20, 5.0, 0.38
DENSE_PEOPLE, UNCLEAR_SHARE, LEAST_CROWDS = 25, 0.5, 30
DARK_S = 3.0

DARK_LEVEL, BRIGHT_SHARE = 41, 0.05  # it is too dark if less than this share of the lines' surroundings is brighter
SMALL_PX = 24
SLOW_S, TOO_SLOW_S = 0.3, 0.7  # between frames; the first explains missed people, and the second is a doubt in itself


class Judge:
    def __init__(self, lines: Sequence[Line], size: Size) -> None:
        self.doubt: Cause | None = None
        self._size, self._drawn = size, tuple(lines)
        self._lines, self._walkers = LineWatch(lines, size), WalkerWatch()
        self._doubted_s: dict[Cause, float] = {}
        self._time_s = self._unjudged_s = self._dark_s = self._frame_s = 0.0

    def redraw(self, lines: Sequence[Line]) -> None:
        if tuple(lines) != self._drawn:
            self._drawn, self._lines = tuple(lines), LineWatch(lines, self._size)

    def look(self, picture: Picture, elapsed_s: float, detections: Detections, verifier: Verifier | None) -> None:
        """Without a verifier, only darkness, pace and density are judged."""
        self._time_s, planes = picture.time_s, picture.octaves[1]
        self._frame_s += 0.1 * (min(elapsed_s, 2 * PERIOD_S) - self._frame_s)
        self._unjudged_s += min(elapsed_s, 2 * PERIOD_S)  # any more is a gap in the footage
        self._walkers.look(picture.time_s, detections)
        if verifier:
            self._lines.look(picture.time_s, planes[FOREGROUND], partial(probe, verifier, picture))
        if self._unjudged_s >= PERIOD_S:
            dark = (planes[Y].ravel()[self._lines.near_cells] > DARK_LEVEL).mean() < BRIGHT_SHARE
            self._dark_s = self._dark_s + self._unjudged_s if dark else 0.0
            self._lines.close_until(picture.time_s)
            self._judge()

    def add_points(self, points: Points) -> None:
        self._lines.add_points(points)

    def finish(self) -> None:
        """Call this after the last points."""
        self._lines.close_until(np.inf)
        self._judge()

    def take(self) -> dict[Cause, int]:
        """The milliseconds in doubt since the last call."""
        doubted_s, self._doubted_s = self._doubted_s, {}
        return {cause: max(round(1000 * time_s), 1) for cause, time_s in doubted_s.items()}

    def _judge(self) -> None:
        since_s = self._time_s - MEMORY_S
        samples = [sample for sample in self._lines.samples if sample.time_s > since_s]
        if self._dark_s >= DARK_S:
            self.doubt = "dark"
        else:
            self.doubt = _correction(samples) or self._pace(since_s) or self._missed(samples) or self._crowd(since_s)
        if self.doubt:
            self._doubted_s[self.doubt] = self._doubted_s.get(self.doubt, 0.0) + self._unjudged_s
        self._unjudged_s = 0.0

    def _pace(self, since_s: float) -> Cause | None:
        speeds = np.array([speed for time_s, speed in self._walkers.speeds_m_s if time_s > since_s])
        if len(speeds) < LEAST_SPEEDS:
            return None
        return "frame_rate" if self._frame_s > TOO_SLOW_S or (speeds > UNLIKELY_M_S).mean() > UNLIKELY_SHARE else None

    def _missed(self, samples: Sequence[Sample]) -> Cause | None:
        people = [sample for sample in samples if sample.confidences[AS_IT_IS] > LIKELY_PERSON]
        missed = [sample for sample in people if not sample.tracked]
        untracked = sum(not sample.tracked for sample in samples)
        if len(missed) < PEOPLE_AMONG_UNTRACKED * untracked or len(people) < LEAST_SAMPLES:
            return None
        if len(missed) >= max(LEAST_SAMPLES, MISSED_SHARE * len(people)):
            return "small" if _are_small(missed) else "frame_rate" if self._frame_s > SLOW_S else "unknown"
        return "small" if _are_small(people) else None

    def _crowd(self, since_s: float) -> Cause | None:
        dense = [
            people >= DENSE_PEOPLE and unclear > UNCLEAR_SHARE * people
            for time_s, people, unclear in self._walkers.crowds
            if time_s > since_s
        ]
        return "dense" if sum(dense) >= max(LEAST_CROWDS, len(dense) / 2) else None


def _are_small(samples: Sequence[Sample]) -> bool:
    return 2 * sum(sample.blob.height <= SMALL_PX for sample in samples) > len(samples)


def _correction(samples: Sequence[Sample]) -> Cause | None:
    """Whether most people on the lines would be clearer after one and the same correction of the picture."""
    votes: Counter[int] = Counter()
    for sample in samples:
        confidences = sample.confidences.tolist()
        best, advantage = max(confidences), max(confidences) - confidences[AS_IT_IS]
        if best > CLEAR_PERSON:
            votes[confidences.index(best) if advantage > ADVANTAGE else AS_IT_IS] += 1
    for correction, count in votes.most_common(1):
        if correction != AS_IT_IS and count >= max(LEAST_SAMPLES, CORRECTED_PER_PLAIN * votes[AS_IT_IS]):
            return "shape" if correction in RESHAPED else "rotation"
    return None

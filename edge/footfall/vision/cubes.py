"""Classifier cubes (Sternig et al. 2): a detection makes its neighbourhood more sensitive for a while."""

import numpy as np

from footfall.base.arrays import Doubles
from footfall.kernels.jit import kernel
from footfall.vision.boxes import overlap
from footfall.vision.merging import CONFIDENCE

RADIUS, SLACK, AGE = 3, 4, 5  # columns, after those of the box
NO_CUBES = np.empty((0, 6))

LIFE_S = 1.0  # longer bridges longer gaps, and scans more windows
FIRST_RADIUS = 0.08  # of the person's height
GROWTH_PER_S = 0.3
HEIGHT_RANGE = 1.16
FULL_SLACK = 1.5  # in score; more finds fainter people, and more of their neighbours' limbs
SAME_PERSON = 0.4  # the overlap at which a detection takes over an older cube
LEAST_CONFIDENCE = 3.0  # to start one; slack lets a window finish, but adds nothing to its score
MOST_CUBES = 256


class Cubes:
    """Only a detection that would stand without a cube starts one, so a false positive cannot keep itself alive."""

    def __init__(self) -> None:
        self.live = NO_CUBES

    def advance(self, elapsed_s: float, detections: Doubles) -> None:
        """Start cubes at the last frame's detections, and bring them all to this frame."""
        self.live = _advance(self.live, detections[detections[:, CONFIDENCE] >= LEAST_CONFIDENCE], elapsed_s)


@kernel
def _advance(cubes: Doubles, started: Doubles, elapsed_s: float) -> Doubles:
    live = np.empty((min(len(cubes) + len(started), MOST_CUBES), 6))
    count = 0
    for i in range(len(started) + len(cubes)):
        new = i < len(started)
        box = started[i] if new else cubes[i - len(started)]
        age = elapsed_s if new else box[AGE] + elapsed_s
        replaced = False
        if not new:
            for other in started:
                replaced |= overlap(box, other) > SAME_PERSON
        if age < LIFE_S and not replaced and count < len(live):
            live[count, 0], live[count, 1], live[count, 2] = box[0], box[1], box[2]
            live[count, RADIUS] = box[2] * (FIRST_RADIUS + GROWTH_PER_S * age)
            live[count, SLACK] = FULL_SLACK * (1 - age / LIFE_S)
            live[count, AGE] = age
            count += 1
    return live[:count]

"""Classifier cubes (Sternig et al. 2): a detection makes its neighbourhood more sensitive for a while."""

import numpy as np

from footfall.base.arrays import Record
from footfall.kernels.jit import inlined, kernel
from footfall.vision.boxes import BOX, Boxes, Detections, overlap, set_box

# Slack lowers the cascade's reject thresholds within the radius, and adds nothing to a window's score.
CUBE = np.dtype([*BOX.descr, ("radius_px", np.float64), ("slack", np.float64), ("age_s", np.float64)])
NO_CUBES = np.empty(0, CUBE)

LIFE_S = 1.0  # longer bridges longer gaps, and scans more windows
FIRST_RADIUS, GROWTH_PER_S = 0.08, 0.3  # in heights of the person
HEIGHT_RANGE = 1.16  # the factor by which a window in a cube may be taller or shorter than the detection
FULL_SLACK = 1.5  # in score; more finds fainter people, and more of their neighbours' limbs
SAME_PERSON = 0.4  # the overlap at which a detection replaces an older cube
START_CONFIDENCE = 3.0
MOST_CUBES = 256


class Cubes:
    """Only a detection that would pass without a cube starts one, so a false positive cannot keep itself alive."""

    def __init__(self) -> None:
        self.live = NO_CUBES

    def advance(self, elapsed_s: float, detections: Detections) -> None:
        """Start cubes at the last frame's detections, and age all cubes to this frame."""
        self.live = _advance(self.live, detections, elapsed_s)


@inlined
def _append(live: Boxes, count: int, box: Record, age_s: float) -> int:
    if age_s < LIFE_S and count < len(live):
        cube = live[count]
        set_box(cube, box)
        cube.radius_px = box.height * (FIRST_RADIUS + GROWTH_PER_S * age_s)
        cube.slack, cube.age_s = FULL_SLACK * (1 - age_s / LIFE_S), age_s
        return count + 1
    return count


@kernel
def _advance(cubes: Boxes, detections: Detections, elapsed_s: float) -> Boxes:
    live, count = np.empty(min(len(cubes) + len(detections), MOST_CUBES), CUBE), 0
    for detection in detections:
        if detection.confidence >= START_CONFIDENCE:
            count = _append(live, count, detection, elapsed_s)
    for cube in cubes:
        replaced = False
        for detection in detections:
            replaced |= detection.confidence >= START_CONFIDENCE and overlap(cube, detection) > SAME_PERSON
        if not replaced:
            count = _append(live, count, cube, cube.age_s + elapsed_s)
    return live[:count]

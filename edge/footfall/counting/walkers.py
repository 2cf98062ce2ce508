"""Samples how fast walkers seem to go and how crowded they are, from detections alone.

Tracks would not do, since those who are too fast or too crowded to track are the ones who matter.
"""

from collections import deque

import numpy as np

from footfall.kernels.jit import kernel
from footfall.vision.boxes import DETECTION, EVEN_CONFIDENCE, Detections, breadth
from footfall.vision.camera_model import USUAL_STATURE_M

LAG_S = 0.119  # between the two frames of a sample; any shorter, a box's jitter would read as speed
SURE_CONFIDENCE, MOST_RIDER, LEAST_MOVING = 5.5, 0.3, 0.25
LEAST_SPEED_M_S = 1.0  # anyone slower may be standing, and says nothing of the frame rate
MOST_SAMPLES = 600


class WalkerWatch:
    """Each sample starts with its time."""

    def __init__(self) -> None:
        self.speeds_m_s: deque[tuple[float, float]] = deque(maxlen=MOST_SAMPLES)
        self.crowds: deque[tuple[float, int, int]] = deque(maxlen=MOST_SAMPLES // 2)  # people, and the unclear ones
        self._earlier, self._earlier_s = np.empty(0, DETECTION), -np.inf

    def look(self, time_s: float, detections: Detections) -> None:
        if (lag_s := time_s - self._earlier_s) >= LAG_S:
            speeds = (_steps_m(detections, self._earlier) / lag_s).tolist()
            self.speeds_m_s.extend((time_s, speed) for speed in speeds if speed >= LEAST_SPEED_M_S)
            people = [confidence for confidence in detections["confidence"].tolist() if confidence > EVEN_CONFIDENCE]
            self.crowds.append((time_s, len(people), sum(confidence < SURE_CONFIDENCE for confidence in people)))
            self._earlier, self._earlier_s = detections, time_s


@kernel
def _steps_m(detections: Detections, earlier: Detections) -> np.ndarray:
    """From each sure walker to the nearest earlier detection."""
    steps, count = np.empty(len(detections)), 0
    for box in detections:
        nearest = np.inf
        for other in earlier:
            if other.confidence > EVEN_CONFIDENCE:
                nearest = min(nearest, np.hypot(box.x - other.x, box.y - other.y))
        if box.confidence > SURE_CONFIDENCE and box.rider < MOST_RIDER and box.moving > LEAST_MOVING:
            steps[count] = USUAL_STATURE_M * nearest / (box.height * breadth(box.shift_y))
            count += nearest < np.inf
    return steps[:count]

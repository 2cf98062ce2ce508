"""Walking speed, from stretches of each path that are long enough for a box's jitter not to add to them."""

import numpy as np

from footfall.base.arrays import Doubles
from footfall.counting.ground import lengths_m
from footfall.kernels.jit import kernel
from footfall.tracking.paths import Points
from footfall.vision.camera_model import CameraModel

STRETCH_S = 1.0  # longer is steadier, and cuts corners
SLOWEST_M_S, FASTEST_M_S = 0.3, 4.0  # slower is standing, and faster is a jump between two people
STARTS = 1024  # indexed by the id's remainder: two live tracks that share one only lose their stretches
MOST_STRETCHES = 2048  # no more than this many wait for `take`


class SpeedCounter:
    def __init__(self) -> None:
        self._starts = np.zeros((STARTS, 4))  # id, time, x, y
        self._stretches = np.zeros((MOST_STRETCHES, 5))  # x and y of each end, and seconds
        self._count = 0

    def count(self, points: Points) -> None:
        self._count = _cut(points, self._starts, self._stretches, self._count)

    def take(self, camera: CameraModel | None) -> tuple[int, int]:
        """Return the millimetres and milliseconds of walking since the last call."""
        stretches, self._count = self._stretches[: self._count], 0
        if camera is None or not len(stretches):
            return 0, 0
        metres, seconds = lengths_m(camera, stretches), stretches[:, 4]
        walking = (metres >= SLOWEST_M_S * seconds) & (metres <= FASTEST_M_S * seconds)
        return round(1000 * metres[walking].sum()), round(1000 * seconds[walking].sum())


@kernel
def _cut(points: Points, starts: Doubles, stretches: Doubles, count: int) -> int:
    for point in points:
        start = starts[point["track"] % len(starts)]
        known, elapsed_s = start[0] == point["track"], point["time_s"] - start[1]
        if known and elapsed_s < STRETCH_S:
            continue
        if known and count < len(stretches):
            row = stretches[count]
            row[0], row[1], row[2], row[3], row[4] = start[2], start[3], point["x"], point["y"], elapsed_s
            count += 1
        start[0], start[1], start[2], start[3] = point["track"], point["time_s"], point["x"], point["y"]
    return count

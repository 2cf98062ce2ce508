"""Gathers the points of live tracks, and gives each finished one as a short path."""

from collections.abc import Iterable, Iterator

import numpy as np

from footfall.base.arrays import Doubles

TOLERANCE = 0.005  # of the picture: larger makes shorter messages and straighter paths
MOST_POINTS = 32
MOST_GATHERED = 512  # points of one track, beyond which what has been gathered is simplified
MOST_TRACKS = 500


def simplify(path: Doubles, most: int) -> Doubles:
    """Douglas-Peucker on rows of time, x and y. It measures to the place at the same time, so a pause is kept."""
    kept = np.zeros(len(path), bool)
    kept[[0, -1]] = True
    times, places = path[:, 0], path[:, 1] + 1j * path[:, 2]
    for _ in range(most - 2):
        errors = np.abs(places - np.interp(times, times[kept], places[kept]))
        worst = errors.argmax()
        if errors[worst] <= TOLERANCE:
            break
        kept[worst] = True
    return path[kept]


class PathCollector:
    def __init__(self) -> None:
        self._gathered: dict[int, Doubles] = {}

    def add(self, points: np.ndarray) -> None:
        """The points are as the pipeline gives them, in fractions of the picture."""
        tracks, x, y = points["track"], points["x"], points["y"]
        feet = np.column_stack([points["time_s"], x.clip(0, 1), y.clip(0, 1)])
        for track in set(tracks.tolist()):
            path = np.concatenate([self._gathered.pop(int(track), feet[:0]), feet[tracks == track]])
            self._gathered[int(track)] = simplify(path, 2 * MOST_POINTS) if len(path) > MOST_GATHERED else path
        while len(self._gathered) > MOST_TRACKS:
            del self._gathered[next(iter(self._gathered))]

    def finish(self, tracks: Iterable[int]) -> Iterator[tuple[int, Doubles]]:
        for track in tracks:
            if (path := self._gathered.pop(track, None)) is not None:
                yield track, simplify(path, MOST_POINTS)

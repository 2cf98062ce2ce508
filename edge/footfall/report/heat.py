"""Heat maps of where people walk, and of where they linger."""

import base64
from collections.abc import Iterable
from typing import NamedTuple

import cv2
import numpy as np

from footfall.base.arrays import Bytes, Doubles

COLUMNS, ROWS = 64, 48
SAMPLE_S, MOST_SAMPLES = 0.1, 5000  # of one path
LINGER_S, LINGER_REACH = 3.0, 0.03  # someone lingers who is still this near, in fractions of the picture, after so long
BLANK_STREET = (51, 44, 39)
MOST_OPAQUE = 0.85


class HeatMap(NamedTuple):
    title: str
    scale: str
    picture: str  # a data URL


def heat(paths: Iterable[Doubles]) -> tuple[Doubles, Doubles]:
    """For each cell, the people who passed and the seconds lingered. A path is rows of time, x and y."""
    passed, lingered_s = np.zeros((2, ROWS * COLUMNS))
    for path in paths:
        times_s, places = path[:, 0], path[:, 1] + 1j * path[:, 2]
        length_s = times_s[-1] - times_s[0]
        samples_s = np.linspace(times_s[0], times_s[-1], int(np.clip(length_s / SAMPLE_S, 1, MOST_SAMPLES)))
        here = np.interp(samples_s, times_s, places)
        row, column = (np.clip(at * n, 0, n - 1).astype(int) for at, n in ((here.imag, ROWS), (here.real, COLUMNS)))
        cells = row * COLUMNS + column
        passed[cells] += 1  # once for each cell, however often it is named
        if length_s >= LINGER_S:
            from_s = np.clip(samples_s - LINGER_S / 2, times_s[0], times_s[-1] - LINGER_S)
            before, after = (np.interp(at_s, times_s, places) for at_s in (from_s, from_s + LINGER_S))
            still = np.abs(here - before) + np.abs(after - here) < LINGER_REACH
            np.add.at(lingered_s, cells[still], length_s / len(samples_s))
    return passed.reshape(ROWS, COLUMNS), lingered_s.reshape(ROWS, COLUMNS)


def heat_maps(paths: Iterable[Doubles], street: Bytes | None = None) -> list[HeatMap]:
    """Over a BGR picture of the street, if there is one. Empty if there are no paths."""
    passed, lingered_s = heat(paths)
    if not passed.any():
        return []
    street = np.full((10 * ROWS, 10 * COLUMNS, 3), BLANK_STREET, np.uint8) if street is None else street
    longest = f"In the brightest spot people stood for {lingered_s.max():,.0f} s in all."
    return [
        HeatMap("Paths", f"The brightest spot was passed by {passed.max():,.0f}.", _paint(passed, street)),
        HeatMap("Lingering", longest if lingered_s.any() else "Nobody stood still.", _paint(lingered_s, street)),
    ]


def _paint(cells: Doubles, street: Bytes) -> str:
    smooth = cv2.resize(cv2.GaussianBlur(cells, (0, 0), 0.7), street.shape[1::-1], interpolation=cv2.INTER_CUBIC)
    level = np.sqrt(smooth.clip(0) / max(smooth.max(), 1e-9))  # so that quiet routes show beside busy ones
    colours = cv2.applyColorMap((255 * level).astype(np.uint8), cv2.COLORMAP_INFERNO)
    opacity = np.minimum(2 * level, MOST_OPAQUE)[..., None]
    jpeg = cv2.imencode(".jpg", (opacity * colours + (1 - opacity) * street).astype(np.uint8))[1]
    return f"data:image/jpeg;base64,{base64.b64encode(jpeg.tobytes()).decode()}"

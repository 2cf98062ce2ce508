"""Adjusts the median picture to a change of light over the whole view, such as a switch to infrared."""

import numpy as np

from footfall.base.arrays import Bytes
from footfall.kernels.jit import kernel
from footfall.vision.planes import U, V, Y

STRIDE = 4  # of the sample that the change is measured on
BAND = 8  # grey levels of the picture that share one point of the tone curve
LEAST_IN_BAND = 12  # samples
NEAR = 7  # a pixel is explained if the relit picture is within this many levels of the frame
LEAST_EXPLAINED = 0.55  # lower works in denser crowds, and might take a bus for a change of light
LEAST_IMPROVEMENT = 0.1
LEAST_CONTRAST_KEPT = 0.15  # a flat curve would match anything plain that fills the picture, such as a bus
GREY = 128


def relight(picture: Bytes, planes: Bytes) -> bool:
    """Bring the picture to the frame's tone and colour, if that explains most of the frame. Says whether it did."""
    usual, now = (stack[:3, ::STRIDE, ::STRIDE].reshape(3, -1).astype(np.int16) for stack in (picture, planes))
    levels, tones = _tone_points(usual[Y], now[Y])
    if len(levels) == 0:
        return False
    curves = np.empty((3, 256), np.uint8)
    every = np.arange(256)
    # Beyond the levels that were seen, the curve goes on in proportion.
    white = min(255 * tones[-1] / max(levels[-1], 1), 255)
    curves[Y] = np.rint(np.interp(every, [0, *levels, 255], [0, *tones, white]))
    for plane in (U, V):
        before, after = usual[plane].mean(), now[plane].mean()
        strength = min(now[plane].std() / max(usual[plane].std(), 1), 2)
        curves[plane] = np.rint(np.clip(after + strength * (every - before), 0, 255))
    relit = np.take_along_axis(curves, usual, axis=1).astype(np.int16)
    # A grey street has no colour to bring back, so then only the tone can be judged.
    colourless = np.abs(usual[U:] - GREY).mean() < 1
    explained = (np.abs(relit - now)[: 1 if colourless else 3] <= NEAR).all(axis=0).mean()
    improvement = explained - (np.abs(usual - now) <= NEAR).all(axis=0).mean()
    flattened = _contrast(relit[Y]) < LEAST_CONTRAST_KEPT * _contrast(usual[Y])
    if explained < LEAST_EXPLAINED or improvement < LEAST_IMPROVEMENT or flattened:
        return False
    _apply(curves, picture, planes, colourless)
    return True


def _contrast(luma: np.ndarray) -> int:
    tenth = len(luma) // 10
    return int(np.ptp(np.sort(luma)[tenth:-tenth]))


@kernel
def _tone_points(usual: np.ndarray, now: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For each band of the picture's brightness, its mean and the median of what the frame has in its place."""
    changes, sums = np.zeros((256 // BAND, 512), np.int32), np.zeros(256 // BAND)
    for i in range(len(usual)):
        changes[usual[i] // BAND, 256 + now[i] - usual[i]] += 1
        sums[usual[i] // BAND] += usual[i]
    levels, tones, count = np.empty(len(sums)), np.empty(len(sums)), 0
    for band in range(len(sums)):
        total = changes[band].sum()
        if total >= LEAST_IN_BAND:
            seen, change = 0, -1
            while 2 * seen <= total:
                change += 1
                seen += changes[band, change]
            levels[count] = sums[band] / total
            tones[count] = min(max(levels[count] + change - 256, 0), 255)
            count += 1
    return levels[:count], tones[:count]


@kernel
def _apply(curves: Bytes, picture: Bytes, planes: Bytes, take_colour: bool) -> None:
    for y in range(picture.shape[1]):
        for x in range(picture.shape[2]):
            for plane in range(3):
                picture[plane, y, x] = curves[plane, picture[plane, y, x]]
            if take_colour and abs(np.int16(picture[Y, y, x]) - np.int16(planes[Y, y, x])) <= NEAR:
                picture[U, y, x], picture[V, y, x] = planes[U, y, x], planes[V, y, x]

"""Adjusts the median picture to a change of light: over the whole view, as for infrared, or over part of it."""

import cv2
import numpy as np

from footfall.base.arrays import Bools, Bytes
from footfall.kernels.jit import kernel
from footfall.vision.median import BLACK
from footfall.vision.planes import U, V, Y

STRIDE = 4  # of the sample that the change is measured on
BAND = 8  # grey levels of the picture that share one point of the tone curve
LEAST_IN_BAND = 12  # samples
NEAR = 7  # a pixel is explained if the relit picture is within this many levels of the frame
LEAST_EXPLAINED = 0.55  # lower works in denser crowds, and might take a bus for a change of light
LEAST_IMPROVEMENT = 0.1
LEAST_CONTRAST_KEPT = 0.15  # a flat curve would match anything plain that fills the picture, such as a bus
GREY = 128
ZEROS = np.array([BLACK, GREY, GREY], np.float32)[:, None, None]

# A change over part of the view is measured on the sample, in squares of this many cells a side.
LIGHT_CELLS = 13  # fewer follow a lamp's edge more closely, and take more groups of people for light
GAIN_STEPS = 48  # for each e-fold, as a gain is held in a byte
LEAST_LOCAL_GAIN = 0.12  # in e-folds; under a smaller change, people still look the same
NEAR_SHARE = 0.08  # of a pixel's level, added to NEAR, since a gain also multiplies the picture's errors
LEAST_LOCAL_IMPROVEMENT = 0.04
LEAST_PATTERN_KEPT = 0.5  # of the street's fine detail, where the light is taken to have changed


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


def relight_in_part(picture: Bytes, planes: Bytes) -> Bools | None:
    """Give the picture the frame's light wherever that alone explains the change. Returns those cells of the sample.

    Light multiplies the street and leaves its pattern in place, which a vehicle or a crowd does not.
    """
    rows, columns = picture.shape[1:]
    size = columns // STRIDE, rows // STRIDE
    usual, now = (
        np.array([cv2.resize(plane, size, interpolation=cv2.INTER_AREA) for plane in stack[:3]], np.float32) - ZEROS
        for stack in (picture, planes)
    )
    gain = np.exp(_local_median(GAIN_STEPS * np.log(np.maximum(now[Y], 2) / np.maximum(usual[Y], 2))) / GAIN_STEPS)
    tints = np.array([np.zeros_like(gain), *(_local_median(now[plane] - gain * usual[plane]) for plane in (U, V))])
    near = NEAR + NEAR_SHARE * now[Y]
    explained = (np.abs(gain * usual + tints - now) <= near).all(axis=0)
    relit = cv2.blur(explained.astype(np.float32), (LIGHT_CELLS, LIGHT_CELLS)) >= LEAST_EXPLAINED
    mended = relit & explained & (np.abs(usual - now) > near).any(axis=0)
    if mended.mean() < LEAST_LOCAL_IMPROVEMENT:
        return None
    expected, seen = (gain * _pattern(usual[Y]))[mended], _pattern(now[Y])[mended]
    if expected @ seen < LEAST_PATTERN_KEPT * (expected @ expected):
        return None
    fine_gain = cv2.resize(np.where(relit, gain, np.float32(1)), (columns, rows))
    for plane, zero, tint in zip(picture, ZEROS.ravel(), relit * tints, strict=True):
        plane[:] = np.clip(fine_gain * (plane - zero) + cv2.resize(tint, (columns, rows)) + (zero + 0.5), 0, 255)
    return np.asarray(relit & (np.abs(np.log(gain)) > LEAST_LOCAL_GAIN))


def _pattern(luma: np.ndarray) -> np.ndarray:
    return luma - cv2.blur(luma, (3, 3))


def _local_median(values: np.ndarray) -> np.ndarray:
    as_bytes = np.clip(values + (GREY + 0.5), 0, 255).astype(np.uint8)
    return cv2.medianBlur(as_bytes, LIGHT_CELLS).astype(np.float32) - GREY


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

"""The per-pixel HSV background model (Seitner 2.4).

It departs from the thesis in four ways. The floors on the spread are those of real sensors and compressed video.
A change of exposure is taken out first. Foreground pixels are learned slowly, so that a crowd does not widen the
model until people count as street. And a pixel that is only somewhat darker is marked as a likely shadow.
"""

import numpy as np

from footfall.base.arrays import Bytes, Floats
from footfall.kernels.jit import inlined, kernel
from footfall.vision.colour import hsv, hue_turn
from footfall.vision.planes import FOREGROUND, U, V, Y

f32 = np.float32
HUE, SATURATION, VALUE = range(3)
MOVING, SHADOW = 255, 96  # values of the foreground plane; the street is 0

ACHROMATIC = f32(0.2)  # below this saturation or value, hue is noise
SPREADS = f32(3.0)  # the thesis's 2 marks a twentieth of an empty street; higher loses faint clothes
LEAST_SPREAD = (f32(0.025), f32(0.04), f32(0.016))
MOST_SPREAD = f32(0.1)
DEEPEST_SHADOW = f32(0.65)  # of the street's value; lower takes more grey clothes for shadow
MEMORY_S = 3.0  # shorter follows the light sooner, and makes the spreads noisier
FOREGROUND_SHARE = f32(0.1)  # a foreground pixel's weight in learning the spread; higher learns leaves and crowds


class Background:
    def __init__(self, planes: Bytes) -> None:
        self._seen = np.empty((3, planes[Y].size), np.float32)
        self.mean = np.empty_like(self._seen)
        self.variance = np.repeat(np.square(LEAST_SPREAD)[:, None], planes[Y].size, axis=1)
        self._gain = f32(1)
        self.set_means(planes)

    def set_means(self, planes: Bytes) -> None:
        _convert(planes, self.mean)

    def segment(self, planes: Bytes, gain: float) -> None:
        """Fill the foreground plane."""
        _convert(planes, self._seen)
        self._gain = f32(gain)
        _segment(self._seen, self.mean, self.variance, self._gain, planes[FOREGROUND].ravel())

    def learn(self, planes: Bytes, elapsed_s: float, levels: int, held: Bytes) -> None:
        """Learn the frame last segmented. No mean moves by more than `levels` of 255."""
        rate = f32(min(elapsed_s / MEMORY_S, 1))
        self._seen[VALUE] /= self._gain
        for channel in (HUE, SATURATION, VALUE):
            _learn(
                channel,
                self._seen,
                self.mean,
                self.variance,
                planes[FOREGROUND].ravel(),
                held.ravel(),
                rate,
                f32(levels / 255),
            )


@kernel
def _convert(planes: Bytes, seen: Floats) -> None:
    y, u, v = planes[Y].ravel(), planes[U].ravel(), planes[V].ravel()
    hues, saturations, values = seen[HUE], seen[SATURATION], seen[VALUE]
    for i in range(len(y)):
        hues[i], saturations[i], values[i] = hsv(y[i], u[i], v[i])


@inlined
def _is_outlier(distance: np.float32, variance: np.float32) -> np.bool_:
    return distance * distance > SPREADS * SPREADS * variance


@kernel
def _segment(seen: Floats, mean: Floats, variance: Floats, gain: np.float32, mask: Bytes) -> None:
    for i in range(len(mask)):
        saturation, value = seen[SATURATION, i], seen[VALUE, i]
        usual_saturation, usual_value = mean[SATURATION, i], min(mean[VALUE, i] * gain, f32(1))
        lit = (value >= ACHROMATIC) & (usual_value >= ACHROMATIC)
        coloured, usually_coloured = saturation >= ACHROMATIC, usual_saturation >= ACHROMATIC
        # The four cases of 2.4.1: saturation counts if either side has colour, and hue if both have.
        tinted = (coloured | usually_coloured) & _is_outlier(saturation - usual_saturation, variance[SATURATION, i])
        turned = coloured & usually_coloured & _is_outlier(hue_turn(mean[HUE, i], seen[HUE, i]), variance[HUE, i])
        recoloured = lit & (tinted | turned)
        changed = _is_outlier(value - usual_value, variance[VALUE, i])
        dimmed = (value < usual_value) & (value > DEEPEST_SHADOW * usual_value)
        mask[i] = MOVING if recoloured | (changed & ~dimmed) else (SHADOW if changed else 0)


@kernel
def _learn(
    channel: int,
    seen: Floats,
    mean: Floats,
    variance: Floats,
    mask: Bytes,
    held: Bytes,
    rate: np.float32,
    most: np.float32,
) -> None:
    now, usual, spread = seen[channel], mean[channel], variance[channel]
    least = LEAST_SPREAD[channel] * LEAST_SPREAD[channel]
    needs_saturation = ACHROMATIC if channel == HUE else f32(0)
    needs_value = f32(0) if channel == VALUE else ACHROMATIC
    saturations, values = seen[SATURATION], seen[VALUE]
    circular = channel == HUE
    for i in range(len(mask)):
        reliable = (held[i] == 0) & (saturations[i] >= needs_saturation) & (values[i] >= needs_value)
        distance = hue_turn(usual[i], now[i]) if circular else now[i] - usual[i]
        distance = distance if reliable else f32(0)
        moved = usual[i] + min(max(distance if mask[i] else rate * distance, -most), most)
        usual[i] = moved - np.floor(moved) if circular else moved
        share = (rate * FOREGROUND_SHARE if mask[i] else rate) if reliable else f32(0)
        squared = min(distance * distance, SPREADS * SPREADS * spread[i])
        spread[i] = min(max(spread[i] + share * (squared - spread[i]), least), MOST_SPREAD * MOST_SPREAD)

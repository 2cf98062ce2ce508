"""A camera's own faults: its tone, colour, focus, resolution, noise and compression."""

import math

import cv2
import numpy as np
from numpy.random import Generator

from footfall.base.arrays import Bytes
from footfall.base.frame import LONG_SIDE_PX, Frame

NOISE = np.random.default_rng(0).normal(size=(2 * LONG_SIDE_PX, 2 * LONG_SIDE_PX)).astype(np.float32)


class Sensor:
    def __init__(self, random: Generator) -> None:
        self._random, uniform, chance = random, random.uniform, random.random
        levels = np.arange(256.0)
        brightness = np.clip((levels - 16) / 219, 0, 1) ** np.exp(random.normal(0, 0.22))
        contrast = uniform(*((0.25, 0.65), (0.75, 1.25), (1.25, 1.9))[random.choice(3, p=(0.12, 0.76, 0.12))])
        self._tone = 16 + 219 * (contrast * brightness + uniform(-0.06, 0.1) - 0.15 * max(contrast - 1, 0))
        saturation = 0 if chance() < 0.12 else min(contrast, 1) * uniform(0.4, 1.4)
        self._tints = [128 + saturation * (levels - 128 + random.normal(0, 5)) for _ in "uv"]
        self._blur = uniform(0.5, 1.2) if chance() < 0.3 else 0
        self._resolution = uniform(0.33, 0.8) if chance() < 0.25 else 1  # of the working size
        self._sharpening = uniform(0.3, 1.5) if chance() < 0.25 else 0
        self._noise = min(contrast, 1) * random.exponential(1.8)
        self._quality = int(uniform(20, 80)) if chance() < 0.4 else 100  # as of a JPEG
        self.detail_px = math.hypot(1 / self._resolution, 1.3 * self._blur)  # the finest that it keeps

    def film(self, image: Bytes, exposure: float = 1.0, settled: bool = False) -> Frame:
        """A `settled` picture is the median of many frames, and so has little noise."""
        rows, columns = image.shape[:2]
        planes = cv2.cvtColor(image, cv2.COLOR_BGR2YUV_I420)
        luma, chroma = planes[:rows], planes[rows:].reshape(2, rows // 2, columns // 2)
        for plane, curve in zip([luma, *chroma], [16 + exposure * (self._tone - 16), *self._tints], strict=True):
            small = cv2.LUT(plane, np.clip(np.rint(curve), 16, 235).astype(np.uint8))
            if self._blur:
                small = cv2.GaussianBlur(small, (5, 5), self._blur)
            if self._resolution < 1:
                smooth = cv2.GaussianBlur(small, (5, 5), 0.35 / self._resolution)
                small = cv2.resize(smooth, None, fx=self._resolution, fy=self._resolution)
            if self._sharpening and plane is luma:
                soft = cv2.GaussianBlur(small, (5, 5), 1.2)
                small = cv2.addWeighted(small, 1 + self._sharpening, soft, -self._sharpening, 0)
            top, left = self._random.integers(LONG_SIDE_PX, size=2)
            noise = (0.4 if settled else self._noise) * (1 if plane is luma else 0.4)
            grain = NOISE[top : top + small.shape[0], left : left + small.shape[1]]
            small = cv2.addWeighted(small, 1, grain, noise, 0, dtype=cv2.CV_8U)
            if self._quality < 100 and not settled:
                jpeg = cv2.imencode(".jpg", small, [cv2.IMWRITE_JPEG_QUALITY, self._quality])[1]
                small = np.asarray(cv2.imdecode(jpeg, cv2.IMREAD_GRAYSCALE))
            plane[:] = cv2.resize(small, plane.shape[::-1])
        return Frame(np.asarray(luma, np.uint8), np.asarray(chroma, np.uint8), 0.0)

"""Frames and windows for testing single stages."""

import cv2
import numpy as np

from footfall.base.frame import Frame, Size
from footfall.camera.scaling import Scaler
from footfall.vision.channels import Channels
from footfall.vision.street import Street

SIZE = Size(160, 128)


def random_frame(random, size=SIZE):
    """Blotches of every tone and colour, with fine noise on top."""
    blotches = cv2.resize(random.uniform(0, 255, (size.height // 8, size.width // 8, 3)), size)
    return as_frame(np.clip(blotches + random.normal(0, 12, blotches.shape), 0, 255))


def as_frame(bgr, time_s=0.0):
    frame = Scaler(Size(*bgr.shape[1::-1])).from_bgr(bgr.astype(np.uint8), time_s)
    return Frame(frame.luma, frame.chroma, time_s)


def looked_at(random, size=SIZE):
    """A random frame, the street that has looked at it, and its channels with every tile computed."""
    frame, street, channels = random_frame(random, size), Street(random_frame(random, size)), Channels(size)
    street.look(frame)
    channels.wanted[:] = 1
    channels.compute(frame.luma, street.planes)
    return frame, street, channels


def every_window(pyramid):
    return np.array(
        [
            (level, column + i * pyramid.levels[level]["step"], row)
            for level, column, row, count in pyramid.runs
            for i in range(count)
        ],
        np.int32,
    )

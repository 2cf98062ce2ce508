"""What a camera or a file does not say of itself, and the user must."""

from typing import NamedTuple

import cv2
import numpy as np

from footfall.base.arrays import Bytes
from footfall.base.errors import FootfallError
from footfall.base.frame import Size
from footfall.site.camera import CameraSettings, parse_aspect, parse_rotate

BELIEVABLE_FPS = (0.01, 1000.0)
TURNS = {90: cv2.ROTATE_90_CLOCKWISE, 180: cv2.ROTATE_180, 270: cv2.ROTATE_90_COUNTERCLOCKWISE}


class Correction(NamedTuple):
    rotate: int = 0  # degrees clockwise
    aspect: float | None = None  # the true width over the true height, once turned
    fps: float | None = None  # the rate at which a file's frames were taken

    def shown_size(self, size: Size) -> Size:
        """The true shape of a picture that would be shown at this size without the correction."""
        size = turned_size(size, self.rotate)
        return Size(max(1, round(size.height * self.aspect)), size.height) if self.aspect else size


NO_CORRECTION = Correction()


def correction_for(
    settings: CameraSettings, rotate: int | None = None, aspect: str | None = None, fps: float | None = None
) -> Correction:
    """The site file's correction, but for what the command line gives."""
    if fps is not None and not BELIEVABLE_FPS[0] <= fps <= BELIEVABLE_FPS[1]:
        raise FootfallError("--fps must be from {:g} to {:g}".format(*BELIEVABLE_FPS))
    aspect = settings.aspect if aspect is None else aspect
    try:
        degrees = parse_rotate(settings.rotate if rotate is None else rotate)
        return Correction(degrees, None if aspect is None else parse_aspect(aspect), fps)
    except ValueError as error:
        raise FootfallError(f"--{error}") from None


def turned_size(size: Size, degrees: int) -> Size:
    return Size(size.height, size.width) if degrees % 180 else size


def turned(picture: Bytes, degrees: int, result: Bytes | None = None) -> Bytes:
    """The picture itself, if `degrees` is 0."""
    return np.asarray(cv2.rotate(picture, TURNS[degrees], result), np.uint8) if degrees else picture

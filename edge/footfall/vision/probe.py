"""Asks the verifier what a moving blob would be if the picture were turned, or had another shape."""

from typing import NamedTuple

import cv2
import numpy as np

from footfall.base.arrays import Doubles
from footfall.vision.boxes import boxes_at
from footfall.vision.planes import OCTAVES, PLANES, cell_px
from footfall.vision.verifier import Picture, Verifier

# Each takes a step to the right and down in a corrected picture to the step in the picture as it is.
CORRECTIONS = np.array(
    [
        [[1, 0], [0, 1]],
        [[0, 1], [-1, 0]],
        [[-1, 0], [0, -1]],
        [[0, -1], [1, 0]],
        [[1, 0], [0, 0.55]],
        [[0.55, 0], [0, 1]],
    ]
)
AS_IT_IS, RESHAPED = 0, (4, 5)
CLEAR_PERSON = 5.0  # a confidence
CERTAIN_PERSON = 7.0  # no correction is tried on a blob that is this clear as it is
WORTH_REFINING = 1.0  # a blob is judged again in the verifier's own box if it has this much
SIDE_PX, BLOB_PX = 80, 38  # of the corrected picture, and of the blob's height in it
MOST_GROWTH = 1.55  # the verifier would read a taller box from the next octave


class Blob(NamedTuple):
    """In working pixels."""

    centre_x: float
    centre_y: float
    width: float
    height: float


def probe(verifier: Verifier, picture: Picture, blob: Blob) -> Doubles:
    """For each of CORRECTIONS, the confidence that the blob is a person. It may stop after the first."""
    box, confidences = boxes_at(*np.array([[SIDE_PX / 2], [(SIDE_PX + BLOB_PX) / 2], [BLOB_PX]])), []
    for correction in CORRECTIONS:
        down = np.abs(correction[:, 1])
        scale = (blob.height if down[1] else blob.width) / down.max() / BLOB_PX
        corrected = _corrected(picture, blob, scale * correction)
        first = verifier.judge(corrected, box)
        refine = first["confidence"][0] > WORTH_REFINING and first["height"][0] < MOST_GROWTH * BLOB_PX
        again = verifier.judge(corrected, first) if refine else first
        confidences.append(max(first["confidence"][0], again["confidence"][0]))
        if confidences[AS_IT_IS] >= CERTAIN_PERSON:
            break
    return np.array(confidences)


def _corrected(picture: Picture, blob: Blob, steps: Doubles) -> Picture:
    """A small picture around the blob. Its one octave stands for all, since only a box of about BLOB_PX is judged."""
    octave = int(np.clip(np.log2(np.abs(steps).max() / 0.85), 0, OCTAVES - 1))
    luma = picture.octaves[octave - 1][0] if octave else picture.luma

    def cut(plane: np.ndarray, plane_px: int, side: int) -> np.ndarray:
        linear = steps * (SIDE_PX / side / plane_px)
        offset = np.array(blob[:2]) / plane_px - 0.5 - linear @ np.full(2, (side - 1) / 2)
        flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
        return cv2.warpAffine(plane, np.column_stack([linear, offset]), (side, side), None, flags, cv2.BORDER_REPLICATE)

    planes = np.array([cut(picture.octaves[octave][plane], cell_px(octave), SIDE_PX // 2) for plane in range(PLANES)])
    return Picture(cut(luma, cell_px(octave) // 2, SIDE_PX), (planes,) * OCTAVES, picture.time_s)

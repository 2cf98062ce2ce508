"""Verification by figure and ground (Sternig et al. 3): do a box's stable regions have a person's shape?"""

import cv2
import numpy as np

from footfall.arrays import Bools, Bytes, Doubles, Floats
from footfall.vision.patch import cut_patch
from footfall.vision.planes import cell_px

SHAPE = (48, 24)  # rows and columns of the normalised window
DELTA, LEAST_AREA = 2, 50
LARGEST_SHARE = 0.6  # of the window; a larger region is the ground


class Segmenter:
    def __init__(self) -> None:
        most_area = int(LARGEST_SHARE * SHAPE[0] * SHAPE[1])
        self._mser = cv2.MSER.create(delta=DELTA, min_area=LEAST_AREA, max_area=most_area)
        self._patch = np.empty(SHAPE, np.uint8)

    def figure(self, plane: Bytes, box: Doubles) -> Bools:
        """The union of the maximally stable regions that are centred in the window and stay clear of its sides."""
        cut_patch(plane, cell_px(0), box, self._patch)
        regions, bounds = self._mser.detectRegions(self._patch)
        figure = np.zeros(SHAPE, bool)
        for points, (left, _, width, _) in zip(regions, np.asarray(bounds).tolist(), strict=True):
            if left > 1 and left + width < SHAPE[1] - 1 and left < SHAPE[1] / 2 < left + width:
                figure[points[:, 1], points[:, 0]] = True  # type: ignore[call-overload]
        return figure


def likeness(figure: Bools, mean_shape: Floats) -> float:
    """Intersection over union with the pixels that are figure in most people."""
    shape = mean_shape > 0.5
    return np.count_nonzero(figure & shape) / max(np.count_nonzero(figure | shape), 1)

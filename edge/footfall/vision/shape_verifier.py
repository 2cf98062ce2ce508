"""Verification by figure and ground (Sternig et al. 3): do a box's stable regions have a person's shape?"""

import cv2
import numpy as np

from footfall.base.arrays import Bools, Bytes, Floats, Record
from footfall.vision.boxes import Boxes, Detections, Hits, overlaps, plain_boxes
from footfall.vision.merging import SAME_PERSON, TOO_CLOSE
from footfall.vision.patch import cut_patch
from footfall.vision.planes import cell_px

SHAPE = (48, 24)  # rows and columns of the normalised window
DELTA, LEAST_AREA = 2, 50
LARGEST_SHARE = 0.6  # of the window; a larger region is the ground
LEAST_CONFIDENCE, MOST_CONFIDENCE = 2.0, 6.0  # only between these can the shape change the outcome
MOST_CHECKS = 2  # detections in a frame
SAME_BOX = 0.8  # a hit that overlaps more is no rival
RIVAL_MARGIN = 0.1
USUAL_LIKENESS, LIKENESS_WORTH = 0.25, 4.0


class Segmenter:
    def __init__(self) -> None:
        most_area = int(LARGEST_SHARE * SHAPE[0] * SHAPE[1])
        self._mser = cv2.MSER.create(delta=DELTA, min_area=LEAST_AREA, max_area=most_area)
        self._patch = np.empty(SHAPE, np.uint8)

    def figure(self, luma: Bytes, box: Record) -> Bools:
        """The union of the maximally stable regions that are centred in the window and stay clear of its sides."""
        cut_patch(luma, cell_px(0), box, self._patch)
        regions, bounds = self._mser.detectRegions(self._patch)
        figure = np.zeros(SHAPE, bool)
        for points, (left, _, width, _) in zip(regions, np.asarray(bounds).tolist(), strict=True):
            if left > 1 and left + width < SHAPE[1] - 1 and left < SHAPE[1] / 2 < left + width:
                figure[points[:, 1], points[:, 0]] = True  # type: ignore[call-overload]
        return figure


class ShapeVerifier:
    """One MSER call costs as much as a tenth of a frame, so only a few new and doubtful detections get one."""

    def __init__(self, mean_shape: Floats) -> None:
        self._segmenter = Segmenter()
        self._shape = mean_shape > 0.5

    def likeness(self, luma: Bytes, box: Record) -> float:
        """The intersection over union of a box's figure and the mean shape."""
        figure = self._segmenter.figure(luma, box)
        return int((figure & self._shape).sum()) / max(int((figure | self._shape).sum()), 1)

    def verify(self, detections: Detections, hits: Hits, followed: Boxes, luma: Bytes) -> None:
        """Adjust each detection's confidence by its shape, and take a rival hit's box if that has a better shape.

        The paper makes the likeness the whole confidence. Here it is much weaker evidence than the cascade's score.
        """
        confidences = detections["confidence"]
        doubtful = np.flatnonzero((confidences > LEAST_CONFIDENCE) & (confidences < MOST_CONFIDENCE))
        boxes = plain_boxes(detections[doubtful])
        new = np.flatnonzero(overlaps(boxes, followed).max(axis=1, initial=0) < SAME_PERSON)[:MOST_CHECKS]
        for index, box, shared in zip(doubtful[new], boxes[new], overlaps(boxes[new], hits), strict=True):
            likeness, rivals = self.likeness(luma, box), hits[(shared > TOO_CLOSE) & (shared < SAME_BOX)]
            if len(rivals):
                rival = plain_boxes(rivals)[rivals["score"].argmax()]
                if (rival_likeness := self.likeness(luma, rival)) > likeness + RIVAL_MARGIN:
                    box, likeness = rival, rival_likeness
            detections[["x", "y", "height"]][index] = box
            confidences[index] += LIKENESS_WORTH * (likeness - USUAL_LIKENESS)

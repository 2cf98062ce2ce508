"""Finds the people in one picture, with no empty street to compare it with.

Someone who has stood since the picture began is part of the street, and differs from it nowhere. A blurred copy of the
picture stands in for the street, so that the cascade and the verifier have a difference to work on.
"""

from typing import NamedTuple

import cv2
import numpy as np

from footfall.base.frame import Frame
from footfall.vision.boxes import BOX, EVEN_CONFIDENCE, HIT, Boxes, plain_boxes
from footfall.vision.cascade import Cascade
from footfall.vision.channels import Channels
from footfall.vision.search import Search
from footfall.vision.street import Street
from footfall.vision.verifier import Picture, Verifier, VerifierModel, distinct

WIDE_BLUR_PX, NARROW_BLUR_PX = 25, 8
SLACK = 0.7  # lowers the cascade's thresholds, since it was not trained against a blurred street
ROUNDS = 2  # of the verifier's budget
LEAST_HEIGHT_PX = 32  # smaller things look too much like people
LEAST_CONFIDENCE = 4.8  # the mean of three views; lower finds more people, and more posts and trees


class StillSearch(NamedTuple):
    cascade: Cascade
    model: VerifierModel
    search: Search
    channels: Channels  # `find` overwrites them

    def find(self, frame: Frame) -> Boxes:
        """The people anywhere in the picture."""
        (street, picture), verifier = _against_blur(frame, WIDE_BLUR_PX), Verifier(self.model)
        candidates = self.search.every_candidate(street.foreground, self.channels.wanted)
        candidates.slack[:] = SLACK
        self.channels.compute(frame.luma, street.planes)
        hits = self.cascade.scan(self.channels.integral, self.search.levels, candidates)
        found = np.concatenate([verifier.verify(picture, np.empty(0, BOX), hits) for _ in range(ROUNDS)])
        boxes = plain_boxes(distinct(found, self.model.same_person))
        return self._in_every_view(frame, picture, boxes, verifier, LEAST_CONFIDENCE)

    def confirm(self, frame: Frame, boxes: Boxes, least_confidence: float = LEAST_CONFIDENCE) -> Boxes:
        """The people in these boxes."""
        if not len(boxes):
            return boxes
        picture = _against_blur(frame, WIDE_BLUR_PX)[1]
        return self._in_every_view(frame, picture, boxes, Verifier(self.model), least_confidence)

    def _in_every_view(self, frame: Frame, first: Picture, boxes: Boxes, verifier: Verifier, least: float) -> Boxes:
        """The boxes that hold a person in each of three views, taken together. The first view corrects them."""
        found = verifier.detect(first, boxes, np.empty(0, HIT))
        found = found[(found["height"] >= LEAST_HEIGHT_PX) & (found["confidence"] > EVEN_CONFIDENCE)]
        if len(found):
            others = [verifier.judge(_against_blur(frame, px)[1], found)["confidence"] for px in (NARROW_BLUR_PX, 0)]
            found["confidence"] = np.mean([found["confidence"], *others], axis=0)
            self.search.weigh(found)
        return plain_boxes(found[found["confidence"] >= least])


def _against_blur(frame: Frame, blur_px: int) -> tuple[Street, Picture]:
    def blurred(plane: np.ndarray, spread_px: float) -> np.ndarray:
        side = 2 * round(1.2 * spread_px) + 1  # two boxes of this side are near a Gaussian, at a fraction of its cost
        return cv2.blur(cv2.blur(plane, (side, side)), (side, side))

    chroma = np.array([blurred(plane, blur_px / 2) for plane in frame.chroma])
    street = Street(Frame(blurred(frame.luma, blur_px), chroma, frame.time_s))
    street.compare(frame)
    return street, Picture(frame.luma, street.planes, 0.0)

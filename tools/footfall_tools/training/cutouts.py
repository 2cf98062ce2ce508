"""People cut out of their pictures, to be pasted into others."""

from collections.abc import Iterator

import cv2
import numpy as np

from footfall.base.arrays import Bools, Bytes, Doubles

Cutout = Bytes  # BGR and opacity, tight around the person

LEAST_HEIGHT_PX = 55
LEAST_DIFFERENCE = 28  # in the colour that differs most from the empty street


def cut_by_mask(image: Bytes, mask: Bools) -> Cutout:
    left, top, width, height = cv2.boundingRect(mask.astype(np.uint8))
    return np.dstack([image, mask * np.uint8(255)])[top : top + height, left : left + width].copy()


def cut_by_difference(image: Bytes, street: Bytes, people: Doubles, ignored: Doubles) -> Iterator[Cutout]:
    """Those of a clip's people who stand alone, and clear of the street from head to foot."""
    everyone = np.vstack([people, ignored])
    for left, top, width, height in people:
        touching = (everyone[:, :2] < (left + width, top + height)) & (everyone[:, :2] + everyone[:, 2:] > (left, top))
        if height < LEAST_HEIGHT_PX or height < 1.7 * width or touching.all(axis=1).sum() > 1 or min(left, top) < 1:
            continue
        region = np.s_[round(top) : round(top + height), round(left) : round(left + width)]
        differs = (cv2.absdiff(image[region], street[region]).max(axis=2) > LEAST_DIFFERENCE).astype(np.uint8)
        outlines, _ = cv2.findContours(
            cv2.morphologyEx(differs, cv2.MORPH_CLOSE, np.ones((3, 3))), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_NONE
        )
        if outlines:
            mask = cv2.drawContours(np.zeros_like(differs), [max(outlines, key=len)], 0, 1, cv2.FILLED) > 0
            if mask.any(axis=1).mean() > 0.93 and 0.4 < mask.mean() < 0.75:
                yield cut_by_mask(image[region], mask)

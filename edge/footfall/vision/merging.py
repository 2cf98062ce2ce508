"""Merges the hits on one person into a detection, and keeps their number as evidence (Seitner 4.5).

The thesis merges by its whole feature distance. Corrected boxes agree so closely that overlap is enough.
"""

import numpy as np

from footfall.base.arrays import Doubles
from footfall.kernels.jit import kernel
from footfall.vision.boxes import ASPECT, overlap, shared_area

CONFIDENCE, MERGED = 3, 4  # columns of a detection, after those of its box
SCORE = 3  # the column of a hit

SAME_PERSON = 0.6  # hits that overlap more are averaged
TOO_CLOSE = 0.48  # a weaker detection that overlaps more is dropped; higher separates couples, and doubles people
SCORE_TEMPERATURE = 2.0  # lower lets the best hit decide the box
MERGE_BONUS = 1.0  # confidence for each e-fold of merged hits
# A box that lies mostly within a stronger one is as often that person's torso as someone behind them.
FREELY_COVERED, COVERED_COST = 0.3, 5.0
MOST_DETECTIONS = 200


@kernel
def merge(hits: Doubles) -> Doubles:
    """In the order of their best hits' scores."""
    order = np.argsort(-hits[:, SCORE])
    taken = np.zeros(len(hits), np.bool_)
    detections = np.zeros((min(len(hits), MOST_DETECTIONS), 5))
    count = 0
    for rank, leader in enumerate(order):
        if taken[leader] or count == len(detections):
            continue
        x = y = height = total = merged = 0.0
        for member in order[rank:]:
            if not taken[member] and overlap(hits[leader], hits[member]) > SAME_PERSON:
                weight = np.exp((hits[member, SCORE] - hits[leader, SCORE]) / SCORE_TEMPERATURE)
                x, y, height = (
                    x + weight * hits[member, 0],
                    y + weight * hits[member, 1],
                    height + weight * hits[member, 2],
                )
                total, merged, taken[member] = total + weight, merged + 1, True
        new = detections[count]
        new[0], new[1], new[2] = x / total, y / total, height / total
        new[CONFIDENCE], new[MERGED] = hits[leader, SCORE] + MERGE_BONUS * np.log(merged), merged
        distinct, covered = True, FREELY_COVERED
        for other in range(count):
            distinct &= overlap(new, detections[other]) <= TOO_CLOSE
            covered = max(covered, shared_area(new, detections[other]) / (ASPECT * new[2] ** 2))
        new[CONFIDENCE] -= COVERED_COST * (covered - FREELY_COVERED)
        count += distinct
    return detections[:count]

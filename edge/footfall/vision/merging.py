"""Merges the hits on one person into a detection, whose confidence grows with their number (Seitner 4.5).

This is how a model without a verifier detects. The thesis merges by its whole feature distance, but corrected boxes
agree so closely that overlap is enough.
"""

import numpy as np

from footfall.kernels.jit import kernel
from footfall.vision.boxes import ASPECT, DETECTION, Detections, Hits, overlap, shared_area

SAME_PERSON = 0.6  # hits that overlap more are averaged
TOO_CLOSE = 0.48  # a weaker detection that overlaps more is dropped; higher separates couples, and doubles people
SCORE_TEMPERATURE = 2.0  # lower lets the best hit decide the box
MERGE_BONUS = 1.0  # confidence for each e-fold of merged hits
# A box that lies mostly within a stronger one is often that person's torso. Cover beyond this share costs confidence.
FREELY_COVERED, COVERED_COST = 0.3, 5.0
MOST_DETECTIONS = 200
LEAST_HEIGHT_PX = 32  # without a verifier, smaller hits are mostly wrong
SPREAD = 0.05  # of a merged box, in heights


@kernel
def merge(hits: Hits) -> Detections:
    """The detections are in the order of their best hits' scores."""
    order = np.argsort(-hits["score"])
    taken = hits["height"] < LEAST_HEIGHT_PX
    detections, count = np.zeros(min(len(hits), MOST_DETECTIONS), DETECTION), 0
    for rank, leader in enumerate(order):
        if taken[leader] or count == len(detections):
            continue
        best = hits[leader]
        x = y = height = total = merged = 0.0
        for member in order[rank:]:
            hit = hits[member]
            if not taken[member] and overlap(best, hit) > SAME_PERSON:
                weight = np.exp((hit.score - best.score) / SCORE_TEMPERATURE)
                x, y, height = x + weight * hit.x, y + weight * hit.y, height + weight * hit.height
                total, merged, taken[member] = total + weight, merged + 1, True
        new = detections[count]
        new.x, new.y, new.height, new.spread = x / total, y / total, height / total, SPREAD
        distinct, covered = True, FREELY_COVERED
        for other in range(count):
            distinct &= overlap(new, detections[other]) <= TOO_CLOSE
            covered = max(covered, shared_area(new, detections[other]) / (ASPECT * new.height**2))
        new.confidence = best.score + MERGE_BONUS * np.log(merged) - COVERED_COST * (covered - FREELY_COVERED)
        count += distinct
    return detections[:count]

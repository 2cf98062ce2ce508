"""The boosted cascade with early reject and early accept (Seitner 3.3), and the trees that correct a hit's box.

A weak classifier is a small tree; the thesis's is the tree of depth 1. One long stage whose reject thresholds rise
tree by tree is a soft cascade, and many short ones are the thesis's.
"""

from typing import NamedTuple

import numpy as np

from footfall.arrays import Doubles, Floats, Ints, Words
from footfall.jit import inlined, kernel
from footfall.vision.clipping import Candidates
from footfall.vision.features import NORMALISERS, Features, enter_window, response, scale_features
from footfall.vision.pyramid import box_of

u64 = np.uint64


class Trees(NamedTuple):
    """Complete trees of one depth. Node n leads to 2n + 1, or to 2n + 2 if its feature is above its threshold."""

    feature: Ints  # (trees, nodes)
    threshold: Floats  # (trees, nodes)
    leaves: Floats  # (trees, nodes + 1, outputs)


class Exits(NamedTuple):
    """What happens after each tree."""

    reject: Floats  # a sum below this is no person
    accept: Floats  # a sum of at least this passes the stage
    stage_end: Ints  # the first tree of the next stage, where the sum starts again


class Detector(NamedTuple):
    features: Features
    trees: Trees
    exits: Exits
    corrections: Trees  # outputs: across and down in heights, and the logarithm of the change of height


class Cascade:
    def __init__(self, detector: Detector) -> None:
        self._detector = detector
        self._table = scale_features(detector.features)

    def scores(self, integral: Words, levels: np.ndarray, candidates: Candidates) -> Floats:
        """The last stage's sum in each window, or minus infinity where it is rejected."""
        return _scores(integral, levels, self._table, *self._detector.trees, *self._detector.exits, *candidates)

    def scan(self, integral: Words, levels: np.ndarray, candidates: Candidates) -> Doubles:
        """A row for each window that passes: its corrected box and its score."""
        scores = self.scores(integral, levels, candidates)
        return _hits(integral, levels, self._table, *self._detector.corrections, candidates.windows, scores)


@inlined
def _leaf(
    integral: Words,
    origin: np.uint64,
    divisors: Floats,
    table: np.ndarray,
    scale: np.uint64,
    feature: Ints,
    threshold: Floats,
    tree: np.uint64,
) -> np.uint64:
    node, nodes = u64(0), u64(feature.shape[1])
    passed = u64(0)  # counts in step with the depth, so that the loop's end does not wait for the loads
    while passed < nodes:
        scaled = table[scale, u64(feature[tree, node])]
        above = response(integral, origin, scaled) > threshold[tree, node] * divisors[scaled["normaliser"]]
        node = u64(2) * node + u64(1) + u64(above)
        passed = u64(2) * passed + u64(1)
    return node - nodes


@kernel
def _scores(
    integral: Words,
    levels: np.ndarray,
    table: np.ndarray,
    feature: Ints,
    threshold: Floats,
    leaves: Floats,
    reject: Floats,
    accept: Floats,
    stage_end: Ints,
    windows: Ints,
    slack: Floats,
) -> Floats:
    scores = np.empty(len(windows), np.float32)
    divisors = np.empty(NORMALISERS, np.float32)
    trees = u64(len(feature))
    for i in range(len(windows)):
        level = levels[windows[i, 0]]
        origin = enter_window(integral, level, windows[i, 1], windows[i, 2], divisors)
        scale, tree, total = u64(level["scale"]), u64(0), np.float32(0)
        while tree < trees:
            total += leaves[tree, _leaf(integral, origin, divisors, table, scale, feature, threshold, tree), 0]
            if total + slack[i] < reject[tree]:
                total = np.float32(-np.inf)
                break
            end = u64(stage_end[tree])
            if total >= accept[tree] or tree + u64(1) == end:
                tree = end
                total = total if end == trees else np.float32(0)
            else:
                tree += u64(1)
        scores[i] = total
    return scores


@kernel
def _hits(
    integral: Words,
    levels: np.ndarray,
    table: np.ndarray,
    feature: Ints,
    threshold: Floats,
    leaves: Floats,
    windows: Ints,
    scores: Floats,
) -> Doubles:
    passed = np.flatnonzero(scores > -np.inf)
    hits = np.empty((len(passed), 4))
    divisors = np.empty(NORMALISERS, np.float32)
    for hit, i in enumerate(passed):
        level = levels[windows[i, 0]]
        origin = enter_window(integral, level, windows[i, 1], windows[i, 2], divisors)
        across = down = growth = np.float32(0)
        for tree in range(len(feature)):
            leaf = _leaf(integral, origin, divisors, table, u64(level["scale"]), feature, threshold, u64(tree))
            across += leaves[tree, leaf, 0]
            down += leaves[tree, leaf, 1]
            growth += leaves[tree, leaf, 2]
        x, y, height = box_of(level, windows[i, 1], windows[i, 2])
        hits[hit, 0], hits[hit, 1], hits[hit, 2] = x + across * height, y + down * height, height * np.exp(growth)
        hits[hit, 3] = scores[i]
    return hits

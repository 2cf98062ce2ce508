"""The boosted cascade with early reject and early accept (Seitner 3.3), and the trees that correct a hit's box.

A weak classifier is a small tree, which in the thesis has depth 1. The same kernel runs a soft cascade, which is one
long stage whose reject thresholds rise tree by tree, and the thesis's cascade of many short stages.
"""

from typing import NamedTuple

import numpy as np

from footfall.base.arrays import Floats, Ints, Words
from footfall.kernels.jit import kernel
from footfall.vision.boxes import HIT, Hits
from footfall.vision.clipping import Candidates
from footfall.vision.features import Features, enter_windows, response, scale_features
from footfall.vision.pyramid import box_of

BATCH = 256  # windows that go through the trees together; more would not stay in a small cache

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
        return _scores(integral, levels, self._table, self._detector.trees, self._detector.exits, candidates)

    def scan(self, integral: Words, levels: np.ndarray, candidates: Candidates) -> Hits:
        if not len(candidates.windows):
            return np.empty(0, HIT)
        scores = self.scores(integral, levels, candidates)
        passed = (scores > -np.inf).nonzero()[0]
        windows = candidates.windows.take(passed, axis=0)
        return _hits(integral, levels, self._table, self._detector.corrections, windows, scores[passed])


@kernel
def _descend(
    integral: Words, table: np.ndarray, feature: Ints, threshold: Floats, tree: int, visits: np.ndarray, count: int
) -> None:
    """Take the first `count` visits to their leaves of one tree.

    All visits go down one level before any goes down the next. Within one visit each step must wait for the last, so
    this order keeps the processor busy. It also keeps the tree's few features in the cache.
    """
    nodes, above_level = feature.shape[1], 0
    while above_level < nodes:
        for i in range(count):
            visit = visits[i]
            node = u64(visit.node) if above_level else u64(0)
            scaled = table[visit.scale, np.uint32(feature[u64(tree), node])]
            bar = threshold[u64(tree), node] * visit.divisors[scaled.normaliser]
            visit.node = u64(2) * node + u64(1) + u64(response(integral, u64(visit.origin), scaled) > bar)
        above_level = 2 * above_level + 1


@kernel
def _scores(
    integral: Words, levels: np.ndarray, table: np.ndarray, trees: Trees, exits: Exits, candidates: Candidates
) -> Floats:
    feature, threshold, leaves = trees
    reject, accept, stage_end = exits
    windows, slack = candidates
    scores = np.full(len(windows), -np.inf, np.float32)
    nodes = u64(feature.shape[1])
    for first in range(0, len(windows), BATCH):
        visits = enter_windows(integral, levels, windows[first : first + BATCH])
        accepted = np.empty_like(visits)
        undecided, passed = len(visits), 0
        for tree in range(len(feature)):
            _descend(integral, table, feature, threshold, tree, visits, undecided)
            least, enough, count, undecided = reject[tree], accept[tree], undecided, 0
            last_of_stage = tree + 1 == stage_end[tree]
            for i in range(count):
                visit = visits[i]
                total = visit.total + leaves[tree, u64(visit.node) - nodes, 0]
                alive = total + slack[u64(first) + u64(visit.window)] >= least
                visit.total = total
                if (total >= enough or last_of_stage) and alive:
                    accepted[passed] = visit
                    passed += 1
                else:
                    visits[u64(undecided)] = visit
                    undecided += alive
            if tree + 1 == len(feature):
                for i in range(passed):
                    scores[first + accepted[i].window] = accepted[i].total
            elif last_of_stage:
                for i in range(passed):
                    visits[i] = accepted[i]
                    visits[i].total = 0
                undecided, passed = passed, 0
            if not undecided + passed:
                break
    return scores


@kernel
def _hits(
    integral: Words, levels: np.ndarray, table: np.ndarray, corrections: Trees, windows: Ints, scores: Floats
) -> Hits:
    feature, threshold, leaves = corrections
    hits, sums = np.empty(len(windows), HIT), np.zeros((len(windows), 3))
    visits = enter_windows(integral, levels, windows)
    for tree in range(len(feature)):
        _descend(integral, table, feature, threshold, tree, visits, len(visits))
        for i in range(len(visits)):
            for output in range(3):
                sums[i, output] += leaves[tree, u64(visits[i].node) - u64(feature.shape[1]), output]
    for i in range(len(visits)):
        hit, across, down, growth = hits[i], sums[i, 0], sums[i, 1], sums[i, 2]
        x, y, height = box_of(levels[windows[i, 0]], windows[i, 1], windows[i, 2])
        hit.x, hit.y, hit.height, hit.score = x + across * height, y + down * height, height * np.exp(growth), scores[i]
    return hits

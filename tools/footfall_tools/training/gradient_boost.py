"""Grows gradient-boosted trees on quantised features, to classify windows and to correct their boxes."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from footfall.base.arrays import Bytes, Doubles, Floats, Ints
from footfall.kernels.jit import kernel

FEATURE_SHARE = 0.25  # that one tree may choose from; higher is slower, and fits the training set more tightly
FIRST_TREES = 12  # of a round; these see every feature, since most windows are scored by them
SAMPLES_PER_TREE = 40_000  # the larger a sample's error, the likelier it is to be drawn
LEAF_DAMPING = 5.0  # added to each leaf's weight, which holds back leaves with few samples
LARGEST_STEP = 2.5
PARTS = 2  # the features are searched in this many parts at once


class CodedTrees(NamedTuple):
    """Like the device's trees, with thresholds in the quantiser's codes."""

    feature: Ints
    code: Ints
    leaves: Floats


class Grower(NamedTuple):
    codes: Bytes  # (features, samples)
    depth: int
    learning_rate: float
    random: Generator
    threads: ThreadPoolExecutor
    advance: Callable[[], None]

    def classifier(self, is_person: np.ndarray, trees: int, earlier: CodedTrees | None) -> CodedTrees:
        """Add trees to the earlier ones, by Newton steps on the logistic loss."""

        def slopes(total: Doubles) -> tuple[Doubles, Doubles]:
            chance = 1 / (1 + np.exp(-total))
            return is_person[:, None] - chance, (chance * (1 - chance))[:, 0]

        total = np.zeros((len(is_person), 1))
        if earlier is None:
            return self._boost(slopes, trees, total)
        for feature, code, leaves in zip(*earlier, strict=True):
            total += leaves[leaves_reached(self.codes, feature, code)]
        # New negatives shift the balance of the classes, which a constant corrects more cheaply than trees.
        shift = 0.0
        for _ in range(8):
            pull, weight = slopes(total + shift)
            shift += np.clip(pull.sum() / weight.sum(), -1, 1)
        added = self._boost(slopes, trees, total + shift)
        added.leaves[0] += shift
        return CodedTrees._make(map(np.concatenate, zip(earlier, added, strict=True)))

    def corrector(self, targets: Doubles, trees: int) -> CodedTrees:
        """Huber's loss, since a window between two people has two right answers."""
        return self._boost(
            lambda total: (np.clip(targets - total, -0.12, 0.12), np.ones(len(total))), trees, np.zeros_like(targets)
        )

    def _boost(self, slopes: Callable[[Doubles], tuple[Doubles, Doubles]], trees: int, total: Doubles) -> CodedTrees:
        features, samples = self.codes.shape
        nodes, outputs = 2**self.depth - 1, total.shape[1]
        grown = CodedTrees(
            np.zeros((trees, nodes), np.int32),
            np.zeros((trees, nodes), np.int32),
            np.zeros((trees, nodes + 1, outputs), np.float32),
        )
        for tree, (feature, code, leaves) in enumerate(zip(*grown, strict=True)):
            pull, weight = slopes(total)
            size = np.abs(pull).sum(axis=1) + 1e-9
            odds = np.minimum(size * SAMPLES_PER_TREE / size.sum(), 1)
            drawn = np.flatnonzero(self.random.random(samples) < odds)
            tallies = (np.column_stack([weight[drawn], pull[drawn]]) / odds[drawn, None]).astype(np.float32)
            offered = self.random.permutation(features)[
                : features if tree < FIRST_TREES else max(PARTS, round(FEATURE_SHARE * features))
            ]
            self._split(offered, drawn, tallies, feature, code)
            leaf = leaves_reached(self.codes, feature, code)
            for output in range(outputs):
                step = np.bincount(leaf, pull[:, output], nodes + 1) / (
                    np.bincount(leaf, weight, nodes + 1) + LEAF_DAMPING
                )
                leaves[:, output] = self.learning_rate * np.clip(step, -LARGEST_STEP, LARGEST_STEP)
            total += leaves[leaf]
            self.advance()
        return grown

    def _split(self, offered: np.ndarray, drawn: np.ndarray, tallies: Floats, feature: Ints, code: Ints) -> None:
        branch = np.zeros(len(drawn), np.uint8)
        for level in range(self.depth):
            width = 2**level
            searches = [
                self.threads.submit(_best_splits, self.codes, part, drawn, branch, width, tallies)
                for part in np.array_split(offered, PARTS)
            ]
            found = np.stack([search.result() for search in searches])
            best = found[found[..., 0].argmax(axis=0), np.arange(width)]
            nodes = slice(width - 1, 2 * width - 1)
            feature[nodes], code[nodes] = best[:, 1], best[:, 2]
            branch = 2 * branch + (self.codes[feature[nodes][branch], drawn] > code[nodes][branch])


@kernel
def _best_splits(
    codes: Bytes, offered: np.ndarray, drawn: np.ndarray, branch: Bytes, width: int, tallies: Floats
) -> Doubles:
    """The gain, feature and code of each branch's best split. `tallies` holds each sample's weight, then its pulls."""
    columns = tallies.shape[1]
    best = np.zeros((width, 3))
    bins = np.empty((width, 64, columns), np.float32)
    whole, below = np.empty(columns), np.empty(columns)
    for feature in offered:
        bins[:] = 0
        row = codes[feature]
        for i in range(len(drawn)):
            node, code = branch[i], row[np.uintp(drawn[i])] >> 2
            bins[node, code, 0] += tallies[i, 0]
            bins[node, code, 1] += tallies[i, 1]
            if columns > 2:
                for column in range(2, columns):
                    bins[node, code, column] += tallies[i, column]
        for node in range(width):
            whole[:], below[:] = 0, 0
            for code in range(64):
                for column in range(columns):
                    whole[column] += bins[node, code, column]
            for code in range(63):
                below[0] += bins[node, code, 0]
                gain = 0.0
                for column in range(1, columns):
                    below[column] += bins[node, code, column]
                    gain += below[column] ** 2 / (below[0] + LEAF_DAMPING)
                    gain += (whole[column] - below[column]) ** 2 / (whole[0] - below[0] + LEAF_DAMPING)
                if gain > best[node, 0]:
                    best[node, 0], best[node, 1], best[node, 2] = gain, feature, 4 * code + 3
    return best


@kernel
def leaves_reached(codes: Bytes, feature: Ints, code: Ints) -> np.ndarray:
    leaf = np.empty(codes.shape[1], np.intp)
    for sample in range(len(leaf)):
        node = 0
        while node < len(feature):
            node = 2 * node + 1 + (codes[feature[node], sample] > code[node])
        leaf[sample] = node - len(feature)
    return leaf

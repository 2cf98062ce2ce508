"""Sets a soft cascade's reject thresholds from people that it was not trained on."""

import numpy as np

from footfall.base.arrays import Bytes, Floats
from footfall.model.structure import LARGEST_NUMBER
from footfall.vision.cascade import Exits
from footfall_tools.training.gradient_boost import CodedTrees, leaves_reached
from footfall_tools.training.recipe import GradientBoost

CLEAR_MARGIN = 1.3  # early exits protect the windows that pass by this; a person has several, and needs only the best
UNFINISHED_LOSS = 0.04  # the share of people that the whole sum may reject while the cascade is still growing
EARLY_LOSS = 0.35  # the exponent of the schedule of losses; lower rejects more in the first trees, which is faster


def running_sums(trees: CodedTrees, codes: Bytes) -> Floats:
    """Each sample's sum after each tree."""
    votes = [leaves[leaves_reached(codes, feature, code), 0] for feature, code, leaves in zip(*trees, strict=True)]
    return np.cumsum(votes, axis=0, dtype=np.float32)


def calibrate(sums: Floats, settings: GradientBoost, final: bool) -> Exits:
    """Raise each threshold as far as a schedule of losses allows, among samples whose whole sum passes.

    A cascade that is still to grow lets nearly every person through, for the later trees to judge.
    """
    length, kept_share = len(sums), settings.kept_share
    least = settings.least_score if final else min(np.quantile(sums[-1], UNFINISHED_LOSS), settings.least_score)
    alive = np.flatnonzero(sums[-1] >= least + CLEAR_MARGIN * final)
    passing, reject = len(alive), np.full(length, least, np.float32)
    for tree in range(length - 1 if passing else 0):
        may_lose = int(passing * (1 - kept_share) * ((tree + 1) / length) ** EARLY_LOSS) - (passing - len(alive))
        reject[tree] = np.partition(sums[tree, alive], may_lose)[may_lose] - 1e-4
        alive = alive[sums[tree, alive] >= reject[tree]]
    return Exits(reject, np.full(length, LARGEST_NUMBER, np.float32), np.full(length, length, np.int32))

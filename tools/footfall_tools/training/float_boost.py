"""One stage of the thesis's cascade, by asymmetric FloatBoost (Seitner 3.3.4, Algorithm 2), and its exits (3.3.5).

It departs from the thesis in three ways. A weak classifier has a polarity, which 3.12 omits. Its threshold is the
one of least error, not the middle of the two means. And the stage's threshold is lowered from one half until the
detection rate is met, as Viola and Jones do, so the error that backtracking lowers is the false positive rate there.
"""

from typing import NamedTuple

import numpy as np

from footfall.base.arrays import Bools, Bytes, Doubles
from footfall.kernels.jit import kernel
from footfall.vision.cascade import Exits
from footfall_tools.training.gradient_boost import CodedTrees
from footfall_tools.training.recipe import StagedCascade

POSITIVE_COST = 2 / 3  # omega_P of 3.18
VOTE_UNIT = 2.0**-12  # votes are multiples of this, so that their sums are exact in any order


class Stump(NamedTuple):
    feature: int
    code: int
    person_above: bool
    vote: float


class Stage(NamedTuple):
    stumps: list[Stump]  # the largest vote first (3.24)
    threshold: float
    detection_rate: float
    false_positive_rate: float


def train_stage(codes: Bytes, is_person: Bools, settings: StagedCascade) -> Stage:
    stumps: list[Stump] = []
    votes: list[Doubles] = []
    total = np.zeros(len(is_person))
    least_error: dict[int, float] = {}  # by number of stumps; a removal must beat it, or the search could cycle

    def judged(sums: Doubles) -> tuple[float, float]:
        missable = int((1 - settings.detection_rate) * is_person.sum())
        threshold = np.partition(sums[is_person], missable)[missable]
        return float((sums[~is_person] >= threshold).mean()), float(threshold)

    while len(stumps) < settings.most_classifiers and judged(total)[0] > settings.false_positive_rate:
        weights = np.exp(np.where(is_person, total[is_person].min() - total, total - total[~is_person].max()))
        weights[is_person] *= POSITIVE_COST / weights[is_person].sum()
        weights[~is_person] *= (1 - POSITIVE_COST) / weights[~is_person].sum()
        feature, code, person_above = _best_stump(codes, np.where(is_person, weights, -weights))
        says_person = (codes[feature] > code) == person_above
        hit, false = (
            np.clip(weights[kind & says_person].sum() / weights[kind].sum(), 1e-4, 1 - 1e-4)
            for kind in (is_person, ~is_person)
        )
        vote = max(round(np.log(hit * (1 - false) / (false * (1 - hit))) / 2 / VOTE_UNIT), 1) * VOTE_UNIT
        stumps.append(Stump(feature, code, person_above, vote))
        votes.append(vote * says_person)
        total += votes[-1]
        least_error[len(stumps)] = min(least_error.get(len(stumps), 1.0), judged(total)[0])
        while settings.backtrack and len(stumps) > 2:
            error, worst = min((judged(total - vote)[0], index) for index, vote in enumerate(votes[:-1]))
            if error >= min(least_error[len(stumps) - 1], judged(total)[0]):
                break
            del stumps[worst]
            total -= votes.pop(worst)
            least_error[len(stumps)] = error
    false_positive_rate, threshold = judged(total)
    return Stage(
        sorted(stumps, key=lambda stump: -stump.vote),
        threshold,
        float((total[is_person] >= threshold).mean()),
        false_positive_rate,
    )


@kernel
def _best_stump(codes: Bytes, signed_weights: Doubles) -> tuple[int, int, bool]:
    """Seeks the split whose sides differ most in their balance of the classes.

    The plain asymmetric error is least for a stump that calls everything a person, once stumps are weak.
    """
    best, greatest = (0, 0, True), -1.0
    positive, negative = np.empty(256), np.empty(256)
    for feature in range(len(codes)):
        positive[:], negative[:] = 0, 0
        for sample in range(len(signed_weights)):
            if signed_weights[sample] > 0:
                positive[codes[feature, sample]] += signed_weights[sample]
            else:
                negative[codes[feature, sample]] -= signed_weights[sample]
        people = others = 0.0
        for code in range(255):
            people += positive[code]
            others += negative[code]
            below = (people - others) ** 2 / (people + others + 1e-9)
            above = (2 * POSITIVE_COST - 1 - people + others) ** 2 / (1 - people - others + 1e-9)
            if below + above > greatest:
                best, greatest = (feature, code, people / POSITIVE_COST < others / (1 - POSITIVE_COST)), below + above
    return best


def join_stages(stages: list[Stage], passing_score: float) -> tuple[CodedTrees, Exits]:
    """Reject once the remaining votes cannot reach the threshold (3.22), and accept once they are not needed (3.19).

    Each stage's first stump carries an offset that puts the stage's threshold at `passing_score`.
    """
    stumps = [stump for stage in stages for stump in stage.stumps]
    leaves = np.array([(0, s.vote) if s.person_above else (s.vote, 0) for s in stumps], np.float32)
    reject: list[float] = []
    stage_end: list[int] = []
    for stage in stages:
        leaves[len(reject)] += passing_score - stage.threshold
        votes = np.array([stump.vote for stump in stage.stumps])
        reject.extend(passing_score - (votes.sum() - votes.cumsum()))
        stage_end.extend([len(reject)] * len(votes))
    feature, code = (np.array([[getattr(s, field)] for s in stumps], np.int32) for field in ("feature", "code"))
    exits = Exits(
        np.array(reject, np.float32), np.full(len(stumps), passing_score, np.float32), np.array(stage_end, np.int32)
    )
    return CodedTrees(feature, code, leaves[..., None]), exits

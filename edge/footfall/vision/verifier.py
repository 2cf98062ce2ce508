"""The cascade's last stage: a small network decides on each proposal, and gives its box and where the person stands.

It takes the place of Sternig et al.'s local verification. Proposals are the boxes in which tracks are expected, and
then the cascade's best hits that nothing yet explains, up to a budget for the frame.
"""

import math
from typing import NamedTuple

import numpy as np

from footfall.base.arrays import Bytes, Floats, Record
from footfall.kernels.jit import inlined, kernel
from footfall.vision.boxes import (
    BOX,
    DETECTION,
    EVEN_CONFIDENCE,
    Boxes,
    Detections,
    Hits,
    breadth,
    broad_overlap,
    overlap,
    plain_boxes,
    set_box,
)
from footfall.vision.network import PATCH_SHAPE, Network, Plan, plan_network, run_network
from footfall.vision.network_input import cut_input
from footfall.vision.planes import Octaves

# The network's outputs. The score, the rider and the motor are log-odds, and the growth and the spread are logarithms.
SCORE, ACROSS, DOWN, GROWTH, SHIFT_X, SHIFT_Y, RIDER, SPREAD, MOTOR = range(9)
MOTOR_PRIOR = -3.0  # is added to that output, so that a network which never learned it sees no motors
OFFSET_UNIT, SPREAD_UNIT = 0.25, 0.05  # in heights
LARGEST_OUTPUT = 20.0  # keeps a box finite, whatever a model holds
PAIR_FEATURES = 9

MOST_PROPOSALS = 80  # a frame's budget; more finds people sooner in a crowd, and lengthens the slowest frames
MOST_EXPECTED = 60  # of those; past this, tracks take turns
SAME_PROPOSAL = 0.5  # a hit that overlaps a tried box or a found person by more is passed over; lower is faster
RETRY_S = 0.25  # for how long a tried hit is remembered; longer is faster, and finds a missed person later
LEAST_ODDS = -2.5  # as a logarithm; lower gives the tracker more doubtful boxes to sort

TRIED = np.dtype([*BOX.descr, ("time_s", np.float64)])


class VerifierModel(NamedTuple):
    network: Network
    same_person: Floats  # weights of `pair_features`, for the log-odds that two detections are of one person


class Picture(NamedTuple):
    luma: Bytes
    octaves: Octaves
    time_s: float


class Verifier:
    def __init__(self, model: VerifierModel) -> None:
        self.model, self._plan = model, plan_network(model.network)
        self._tried = np.zeros(4 * MOST_PROPOSALS, TRIED)
        self._tried["time_s"] = -np.inf
        self._turn = 0

    def detect(self, picture: Picture, expected: Boxes, hits: Hits) -> Detections:
        return distinct(self.verify(picture, expected, hits), self.model.same_person)

    def judge(self, picture: Picture, boxes: Boxes) -> Detections:
        """A detection for each box, however unlikely."""
        found = np.zeros(len(boxes), DETECTION)
        for (x, y, height), detection in zip(plain_boxes(boxes).tolist(), found, strict=True):
            _judge(self._plan, picture, x, y, height, detection)
        return found

    def verify(self, picture: Picture, expected: Boxes, hits: Hits) -> Detections:
        """A detection for each proposal that may be a person. Several may be the same one."""
        if not len(expected) + len(hits):
            return np.empty(0, DETECTION)
        if len(expected) > MOST_EXPECTED:
            self._turn += MOST_EXPECTED
            expected = np.roll(expected, -self._turn)[:MOST_EXPECTED]
        return _verify(self._plan, picture, expected, hits, self._tried)


@kernel
def _judge(plan: Plan, picture: Picture, x: float, y: float, height: float, found: Record) -> bool:
    """Fill in `found` from the patch at a box. Returns whether it may be a person in the picture."""
    patch = np.empty(PATCH_SHAPE, np.uint8)
    cut_input(picture.luma, picture.octaves, x, y, height, patch)
    outputs = run_network(plan, patch)
    for i in range(MOTOR + 1):
        outputs[i] = min(outputs[i], LARGEST_OUTPUT) if outputs[i] > -LARGEST_OUTPUT else -LARGEST_OUTPUT
    found.height = height * math.exp(OFFSET_UNIT * outputs[GROWTH])
    found.x = x + OFFSET_UNIT * height * outputs[ACROSS]
    found.y = y + OFFSET_UNIT * height * outputs[DOWN] + (found.height - height) / 2
    found.shift_x, found.shift_y = OFFSET_UNIT * outputs[SHIFT_X], OFFSET_UNIT * outputs[SHIFT_Y]
    found.confidence, found.spread = EVEN_CONFIDENCE + outputs[SCORE], SPREAD_UNIT * math.exp(outputs[SPREAD])
    found.rider, found.motor = 1 / (1 + math.exp(-outputs[RIDER])), 1 / (1 + math.exp(-MOTOR_PRIOR - outputs[MOTOR]))
    return outputs[SCORE] > LEAST_ODDS and 0 < found.height < 4 * len(picture.luma)


@inlined
def _overlaps_any(box: Record, others: Boxes, count: int) -> bool:
    near = False
    for i in range(count):
        near = near or (abs(box.x - others[i].x) < box.height / 4 and overlap(box, others[i]) > SAME_PROPOSAL)
    return near


@kernel
def _verify(plan: Plan, picture: Picture, expected: Boxes, hits: Hits, tried: Boxes) -> Detections:
    found, count = np.zeros(MOST_PROPOSALS, DETECTION), 0
    explained, explanations = np.empty(len(tried) + 2 * MOST_PROPOSALS, BOX), 0
    for box in tried:
        if abs(picture.time_s - box.time_s) < RETRY_S:
            set_box(explained[explanations], box)
            explanations += 1
    order, rank = np.argsort(-hits["score"]), 0
    for number in range(MOST_PROPOSALS):
        proposal = explained[explanations]
        if number < len(expected):
            set_box(proposal, expected[number])
        else:
            while rank < len(hits) and _overlaps_any(hits[order[rank]], explained, explanations):
                rank += 1
            if rank == len(hits):
                break
            set_box(proposal, hits[order[rank]])
            oldest = tried[tried["time_s"].argmin()]
            set_box(oldest, proposal)
            oldest.time_s, explanations, rank = picture.time_s, explanations + 1, rank + 1
        if _judge(plan, picture, proposal.x, proposal.y, proposal.height, found[count]):
            if found[count].confidence > EVEN_CONFIDENCE:
                set_box(explained[explanations], found[count])
                explanations += 1
            count += 1
    return found[:count]


@kernel
def touching(first: Record, second: Record) -> bool:
    return broad_overlap(first, second, breadth(min(first.shift_y, second.shift_y))) > 0


@kernel
def pair_features(first: Record, second: Record) -> tuple[float, ...]:
    height, spread = math.sqrt(first.height * second.height), math.hypot(first.spread, second.spread)
    broad = breadth((first.shift_y + second.shift_y) / 2)
    across = abs(first.x - second.x) / (height * broad)
    down = abs(first.y - first.height / 2 - second.y + second.height / 2) / height
    growth = abs(math.log(first.height / second.height))
    apart, shared = math.hypot(across, down / 2) / spread, broad_overlap(first, second, broad)
    return 1.0, across, down, growth, apart, math.log(spread), shared, broad, broad * growth


@kernel
def distinct(found: Detections, same_person: Floats) -> Detections:
    """Lower each detection's odds by the chance that a better one is the same person, and drop the weakest."""
    chances = 1 / (1 + np.exp(EVEN_CONFIDENCE - found["confidence"]))
    kept, count = np.empty_like(found), 0
    for index in np.argsort(found["spread"] / chances**2):
        detection, chance = found[index], chances[index]
        for better in kept[:count]:
            if touching(detection, better):
                odds = 0.0
                for feature, value in enumerate(pair_features(detection, better)):
                    odds += same_person[feature] * value
                chance /= 1 + math.exp(min(odds, LARGEST_OUTPUT))
        odds = math.log(chance / (1 - chance))
        if odds > LEAST_ODDS:
            kept[count] = detection
            kept[count].confidence = EVEN_CONFIDENCE + odds
            count += 1
    return kept[:count]

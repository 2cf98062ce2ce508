"""The spots at which someone stays, and the fixtures: those at which something has stayed too long to be a person.

Time is kept for the spot and not for the track, since a poster's track may be lost, or swapped with a passer-by's.
"""

import numpy as np

from footfall.base.arrays import Bools, Bytes, Doubles
from footfall.vision.boxes import BOX, Boxes, Detections, overlaps, plain_boxes
from footfall.vision.movement import moving_shares

LONGEST_STAY_S = 27 * 60.0  # longer keeps people who wait longer, and a poster too
SAME_SPOT = 0.4  # the overlap of two boxes
EMPTY_SHARE = 0.1  # a spot with less foreground and nobody waiting has been left
GRACE_S = 3.0  # for how long a spot is kept out of the street with nobody tracked in it
FOUND_WORTH = 1.0  # in confidence, for a detection of someone whom the search of a still picture found
PROOF_PERIOD_S, LONGEST_UNPROVED_S = 6.0, 11.0  # longer keeps people who are often hidden, and signs
LONGEST_UNTRACKED_S = 30.0  # after which a spot has been left, even if a passing crowd covers it
MOST_SPOTS, MOST_FIXTURES = 128, 64

SPOT = np.dtype(
    [
        *BOX.descr,
        ("stayed_s", np.float64),
        ("untracked_s", np.float64),
        ("found", np.bool_),  # whether a still picture showed a person in it
        ("proved_s", np.float64),  # how long it had stayed when one last did
    ],
    align=True,
)


class Spots:
    def __init__(self) -> None:
        self.fixtures = np.empty(0, BOX)  # the newest is last
        self.held = np.empty(0, BOX)  # where people who were found in the street must not be learned again
        self._spots = np.empty(0, SPOT)

    def unexplained(self, people: Boxes) -> Boxes:
        """Those who are neither fixtures nor already found."""
        return people[~self.at_fixtures(people) & ~at_any(people, self._spots[self._spots["found"]])]

    def add_found(self, people: Boxes) -> None:
        """Take people who were found in a still picture."""
        self._spots["found"] |= at_any(self._spots, people)
        self._add(people[~at_any(people, self._spots)], found=True)
        self.prove(people)

    def unproved(self) -> Boxes:
        """The found people who need another look: now and then, and at once if they have no track."""
        spots = self._spots
        due = (spots["stayed_s"] - spots["proved_s"] >= PROOF_PERIOD_S) | (spots["untracked_s"] > 0)
        return plain_boxes(spots[spots["found"] & due])

    def prove(self, people: Boxes) -> None:
        """Take those who were seen again. Where nobody is for long, the person has gone, and perhaps left a sign."""
        spots = self._spots
        passed = at_any(spots, people)
        spots["proved_s"][passed], spots["untracked_s"][passed] = spots["stayed_s"][passed], 0
        spots["found"] &= spots["stayed_s"] - spots["proved_s"] < LONGEST_UNPROVED_S
        self._hold()

    def at_fixtures(self, boxes: Boxes) -> Bools:
        return at_any(boxes, self.fixtures) if len(self.fixtures) else np.zeros(len(boxes), bool)

    def with_held(self, expected: Boxes) -> Boxes:
        """The boxes to verify. Someone who was found in a still picture may have no foreground to propose them."""
        return np.concatenate([expected, self.held[~at_any(self.held, expected)]]) if len(self.held) else expected

    def support(self, detections: Detections) -> None:
        """Someone who stands in the street's picture, even painted over, looks less like a person than a walker."""
        if len(self.held):
            detections["confidence"] += FOUND_WORTH * at_any(detections, self.held)

    def street_trust(self, boxes: Boxes, usual: float) -> Doubles:
        """The trust in the street's picture at each box: none where a person was found, and full at a fixture."""
        trust = np.full(len(boxes), usual)
        for others, own in ((self.held, 0.0), (self.fixtures, 1.0)):
            if len(others):
                trust[at_any(boxes, others)] = own
        return trust

    def advance(self, elapsed_s: float, waiting: Boxes, foreground: Bytes) -> Boxes:
        """Returns the new fixtures."""
        spots, elapsed_s = self._spots, min(elapsed_s, GRACE_S)  # any more is a gap in the footage
        if not len(spots) + len(waiting):
            return waiting
        spots["stayed_s"] += elapsed_s
        spots["untracked_s"] = np.where(at_any(spots, waiting), 0, spots["untracked_s"] + elapsed_s)
        left = (spots["untracked_s"] > GRACE_S * spots["found"]) & (
            moving_shares(plain_boxes(spots), foreground) < EMPTY_SHARE
        )
        left |= spots["untracked_s"] > LONGEST_UNTRACKED_S
        expired = spots["stayed_s"] >= LONGEST_STAY_S
        fixtures, self._spots = plain_boxes(spots[expired]), spots[~left & ~expired]
        if len(fixtures):
            others = self.fixtures[~at_any(self.fixtures, fixtures)]
            self.fixtures = np.concatenate([others, fixtures])[-MOST_FIXTURES:]
        self._add(waiting[~at_any(waiting, spots)], found=False)
        self._hold()
        return fixtures

    def _add(self, boxes: Boxes, *, found: bool) -> None:
        new = np.zeros(len(boxes), SPOT)
        new[["x", "y", "height"]], new["found"] = boxes, found
        self._spots = np.concatenate([self._spots, new])[:MOST_SPOTS]

    def _hold(self) -> None:
        """`held` is read in every frame, and changes seldom."""
        spots = self._spots
        self.held = plain_boxes(spots[spots["found"] & (spots["untracked_s"] < GRACE_S)])


def at_any(boxes: Boxes, others: Boxes) -> Bools:
    return np.asarray((overlaps(boxes, others) > SAME_SPOT).any(axis=1))

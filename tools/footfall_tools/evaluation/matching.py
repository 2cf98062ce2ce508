"""Matches boxes to the labels, frame by frame, by MOTChallenge's rules."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import NamedTuple

import motmetrics
import numpy as np

from footfall.base.arrays import Bools, Doubles
from footfall.tracking.assignment import assign
from footfall.vision.boxes import from_rectangles, overlaps
from footfall_tools.clips import CLASS, CONFIDENCE, FRAME, IDENTITY, RECTANGLE, Clip

LEAST_OVERLAP = 0.5  # after both boxes are given the same shape, since data sets disagree on a stride's width
# MOTChallenge's vehicles and occluders. A box on one of these is a mistake; on any other ignored region, it is excused.
THINGS = (3, 4, 5, 6, 9, 10, 11)


class Pairing(NamedTuple):
    people: Doubles  # the frame's labelled pedestrians
    found: Doubles  # the frame's boxes, less those on ignored regions
    overlap: Doubles


class TrackScores(NamedTuple):
    people: int  # labelled boxes
    misses: int
    false_positives: int
    mota: float | None  # in percent; None if the labels have no identities
    idf1: float | None


def pair_up(clip: Clip, found: Doubles, frames: Iterable[int]) -> Iterator[Pairing]:
    """`found` has the leading columns of gt.txt, at least up to the height."""
    labels, boxes = _by_frame(clip.rows), _by_frame(found)
    pedestrians = clip.pedestrians
    for frame in frames:
        here = [row for row in labels[frame] if clip.rows[row, CLASS] not in THINGS]
        truth, ours, wanted = clip.rows[here], found[boxes[frame]], pedestrians[here]
        shared = overlaps(from_rectangles(truth[:, RECTANGLE]), from_rectangles(ours[:, RECTANGLE]))
        matches = assign(1 - shared, 1 - LEAST_OVERLAP)
        kept = ~np.isin(np.arange(len(ours)), matches[~wanted])
        yield Pairing(truth[wanted], ours[kept], shared[wanted][:, kept])


def score_tracks(pairings: Iterable[Pairing], identified: bool) -> TrackScores:
    accumulator = motmetrics.MOTAccumulator(auto_id=True)
    for people, found, shared in pairings:
        identities = people[:, IDENTITY] if identified else np.arange(len(people))
        accumulator.update(identities, found[:, IDENTITY], np.where(shared >= LEAST_OVERLAP, 1 - shared, np.nan))
    names = ["num_objects", "num_misses", "num_false_positives", *(["mota", "idf1"] if identified else [])]
    values = list(
        map(motmetrics.metrics.create().compute(accumulator, metrics=names, return_dataframe=False).get, names)
    )
    mota, idf1 = (100 * float(value) for value in values[3:]) if identified else (None, None)
    return TrackScores(int(values[0]), int(values[1]), int(values[2]), mota, idf1)


def judge_detections(pairings: Iterable[Pairing]) -> tuple[Doubles, Bools]:
    """Each detection's confidence, and whether it is the best one on a person."""
    confidences, correct = [], []
    for _, found, shared in pairings:
        free = np.ones(len(shared), bool)
        for index in np.argsort(-found[:, CONFIDENCE]):
            candidates = shared[:, index] * free
            confidences.append(found[index, CONFIDENCE])
            correct.append(candidates.max(initial=0) >= LEAST_OVERLAP)
            if correct[-1]:
                free[candidates.argmax()] = False
    return np.array(confidences), np.array(correct, bool)


def _by_frame(rows: Doubles) -> dict[int, list[int]]:
    indices = defaultdict(list)
    for index, frame in enumerate(rows[:, FRAME].astype(int).tolist()):
        indices[frame].append(index)
    return indices

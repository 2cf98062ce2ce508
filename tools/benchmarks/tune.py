"""Searches for the tracker's constants on rendered clips, and prints those that it would change.

Each clip is detected once, with the constants in force. The search then replays only the tracker, so after a large
change it is worth running again. Its score is the mean of crossing F1, 100 less the count error, IDF1 and
the F1 of the boxes, on which a zone's occupancy rests.
"""

import argparse
from multiprocessing import get_context
from pathlib import Path
from typing import NamedTuple

import numpy as np

from footfall.base.frame import Frame, Size
from footfall.counting.counters import ClassOutcome, Counters
from footfall.counting.crossings import Crossing
from footfall.model.bundle import load_model
from footfall.model.structure import Model
from footfall.pipeline import Pipeline
from footfall.recording.count import count_video
from footfall.site import load_site
from footfall.site.geometry import Line
from footfall.tracking.assignment import assign
from footfall.tracking.tracker import Tracker
from footfall.tracking.tuning import Tuning
from footfall.vision.boxes import boxes_at, from_rectangles, overlaps
from footfall_tools.clips import FRAME, IDENTITY, RECTANGLE, Clip, find_clips
from footfall_tools.evaluation.crossing_list import FILE_NAME, read_crossing_list
from footfall_tools.evaluation.crossings import count_error, crossing_f1, score_lines
from footfall_tools.evaluation.matching import LEAST_OVERLAP

# These set how late a count may be and how much is remembered, which a score does not weigh.
FIXED = ("id_delay_s", "most_lost_s", "most_waiting_s", "clear_riding_odds", "smoothing_s", "edge_s")
# Drawn trees and vehicles are easier to reject than real ones, so a search would make these too lenient.
FIXED += ("confirm_confidence", "walked_credit", "least_moving", "usual_clutter", "clutter_cost")
SPREADS = np.geomspace(0.25, 0.1, 14)  # of the logarithms of the constants, in each generation
CONFIDENCE_SHARE = 0.3  # of that, for confidences, which are logarithms already
TRIALS, KEPT = 32, 8  # in each generation


class Recording(NamedTuple):
    size: Size
    lines: tuple[Line, ...]
    steps: list[tuple[float, np.ndarray, np.ndarray]]  # each frame's time, detections and looks
    labels: list[tuple[np.ndarray, np.ndarray]]  # each frame's boxes, and their identities, which are 0 if ignored
    truth: list[Crossing]
    cyclists: list[Crossing]
    unsure: list[Crossing]


RECORDINGS: list[Recording] = []  # the search's processes inherit them


def record(clip: Clip, model: Model) -> Recording:
    site, steps = load_site(clip.folder / "site.toml"), []

    def watch(frame: Frame, pipeline: Pipeline) -> None:
        steps.append((frame.time_s, pipeline.search.settled(pipeline.detections), pipeline.looks))

    size = count_video(clip.video, site, model, watch=watch).summary.size
    identities = (clip.rows[:, IDENTITY] * clip.pedestrians).astype(int)
    frames = (clip.rows[:, FRAME] == number + 1 for number in range(len(steps)))
    labels = [(from_rectangles(clip.rows[here, RECTANGLE]), identities[here]) for here in frames]
    return Recording(size, site.lines, steps, labels, *read_crossing_list(clip.folder / FILE_NAME, site.lines))


def replay(recording: Recording, tuning: Tuning) -> tuple[ClassOutcome, ClassOutcome]:
    """The pedestrians and the cyclists."""
    tracker, counters = Tracker(recording.size, tuning), Counters(recording.lines, recording.size)
    last_s, outcomes = 0.0, []
    for time_s, detections, looks in recording.steps:
        outcomes.append(counters.count(tracker.step(time_s, time_s - last_s, detections, looks), time_s))
        last_s = time_s
    outcomes.append(counters.count(tracker.finish(), last_s))
    pedestrians, cyclists = (
        ClassOutcome(np.concatenate([each.points for each in own]), [c for each in own for c in each.crossings])
        for own in zip(*outcomes, strict=True)
    )
    return pedestrians, cyclists


def identity_tally(recording: Recording, points: np.ndarray) -> tuple[int, int, int]:
    """The boxes that are right by identity and by place alone, and all boxes. `evaluate` is a hundred times slower."""
    points = points[np.argsort(points["frame"], kind="stable")]
    ends = np.searchsorted(points["frame"], np.arange(len(recording.labels) + 1))
    boxes, tracks = boxes_at(points["box_x"], points["box_y"], points["height"]), points["track"]
    most_identity = max(identities.max(initial=0) for _, identities in recording.labels)
    together, placed, total = np.zeros((most_identity + 1, tracks.max(initial=0) + 1)), 0, 0
    for (people, identities), first, last in zip(recording.labels, ends[:-1], ends[1:], strict=True):
        near = overlaps(people, boxes[first:last]) >= LEAST_OVERLAP
        excused = near.any(axis=0) & ~near[identities > 0].any(axis=0)
        total += np.count_nonzero(identities) + np.count_nonzero(~excused)
        placed += min(np.count_nonzero(near[identities > 0].any(axis=axis)) for axis in (0, 1))
        person, box = near.nonzero()
        together[identities[person], tracks[first + box]] += 1
    together = together[1:]
    matches = assign(together.max(initial=0) - together, together.max(initial=0))
    return int(2 * together[matches >= 0, matches[matches >= 0]].sum()), 2 * placed, total


def measure(recordings: list[Recording], tuning: Tuning) -> tuple[float, float, float, float]:
    """Crossing F1 and count error over both classes, and then the pedestrians' IDF1 and the F1 of the boxes."""
    lines, identities = [], []
    for recording in recordings:
        pedestrians, cyclists = replay(recording, tuning)
        lines += score_lines(pedestrians.crossings, recording.truth, recording.lines, recording.unsure)
        lines += score_lines(cyclists.crossings, recording.cyclists, recording.lines, recording.unsure)
        identities.append(identity_tally(recording, pedestrians.points))
    idf1, boxes = 100 * np.mean([np.divide(right, total) for *right, total in identities if total], axis=0)
    return crossing_f1(lines) or 0.0, count_error(lines) or 0.0, idf1, boxes


def score(tuning: Tuning) -> float:
    f1, error, idf1, boxes = measure(RECORDINGS, tuning)
    return (f1 + 100 - error + idf1 + boxes) / 4


def search() -> Tuning:
    """An evolution strategy. It moves all the constants together, to the mean of the best trials."""
    random, centre = np.random.default_rng(0), np.log(Tuning())
    shares = [0 if name in FIXED else CONFIDENCE_SHARE if name.endswith("confidence") else 1 for name in Tuning._fields]

    def tuning_at(logarithms: np.ndarray) -> Tuning:
        return Tuning(*(float(f"{value:.3g}") for value in np.exp(logarithms)))

    with get_context("fork").Pool() as processes:
        for spread in SPREADS:
            steps = spread * random.normal(size=(TRIALS // 2, len(centre))) * shares
            trials = centre + np.vstack([steps, -steps])
            scores = processes.map(score, map(tuning_at, trials))
            centre = trials[np.argsort(scores)[-KEPT:]].mean(axis=0)
            print(f"The score is {score(tuning_at(centre)):.2f}.", flush=True)
    return tuning_at(centre)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("clips", type=Path, help="a folder that `footfall-tools render` wrote")
    parser.add_argument("--model", type=Path)
    options = parser.parse_args()
    model = load_model(options.model)
    RECORDINGS.extend(record(clip, model) for clip in find_clips(options.clips))
    best = search()
    for title, tuning in (("In force", Tuning()), ("Found", best)):
        f1, error, idf1, boxes = measure(RECORDINGS, tuning)
        print(f"{title}: crossing F1 {f1:.1f}, count error {error:.1f}%, IDF1 {idf1:.1f}, box F1 {boxes:.1f}")
    for name, old, new in zip(Tuning._fields, Tuning(), best, strict=True):
        if new != old:
            print(f"    {name}: {old} -> {new}")


if __name__ == "__main__":
    main()

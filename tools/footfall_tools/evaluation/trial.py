"""Runs one model, with one choice of stages, over labelled clips."""

import sys
from collections.abc import Iterator
from typing import NamedTuple

import msgspec
import numpy as np

from footfall.base.arrays import Bools, Doubles
from footfall.base.errors import FootfallError
from footfall.base.frame import Frame
from footfall.model.structure import Model
from footfall.pipeline import Pipeline
from footfall.recording.count import count_video
from footfall.site import load_site
from footfall.site.detector import Stages
from footfall.vision.boxes import rectangles
from footfall_tools.clips import FRAME, IDENTITY, Clip
from footfall_tools.evaluation.crossing_list import FILE_NAME, read_crossing_list
from footfall_tools.evaluation.crossings import TOLERANCE_S, LineScore, score_lines, true_crossings, unspent
from footfall_tools.evaluation.matching import TrackScores, judge_detections, pair_up, score_tracks

STAGES = Stages.__struct_fields__


class Variant(NamedTuple):
    name: str
    model: Model
    switches: dict[str, bool]  # stages that differ from each clip's site file


class ClipResult(NamedTuple):
    clip: str
    cpu_ms: float
    tracks: TrackScores | None  # None without gt.txt
    lines: list[LineScore]  # pedestrians'; empty if the labels cannot tell who crossed
    cyclist_lines: list[LineScore]  # empty unless crossings.csv lists a cyclist
    confidences: Doubles  # of every detection in the labelled frames
    correct: Bools


def variant(model: Model, switches: dict[str, bool]) -> Variant:
    changes = [f"{'with' if on else 'no'} {stage}" for stage, on in switches.items()]
    return Variant(", ".join([model.name, *changes]), model, switches)


def ablations(model: Model) -> Iterator[Variant]:
    """Each stage switched from its default in turn, and then the cascade with nothing but clipping."""
    for stage in STAGES:
        if model.verifier or stage != "network":
            yield variant(model, {stage: not getattr(Stages(), stage)})
    yield Variant(f"{model.name}, cascade alone", model, {stage: False for stage in STAGES if stage != "clipping"})


def run_trial(clip: Clip, tried: Variant, survey: bool) -> ClipResult:
    site_file = clip.folder / "site.toml"
    site = load_site(site_file if site_file.exists() else None)
    site = msgspec.structs.replace(site, detector=msgspec.structs.replace(site.detector, **tried.switches))
    list_file = clip.folder / FILE_NAME
    listed = read_crossing_list(list_file, site.lines) if list_file.exists() else None
    times_s: list[float] = []
    # Rows as in gt.txt, up to the confidence, with rectangles in fractions of the picture.
    detections = [np.empty((0, 7))]

    def watch(frame: Frame, pipeline: Pipeline) -> None:
        times_s.append(frame.time_s)
        if len(times_s) in clip.labelled:
            found = pipeline.detections
            frame_and_id = np.full((len(found), 2), (len(times_s), -1))
            sides = rectangles(found) / (frame.size * 2)
            detections.append(np.column_stack([frame_and_id, sides, found["confidence"]]))

    boxes, crossings, summary = count_video(clip.video, site, tried.model, survey=survey, watch=watch)
    if summary.damage:
        raise FootfallError(summary.damage)
    name, cpu_ms, lines, cyclist_lines = clip.folder.resolve().name, summary.stats.cpu_ms_per_frame, [], []
    if listed:
        last_s = max((crossing.time_s for group in listed for crossing in group), default=0)
        if last_s > summary.duration_s + TOLERANCE_S:
            raise FootfallError(
                f"{list_file} has a time_s of {last_s:g}, but the video lasts {summary.duration_s:.1f} s"
            )
        lines = score_lines(crossings, listed.pedestrians, site.lines, listed.unsure)
        if listed.cyclists:
            unsure = unspent(listed.unsure, crossings, listed.pedestrians)
            cyclist_lines = score_lines(summary.cyclists, listed.cyclists, site.lines, unsure)
        if not clip.labelled:
            return ClipResult(name, cpu_ms, None, lines, cyclist_lines, np.empty(0), np.empty(0, bool))
    frames, people = _labelled_frames(clip, len(times_s)), clip.rows[clip.pedestrians]
    identified = bool((people[:, IDENTITY] >= 0).all())
    if not listed and identified and len(frames) == len(times_s):
        lines = score_lines(crossings, true_crossings(people, np.array(times_s), site.lines, summary.size), site.lines)
    tracks = score_tracks(pair_up(clip, np.array(boxes, float).reshape(-1, 6), frames), identified and len(people) > 0)
    judged = judge_detections(pair_up(clip, np.vstack(detections) * (1, 1, *summary.size * 2, 1), frames))
    return ClipResult(name, cpu_ms, tracks, lines, cyclist_lines, *judged)


def _labelled_frames(clip: Clip, frame_count: int) -> range:
    if (last := clip.rows[:, FRAME].max(initial=0)) > frame_count:
        raise FootfallError(f"{clip.folder}: gt.txt labels frame {last:.0f}, but the video has only {frame_count}")
    frames = range(clip.labelled.start, min(clip.labelled.stop, frame_count + 1), clip.labelled.step)
    if not frames:
        raise FootfallError(f"{clip.video} ends before its first labelled frame")
    if 0 < last < frames[-1] / 2:
        print(
            f"{clip.folder}: nobody is labelled after frame {last:.0f}. If labels stop there, say so in about.json.",
            file=sys.stderr,
        )
    return frames

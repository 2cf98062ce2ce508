"""Runs the pipeline over a video file, and times it."""

import resource
import sys
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import NamedTuple

import msgspec

from footfall.base.frame import Frame, Size
from footfall.camera import scaling
from footfall.camera.video import Video
from footfall.counting.activity import Activity
from footfall.counting.lines import Crossing
from footfall.model.structure import Model
from footfall.pipeline import Pipeline, warm_up
from footfall.recording import survey as surveying
from footfall.recording.ledger import Box, Ledger, open_ledger
from footfall.recording.progress import waiting, with_progress
from footfall.site import Site

TAKE_S = 5.0  # of video, between two takings of the activity

Watch = Callable[[Frame, Pipeline], None]  # called after each frame's step


class Stats(msgspec.Struct, frozen=True):
    frames: int
    cpu_ms_per_frame: float  # the whole process's, from decoded picture to count
    stages_ms: dict[str, float]  # per frame
    survey_s: float
    peak_rss_mb: float


class Summary(NamedTuple):
    size: Size  # the video's own
    duration_s: float
    stats: Stats
    damage: str | None  # why part of the video was not counted
    activity: Activity


class Counted(NamedTuple):
    boxes: list[Box]  # in the video's own pixels
    crossings: list[Crossing]
    summary: Summary


def count_video(path: Path, site: Site, model: Model, *, survey: bool = True, watch: Watch | None = None) -> Counted:
    """Count a video that is short enough for its boxes to fit in memory."""
    with open_ledger() as ledger:
        summary = count_into(ledger, path, site, model, survey=survey, keep_points=True, watch=watch)
        return Counted(list(ledger.boxes(summary.size)), list(ledger.crossings()), summary)


def count_into(
    ledger: Ledger, path: Path, site: Site, model: Model, *, survey: bool, keep_points: bool, watch: Watch | None = None
) -> Summary:
    with Video(path) as video:
        with waiting("Loading the detector. The first run on a machine compiles it, which takes longer."):
            scaling.warm_up()
            warm_up(model)
        scaler = scaling.Scaler(video.working_size)
        pipeline = Pipeline(model, video.working_size, site.lines, site.scene.people, site.detector)
        pipeline.redraw(site.geometry)
        survey_s = _survey(pipeline, path, site, model) if survey else 0.0

        frames, last_s, scaling_s, total_s = 0, 0.0, 0.0, 0.0
        activity, take_due_s = Activity(), TAKE_S
        for picture in with_progress(video.pictures(), "Counting", video.stated_frames):
            started_s = time.process_time()
            frame = scaler.from_bgr(*picture)
            scaling_s += time.process_time() - started_s
            outcome = pipeline.step(frame)
            if frame.time_s >= take_due_s:
                activity, take_due_s = activity.plus(pipeline.take_activity()), frame.time_s + TAKE_S
            total_s += time.process_time() - started_s
            ledger.add(outcome, keep_points=keep_points)
            if watch:
                watch(frame, pipeline)
            frames, last_s = frames + 1, frame.time_s
        started_s = time.process_time()
        outcome = pipeline.finish()
        activity = activity.plus(pipeline.take_activity())
        total_s += time.process_time() - started_s
        ledger.add(outcome, keep_points=keep_points)

    stages_s = {"scaling": scaling_s, **pipeline.stage_s}
    stats = Stats(
        frames=frames,
        cpu_ms_per_frame=round(1000 * total_s / frames, 4),
        stages_ms={stage: round(1000 * spent_s / frames, 4) for stage, spent_s in stages_s.items()},
        survey_s=round(survey_s, 3),
        peak_rss_mb=round(_peak_rss_mb(), 1),
    )
    duration_s = last_s + (last_s / (frames - 1) if frames > 1 else 1 / video.fps)
    return Summary(video.size, duration_s, stats, video.damage, activity)


def _survey(pipeline: Pipeline, path: Path, site: Site, model: Model) -> float:
    """Returns the seconds that it took."""

    def frames() -> Iterator[Frame]:
        with Video(path) as video:
            yield from with_progress(video.frames(), "Surveying", expected=0)

    started_s = time.perf_counter()
    pipeline.adopt(surveying.survey(model, frames, site.scene.people))
    return time.perf_counter() - started_s


def _peak_rss_mb() -> float:
    if sys.platform != "linux":
        return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20
    # On Linux, getrusage also counts the program that started this one.
    return int(Path("/proc/self/status").read_text().partition("VmHWM:")[2].split()[0]) / 1024

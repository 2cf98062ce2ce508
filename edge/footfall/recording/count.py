"""Runs the pipeline over a video file, and times it."""

import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import NamedTuple

import msgspec

from footfall.base.frame import Frame, Size
from footfall.camera import scaling
from footfall.camera.video import Video, read_video
from footfall.counting.activity import Activity
from footfall.counting.crossings import Crossing
from footfall.device.board import peak_memory_mb
from footfall.frame_loop import FrameLoop, build_pipeline, load_kernels
from footfall.model.structure import Model
from footfall.pipeline import Outcome, Pipeline
from footfall.recording import survey as surveying
from footfall.recording.progress import waiting, with_progress
from footfall.recording.results import Box, ResultStore, open_results
from footfall.site import Site

ACTIVITY_PERIOD_S = 5.0  # of video, between two collections of the zones, flows and speed

FrameCallback = Callable[[Frame, Pipeline], None]  # called after each frame's step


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
    cyclists: list[Crossing]  # in order of time


class Counted(NamedTuple):
    """The boxes and the crossings are pedestrians'."""

    boxes: list[Box]  # in the video's own pixels
    crossings: list[Crossing]
    summary: Summary


def count_video(
    path: Path, site: Site, model: Model, *, survey: bool = True, watch: FrameCallback | None = None
) -> Counted:
    """Count a video that is short enough for its boxes to fit in memory."""
    with open_results() as results:
        summary = count_into(results, path, site, model, survey=survey, keep_points=True, watch=watch)
        return Counted(list(results.boxes(summary.size)), list(results.crossings()), summary)


def count_into(
    results: ResultStore,
    path: Path,
    site: Site,
    model: Model,
    *,
    survey: bool,
    keep_points: bool,
    watch: FrameCallback | None = None,
) -> Summary:
    with Video(path) as video:
        with waiting("Loading the detector. The first run on a machine compiles it, which takes longer."):
            load_kernels(model)
        pipeline = build_pipeline(model, site.geometry, site.detector, video.working_size)
        survey_s = _survey(pipeline, path, site, model) if survey else 0.0
        sink = _TimedSink(results, keep_points, watch)
        FrameLoop(lambda _size: pipeline, model, site.geometry, sink).run(sink.timed_frames(video))

    frames, last_s, stages_s = sink.frames, sink.last_frame_s, {"scaling": sink.scaling_s, **pipeline.stage_s}
    stats = Stats(
        frames=frames,
        cpu_ms_per_frame=round(1000 * sink.total_s / frames, 4),
        stages_ms={stage: round(1000 * spent_s / frames, 4) for stage, spent_s in stages_s.items()},
        survey_s=round(survey_s, 3),
        peak_rss_mb=peak_memory_mb(),
    )
    duration_s = last_s + (last_s / (frames - 1) if frames > 1 else 1 / video.fps)
    return Summary(video.size, duration_s, stats, video.damage, sink.activity, list(results.crossings(cyclists=True)))


class _TimedSink:
    """Stores each outcome, and adds up the CPU time from the decoder's picture to that outcome."""

    def __init__(self, results: ResultStore, keep_points: bool, callback: FrameCallback | None) -> None:
        self.activity, self.frames = Activity(), 0
        self.last_frame_s = self.scaling_s = self.total_s = self._started_s = 0.0
        self._results, self._keep_points, self._callback = results, keep_points, callback
        self._activity_due_s = ACTIVITY_PERIOD_S

    def timed_frames(self, video: Video) -> Iterator[Frame]:
        scaler = scaling.Scaler(video.working_size)
        for picture in with_progress(video.pictures(), "Counting", video.stated_frames):
            self._started_s = time.process_time()
            frame = scaler.from_bgr(*picture)
            self.scaling_s += time.process_time() - self._started_s
            self.frames, self.last_frame_s = self.frames + 1, frame.time_s
            yield frame
        self._started_s = time.process_time()  # ending the tracks is timed too

    def wants_activity(self, time_s: float) -> bool:
        return time_s >= self._activity_due_s

    def add_activity(self, activity: Activity) -> None:
        self.activity, self._activity_due_s = self.activity.plus(activity), self.last_frame_s + ACTIVITY_PERIOD_S

    def add_outcome(self, pipeline: Pipeline, outcome: Outcome, frame: Frame | None) -> None:
        self.total_s += time.process_time() - self._started_s
        self._results.add(outcome, keep_points=self._keep_points)
        if frame and self._callback:
            self._callback(frame, pipeline)

    def after_read(self, loop: FrameLoop, frame: Frame | None) -> None:
        pass


def _survey(pipeline: Pipeline, path: Path, site: Site, model: Model) -> float:
    """Returns the seconds that it took."""
    started_s = time.perf_counter()
    pipeline.adopt(surveying.survey(model, lambda: with_progress(read_video(path), "Surveying", 0), site.scene.people))
    return time.perf_counter() - started_s

"""Runs the pipeline over a recording, and times it."""

import time
from collections.abc import Callable, Iterator, Sequence
from datetime import datetime
from pathlib import Path
from typing import NamedTuple

import msgspec

from footfall.base.frame import Frame, Size
from footfall.camera.correction import correction_for
from footfall.counting.activity import Activity
from footfall.counting.crossings import Crossing
from footfall.device.board import peak_memory_mb
from footfall.frame_loop import FrameLoop, build_pipeline, load_kernels
from footfall.model.structure import Model
from footfall.pipeline import Outcome, Pipeline
from footfall.recording import survey as surveying
from footfall.recording.blindness import BlindWatch
from footfall.recording.card import Recording, open_recording
from footfall.recording.player import Player
from footfall.recording.progress import waiting, with_progress
from footfall.recording.results import Box, ResultStore, open_results
from footfall.recording.spans import Span, total_s, united
from footfall.site import Site

ACTIVITY_PERIOD_S = 5.0  # of video, between two collections of the zones, flows and speed
MOST_DAMAGE_NAMED = 5  # files

FrameCallback = Callable[[Frame, Pipeline], None]  # called after each frame's step


class Stats(msgspec.Struct, frozen=True):
    frames: int
    cpu_ms_per_frame: float  # the whole process's, from decoded picture to count
    stages_ms: dict[str, float]  # per frame
    survey_s: float
    peak_rss_mb: float


class Summary(NamedTuple):
    size: Size  # the video's own
    duration_s: float  # with the gaps
    stats: Stats
    damage: str | None  # why part of the video was not counted
    activity: Activity
    cyclists: list[Crossing]  # in order of time
    gaps: Sequence[Span] = ()  # the times of which there is no picture, or only a blind one
    start: datetime | None = None  # the first frame's clock time
    blind_s: float = 0.0  # of the gaps, the time that has pictures

    @property
    def observed_s(self) -> float:
        return self.duration_s - total_s(self.gaps)

    @property
    def video_s(self) -> float:
        return self.observed_s + self.blind_s


class Counted(NamedTuple):
    """The boxes and the crossings are pedestrians'."""

    boxes: list[Box]  # in the video's own pixels
    crossings: list[Crossing]
    summary: Summary


def count_video(
    path: Path | Recording, site: Site, model: Model, *, survey: bool = True, watch: FrameCallback | None = None
) -> Counted:
    """Count a video, or a folder of them, that is short enough for its boxes to fit in memory."""
    with open_results() as results:
        summary = count_into(results, path, site, model, survey=survey, keep_points=True, watch=watch)
        return Counted(list(results.boxes(summary.size)), list(results.crossings()), summary)


def count_into(
    results: ResultStore,
    source: Path | Recording,
    site: Site,
    model: Model,
    *,
    survey: bool,
    keep_points: bool,
    watch: FrameCallback | None = None,
) -> Summary:
    recording = source if isinstance(source, Recording) else open_recording([source], correction_for(site.camera))
    with waiting("Loading the detector. The first run on a machine compiles it, which takes longer."):
        load_kernels(model)
    player = Player(recording)
    pipeline = build_pipeline(model, site.geometry, site.detector, player.size)
    survey_s = _survey(pipeline, recording, site, model) if survey else 0.0
    sink = _TimedSink(results, keep_points, watch)
    FrameLoop(lambda _size: pipeline, model, site.geometry, sink).run(
        sink.timed_frames(player, recording.stated_frames)
    )

    frames, stages_s = sink.frames, {"scaling": sink.scaling_s, **pipeline.stage_s}
    stats = Stats(
        frames=frames,
        cpu_ms_per_frame=round(1000 * sink.total_s / frames, 4),
        stages_ms={stage: round(1000 * spent_s / frames, 4) for stage, spent_s in stages_s.items()},
        survey_s=round(survey_s, 3),
        peak_rss_mb=peak_memory_mb(),
    )
    cyclists, damage = list(results.crossings(cyclists=True)), _in_one_message(player.damage)
    gaps = united([*player.gaps, *sink.blind.spans(player.end_s)])
    blind_s = total_s(gaps) - total_s(player.gaps)
    return Summary(
        recording.first.size, player.end_s, stats, damage, sink.activity, cyclists, gaps, recording.start, blind_s
    )


def _in_one_message(damage: Sequence[str]) -> str | None:
    more = len(damage) - MOST_DAMAGE_NAMED
    return "; ".join(damage[:MOST_DAMAGE_NAMED]) + f"; and so on, for {more} more" * (more > 0) or None


class _TimedSink:
    """Stores each outcome, and adds up the CPU time from the decoder's picture to that outcome."""

    def __init__(self, results: ResultStore, keep_points: bool, callback: FrameCallback | None) -> None:
        self.activity, self.frames, self.blind = Activity(), 0, BlindWatch()
        self.last_frame_s = self.scaling_s = self.total_s = self._started_s = 0.0
        self._results, self._keep_points, self._callback = results, keep_points, callback
        self._activity_due_s = ACTIVITY_PERIOD_S

    def timed_frames(self, player: Player, expected: int) -> Iterator[Frame]:
        for picture in with_progress(player.stored_pictures(), "Counting", expected):
            self._started_s = time.process_time()
            frame = player.scaler.from_bgr(*picture)
            self.scaling_s += time.process_time() - self._started_s
            self.frames, self.last_frame_s = self.frames + 1, frame.time_s
            yield frame
        self._started_s = time.process_time()  # ending the tracks is timed too

    def wants_activity(self, time_s: float) -> bool:
        return time_s >= self._activity_due_s and not self.blind.is_blind

    def add_activity(self, activity: Activity) -> None:
        self._results.add_doubts(self._activity_due_s - ACTIVITY_PERIOD_S, activity.doubted_ms)
        self.activity, self._activity_due_s = self.activity.plus(activity), self.last_frame_s + ACTIVITY_PERIOD_S

    def add_outcome(self, pipeline: Pipeline, outcome: Outcome, frame: Frame | None) -> None:
        self.total_s += time.process_time() - self._started_s
        self._results.add(outcome, keep_points=self._keep_points)
        if frame and self._callback:
            self._callback(frame, pipeline)

    def after_read(self, loop: FrameLoop, frame: Frame | None) -> None:
        """As on a device, blind time is left out of the zones' means and of the time in doubt."""
        assert frame and loop.pipeline
        was_blind = self.blind.is_blind
        self.blind.look(frame, loop.pipeline)
        if self.blind.is_blind and was_blind:
            loop.pipeline.take_activity()
            self._activity_due_s = frame.time_s + ACTIVITY_PERIOD_S
        elif self.blind.is_blind:
            self._started_s = time.process_time()
            loop.end_tracks()


def _survey(pipeline: Pipeline, recording: Recording, site: Site, model: Model) -> float:
    """Returns the seconds that it took."""
    started_s = time.perf_counter()

    def frames() -> Iterator[Frame]:
        return with_progress(Player(recording).frames_without_gaps(), "Surveying", 0)

    pipeline.adopt(surveying.survey(model, frames, site.scene.people))
    return time.perf_counter() - started_s

"""What the service does with each frame's outcome. Nothing here waits for the network or the disk."""

from collections import deque
from collections.abc import Callable

from footfall.base.frame import Frame
from footfall.counting.activity import Activity
from footfall.frame_loop import FrameLoop
from footfall.pipeline import Outcome, Pipeline
from footfall.service.camera_monitor import CameraMonitor
from footfall.service.live_messages import LiveMessages
from footfall.service.preview import PreviewBuffer
from footfall.service.recorder import CountRecorder
from footfall.updating.updater import Updater

TICK_S = 1.0  # how often the clock, the view and the other threads are checked


class ServiceSink:
    def __init__(
        self,
        recorder: CountRecorder,
        updater: Updater,
        camera: CameraMonitor,
        live: LiveMessages,
        preview: PreviewBuffer,
        check_threads: Callable[[], None],
    ) -> None:
        self._recorder, self._updater, self._camera = recorder, updater, camera
        self._live, self._preview, self._check_threads = live, preview, check_threads
        self._applied: object = None
        self._geometry = updater.in_force.geometry
        self._confirmations: deque[bool] = deque(maxlen=2)
        self._tick_due_s = recorder.time_s
        self._counting = camera.sees_street  # as it was when the present tracks began

    def wants_activity(self, time_s: float) -> bool:
        return time_s >= self._tick_due_s or self._recorder.interval_ends_by(time_s)

    def add_activity(self, activity: Activity) -> None:
        if self._counting:
            self._recorder.add_activity(activity)
        self._preview.add_activity(activity)

    def add_outcome(self, pipeline: Pipeline, outcome: Outcome, frame: Frame | None) -> None:
        # What a blind camera finds is only previewed, so that a record's counts all come from its observed time.
        counted = outcome if self._counting else Outcome(outcome.points[:0], [], outcome.finished)
        crossings = counted.crossings, counted.cyclist_crossings
        if frame is None:
            self._recorder.advance(self._recorder.time_s, False, *crossings)
            self._camera.end_tracks(pipeline)
        else:
            self._preview.add_outcome(pipeline, outcome, frame)
            self._recorder.advance(frame.time_s, self._camera.add_frame(frame.time_s), *crossings)
        self._live.add(counted, self._recorder.now)
        if frame and (trial := self._updater.trial):
            trial.observe(pipeline.look_again, outcome, frame.time_s)

    def after_read(self, loop: FrameLoop, frame: Frame | None) -> None:
        if frame is None and self._camera.is_live:  # a file's time stands still until its next frame
            self._wait_for_camera(loop)
        self.apply_update(loop)
        if frame is None or frame.time_s >= self._tick_due_s:
            self._tick(loop, frame)

    def apply_update(self, loop: FrameLoop) -> None:
        """Take up a new model or geometry. This is done between two frames, so each crossing is counted once."""
        if (latest := self._updater.in_force_with_model) is not self._applied:
            in_force, model = self._applied = latest
            self._geometry = in_force.geometry
            loop.collect_activity()
            self._preview.change(in_force)
            self._recorder.change(in_force)
            loop.use(model, in_force.geometry)

    def confirm_view(self, unmoved: bool) -> None:
        """Any thread may call this. It takes effect at the next tick."""
        self._confirmations.append(unmoved)

    def _wait_for_camera(self, loop: FrameLoop) -> None:
        """The interval stays open until the camera is lost, so that it gets the crossings that are still held back."""
        now_s = self._recorder.clock_s()
        if self._camera.is_lost(now_s):
            if not self._camera.is_lost(self._recorder.time_s):
                loop.end_tracks()
            self._recorder.advance(now_s, observed=False)

    def _tick(self, loop: FrameLoop, frame: Frame | None) -> None:
        time_s = self._recorder.time_s
        self._tick_due_s = time_s + TICK_S
        if frame:
            self._camera.check_view(frame)
        self._check_threads()
        self._recorder.follow_clock()
        while self._confirmations:
            if self._confirmations.popleft():
                self._camera.accept_view(time_s)
            else:
                loop.end_pipeline()
                self._camera.forget_view()
        if self._counting != self._camera.sees_street:
            loop.end_tracks()
            self._counting = self._camera.sees_street
        self._camera.update_status(time_s, loop.pipeline, self._geometry)

"""The loop that takes frames through the pipeline. `run`, `count` and `setup` each give it their own sink."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from typing import Protocol

from footfall.base.frame import Frame, Size
from footfall.camera import EndOfVideo, Source, scaling
from footfall.counting.activity import Activity
from footfall.model.structure import Model
from footfall.pipeline import Outcome, Pipeline
from footfall.site.detector import Stages
from footfall.site.geometry import Geometry, Person
from footfall.warm_up import warm_up


class Sink(Protocol):
    """Receives what a frame loop counts. The loop calls these methods in this order."""

    def wants_activity(self, time_s: float) -> bool:
        """Whether the zones, flows and speed should be collected with the frame at this time."""

    def add_activity(self, activity: Activity) -> None: ...

    def add_outcome(self, pipeline: Pipeline, outcome: Outcome, frame: Frame | None) -> None:
        """`frame` is None for an outcome that ends every track."""

    def after_read(self, loop: "FrameLoop", frame: Frame | None) -> None:
        """The sink may change the loop here, between two frames. `frame` is None if the read timed out."""


class FrameLoop:
    def __init__(self, make_pipeline: Callable[[Size], Pipeline], model: Model, geometry: Geometry, sink: Sink) -> None:
        """`make_pipeline` is called at the first frame, and must return a pipeline with this model and geometry."""
        self.pipeline: Pipeline | None = None
        self._make_pipeline, self._sink = make_pipeline, sink
        self._initial = self._wanted = (model, geometry)

    def run(self, frames: Iterable[Frame | None]) -> None:
        for frame in frames:
            if frame is not None:
                self._count(frame)
            self._sink.after_read(self, frame)
        self.end_pipeline()

    def use(self, model: Model, geometry: Geometry) -> None:
        """Count with these from the next frame on. Tracks are kept."""
        before, self._wanted = self._wanted, (model, geometry)
        self._update_pipeline(*before)

    def collect_activity(self) -> None:
        if self.pipeline:
            self._sink.add_activity(self.pipeline.take_activity())

    def end_tracks(self) -> None:
        """Count the crossings that are still held back. What the pipeline has learned of the street is kept."""
        if self.pipeline:
            outcome = self.pipeline.finish()
            self.collect_activity()
            self._sink.add_outcome(self.pipeline, outcome, None)

    def end_pipeline(self) -> None:
        """If another frame comes, it starts a new pipeline."""
        self.end_tracks()
        self.pipeline = None

    def _count(self, frame: Frame) -> None:
        if self.pipeline is None:
            self.pipeline = self._make_pipeline(frame.size)
            self._update_pipeline(*self._initial)
        outcome = self.pipeline.step(frame)
        if self._sink.wants_activity(frame.time_s):
            self.collect_activity()
        self._sink.add_outcome(self.pipeline, outcome, frame)

    def _update_pipeline(self, old_model: Model, old_geometry: Geometry) -> None:
        model, geometry = self._wanted
        if self.pipeline and model is not old_model:
            self.pipeline.use_model(model)
        if self.pipeline and geometry != old_geometry:
            self.pipeline.redraw(geometry)


def load_kernels(model: Model) -> None:
    scaling.warm_up()
    warm_up(model)


def build_pipeline(
    model: Model, geometry: Geometry, stages: Stages, size: Size, learned: Sequence[Person] = ()
) -> Pipeline:
    """`learned` is a perspective that an earlier run has learned."""
    pipeline = Pipeline(model, size, geometry.lines, geometry.scene.people, stages, learned)
    pipeline.redraw(geometry)
    return pipeline


def read_frames(source: Source, is_stopping: Callable[[], bool]) -> Iterator[Frame | None]:
    """Yield each frame until the source ends, and None for each read that times out."""
    with suppress(EndOfVideo):
        while not is_stopping():
            yield source.read()

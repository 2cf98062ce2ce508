"""A first pass through a recording, to learn the empty street and the perspective that a running device would know."""

from collections.abc import Callable, Iterator, Sequence
from itertools import takewhile

import numpy as np

from footfall.base.frame import Frame
from footfall.model.structure import Model
from footfall.pipeline import Pipeline, Survey
from footfall.site.detector import Stages
from footfall.site.geometry import Person
from footfall.vision.median import median_of
from footfall.vision.search import SIGHTING_PERIOD_S

SURVEY_S = 120.0  # longer removes people who stand for longer, and mixes in later light
MOST_SAMPLES = 40  # frames held for the median; between half and all of this many are used


def survey(model: Model, frames: Callable[[], Iterator[Frame]], people: Sequence[Person]) -> Survey:
    """`frames` starts the recording again each time it is called, and must give at least one frame."""
    empty = empty_street(frames())
    pipeline = Pipeline(model, empty.size, [], people, Stages(appearance=False))
    if pipeline.search.learner:
        _learn_perspective(pipeline, empty, frames())
    return Survey(empty, pipeline.search.learner, pipeline.still_people(empty))


def _learn_perspective(pipeline: Pipeline, empty: Frame, frames: Iterator[Frame]) -> None:
    pipeline.adopt(Survey(empty))
    due_s = -np.inf
    for frame in _opening(frames):
        if frame.time_s >= due_s:
            pipeline.step(frame)
            due_s = frame.time_s + SIGHTING_PERIOD_S


def _opening(frames: Iterator[Frame]) -> Iterator[Frame]:
    for first in frames:
        yield first
        yield from takewhile(lambda frame, end_s=first.time_s + SURVEY_S: frame.time_s < end_s, frames)  # type: ignore[misc]
        return


def empty_street(frames: Iterator[Frame]) -> Frame:
    """The median of the opening frames. Their number is unknown, so a full set of samples loses every other one."""
    samples, stride, first_s, last_s = [], 1, np.inf, 0.0
    for number, frame in enumerate(_opening(frames)):
        first_s, last_s = min(first_s, frame.time_s), frame.time_s
        if number % stride == 0:
            samples.append((frame.luma.copy(), frame.chroma.copy()))
            if len(samples) > MOST_SAMPLES:
                samples, stride = samples[::2], 2 * stride
    luma, chroma = map(median_of, zip(*samples, strict=True))
    return Frame(luma, chroma, last_s - first_s)

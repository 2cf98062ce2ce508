"""Drawn streets, spoiled in one way each, go through the whole pipeline."""

from functools import cache
from random import Random

import cv2
import numpy as np
import pytest

from footfall.counting.judge import MEMORY_S, Judge
from footfall.model.bundle import load_model
from footfall.pipeline import Pipeline
from footfall.recording.survey import survey
from footfall.site.geometry import Line
from footfall.vision.street import Street
from footfall.vision.verifier import Picture
from footfall_tools.rendering.actors import Placed
from footfall_tools.rendering.things import Vehicle
from support.boxes import as_detections
from support.pictures import as_frame
from support.rendered import SIZE, SPEED_M_S, plain_stage, walker

MODEL, FPS, FRAMES = load_model(), 8, 170
LINES = [Line(f"{at} {way}", (at, 0.0)[::way], (at, 1.0)[::way]) for at in (0.3, 0.5, 0.7) for way in (1, -1)]


@cache
def pictures(traffic=False):
    stage, random = plain_stage(20), np.random.default_rng(0)
    starts = [walker(stage, seed, (240, random.uniform(150, 260))) for seed in range(12)]
    offsets_m, speed = np.arange(12) * 2.6 * (4 if traffic else 1), SPEED_M_S * (4 if traffic else 1)
    if traffic:
        starts = [Placed(Vehicle(Random(seed)), start.x_m, start.y_m, 0.0) for seed, start in enumerate(starts)]

    def at(time_s):
        gone_m = speed * time_s
        return [s._replace(x_m=gone_m - o, walked_m=gone_m + o) for s, o in zip(starts, offsets_m, strict=True)]

    return [stage.shoot(at(number / FPS), 0.0).image for number in range(FRAMES)]


def doubts(images, fps=FPS):
    frames = [as_frame(np.ascontiguousarray(image), number / fps) for number, image in enumerate(images)]
    pipeline = Pipeline(MODEL, frames[0].size, LINES)
    pipeline.adopt(survey(MODEL, lambda: iter(frames), ()))
    for frame in frames:
        pipeline.step(frame)
    pipeline.finish()
    doubted_ms = pipeline.take_activity().doubted_ms
    assert all(0 < ms <= 1000 * len(frames) / fps for ms in doubted_ms.values())
    assert (pipeline.doubt in doubted_ms) if pipeline.doubt else not doubted_ms
    return pipeline.doubt


@pytest.mark.parametrize("traffic", [False, True], ids=["walkers", "traffic"])
def test_an_ordinary_street_raises_no_doubt(traffic):
    assert doubts(pictures(traffic)) is None


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        pytest.param(np.rot90, "rotation", id="on its left side"),
        pytest.param(lambda image: np.rot90(image, 2), "rotation", id="upside down"),
        pytest.param(lambda image: cv2.resize(image, (640, 176), interpolation=cv2.INTER_AREA), "shape", id="squashed"),
        pytest.param(lambda image: cv2.resize(image, (256, 384), interpolation=cv2.INTER_AREA), "shape", id="thin"),
        pytest.param(lambda image: cv2.resize(image, (160, 96), interpolation=cv2.INTER_AREA), "small", id="far"),
        pytest.param(lambda image: 0.07 * image, "dark", id="dark"),
    ],
)
def test_a_spoiled_picture_is_doubted_for_its_own_cause(spoil, cause):
    assert doubts(map(spoil, pictures())) == cause


@pytest.mark.parametrize(("every", "fps"), [(2, 25), (3, 30), (8, 1)], ids=["untimed", "time-lapse", "too slow"])
def test_a_wrong_or_low_frame_rate_is_doubted(every, fps):
    assert doubts(pictures()[::every], fps) == "frame_rate"


def test_a_crowd_of_unclear_people_is_doubted_and_the_doubt_ends_once_it_has_gone():
    frame = as_frame(pictures()[0])
    judge, planes = Judge(LINES, SIZE), Street(frame).planes
    verdicts = []
    for people, confidence, length_s in ((40, 8, 40), (40, 4, 60), (0, 0, MEMORY_S / 10)):
        crowd = as_detections((12 * number, 200, 50, confidence) for number in range(people))
        for _ in range(round(5 * length_s)):
            frame = frame._replace(time_s=frame.time_s + 0.2)
            judge.look(Picture(frame.luma, planes, frame.time_s), 0.2, crowd, None)
        verdicts.append(judge.doubt)
    assert verdicts == [None, "dense", None]
    assert list(judge.take()) == ["dense"] and judge.take() == {}

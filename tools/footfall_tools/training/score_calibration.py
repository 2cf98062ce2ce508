"""Scales the verifier's score so that, on moving pictures, it is the log-odds that a detection is a person."""

from collections.abc import Iterator

import numpy as np

from footfall.base.arrays import Bools, Doubles
from footfall.model.structure import Model
from footfall.pipeline import Pipeline
from footfall.recording.survey import survey
from footfall.site.detector import Stages
from footfall.tracking.assignment import assign
from footfall.vision.boxes import EVEN_CONFIDENCE, plain_boxes
from footfall.vision.network import Network, each_layer
from footfall.vision.verifier import SCORE
from footfall_tools.rendering.footage import Footage, Wishes
from footfall_tools.training.patches import lenient_overlaps

FIRST_SEED = 1_000_000  # far from the seeds of clips that are rendered to tune and to measure on
CLIP_S, CLIP_FPS = 10, 6
LEAST_OVERLAP = 0.4


def judged_detections(model: Model, clip: int) -> tuple[Doubles, Bools]:
    """The log-odds of every detection in a rendered clip, and whether each is on a person of its own."""
    footage = Footage(FIRST_SEED + clip, CLIP_S, Wishes(fps=CLIP_FPS))
    frames, labels = zip(*footage.frames(), strict=True)

    def replay() -> Iterator:
        return iter(frames)

    pipeline = Pipeline(model, footage.conditions.size, [], stages=Stages(grid=False))
    pipeline.adopt(survey(model, replay, ()))
    odds, right = [], []
    for frame, people in zip(frames, labels, strict=True):
        pipeline.step(frame)
        odds.append(pipeline.detections["confidence"] - EVEN_CONFIDENCE)
        shifts_y = (people["feet_y"] - people["y"]) / people["height"]
        close = lenient_overlaps(plain_boxes(pipeline.detections), plain_boxes(people), shifts_y)
        right.append(assign(1 - close, 1 - LEAST_OVERLAP) >= 0)
    return np.concatenate(odds), np.concatenate(right)


def rescaled(network: Network, scale: float, offset: float) -> Network:
    last, weights = list(each_layer(network.layers))[-1], network.weights.copy()
    bias_and_weights = weights[-last.outputs * (1 + last.inputs) :].reshape(last.outputs, -1)[SCORE]
    bias_and_weights *= scale
    bias_and_weights[0] += offset
    return network._replace(weights=weights)

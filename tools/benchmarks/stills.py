"""Measures how many of the labelled people in some stills a model finds.

A still has no empty street, so it gets a blurred copy of itself. Everything with an edge then looks new, as in a dense
crowd, and the foreground gives no hint of where the people are.
"""

import argparse
from pathlib import Path

import cv2
import numpy as np

from footfall.base.frame import LEAST_SIDE_PX, LONG_SIDE_PX, SIDE_STEP_PX, Size
from footfall.camera.scaling import Scaler
from footfall.model.bundle import load_model
from footfall.model.structure import Model
from footfall.pipeline import Pipeline, Survey
from footfall.site.detector import Stages
from footfall.tracking.assignment import assign
from footfall.vision.boxes import EVEN_CONFIDENCE, from_rectangles, overlaps
from footfall_tools.evaluation.matching import LEAST_OVERLAP
from footfall_tools.training.library import Picture, read_coco, shrunk

BLUR_PX, FRAMES, FPS = 25, 8, 10


def tally(model: Model, still: Picture) -> tuple[int, int, int]:
    """The people found, the people labelled, and the detections that touch no label."""
    image, people, ignored, _ = shrunk(still, LONG_SIDE_PX)
    height, width = image.shape[:2]
    size = Size(*(max(side + -side % SIDE_STEP_PX, LEAST_SIDE_PX) for side in (width, height)))
    image = cv2.copyMakeBorder(image, 0, size.height - height, 0, size.width - width, cv2.BORDER_REPLICATE)
    pipeline, scaler = Pipeline(model, size, [], stages=Stages(clipping=False, grid=False)), Scaler(size)
    pipeline.adopt(Survey(scaler.from_bgr(cv2.GaussianBlur(image, (0, 0), BLUR_PX), 0.0)))
    for number in range(FRAMES):
        pipeline.step(scaler.from_bgr(image, number / FPS))
    found = pipeline.detections[pipeline.detections["confidence"] > EVEN_CONFIDENCE]
    matches = assign(1 - overlaps(from_rectangles(people), found), 1 - LEAST_OVERLAP)
    touching = overlaps(from_rectangles(np.vstack([people, ignored])), found) > 0
    return (matches >= 0).sum(), len(people), (~touching.any(axis=0)).sum()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("stills", type=Path, help="a folder with a COCO annotations.json and images/")
    parser.add_argument("--model", type=Path)
    options = parser.parse_args()
    model = load_model(options.model)
    tallies = [tally(model, still) for still, _ in read_coco(options.stills) if len(still.people)]
    if not tallies:
        raise SystemExit(f"{options.stills} has no labelled person.")
    found, people, false = np.sum(tallies, axis=0)
    print(f"{model.name} found {found} of {people} people ({found / people:.1%}), and {false} boxes touch no label.")


if __name__ == "__main__":
    main()

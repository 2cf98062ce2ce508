"""Times a frame on a drawn street with more and more people in view, and over a change of light."""

import argparse
import time

import numpy as np

from footfall.base.frame import Size, working_size
from footfall.camera import scaling
from footfall.model.bundle import load_model
from footfall.pipeline import Pipeline
from footfall.site.geometry import Line, Person
from footfall.warm_up import warm_up
from support.walkers import FPS, Walker, street_pictures

SOURCE = Size(768, 576)
PEOPLE = [Person(0.2, 0.2, 0.1), Person(0.8, 0.2, 0.1), Person(0.5, 1.0, 0.14)]
FRAMES, SETTLING_FRAMES = 200, 60


def crowd(count, random):
    places = random.permutation(
        [(0.05 + 0.062 * column, 0.16 + 0.115 * row) for column in range(13) for row in range(8)]
    )
    coats = random.integers(20, 130, (count, 3)).tolist()
    return [Walker(x, x + 0.18, y, 0.09 + 0.05 * y, coat) for (x, y), coat in zip(places[:count], coats, strict=True)]


def frame_times_ms(model, walkers, light=lambda number: 1):
    size, spent_ms = working_size(SOURCE), []
    scaler, pipeline = scaling.Scaler(size), Pipeline(model, size, [Line("middle", (0.5, 0), (0.5, 1))], PEOPLE)
    for number, picture in enumerate([*street_pictures([], 1, SOURCE), *street_pictures(walkers, FRAMES, SOURCE)]):
        picture = (picture * np.float32(light(number))).astype(np.uint8)
        started_s = time.thread_time()
        pipeline.step(scaler.from_bgr(picture, 20 * (number > 0) + number / FPS))
        spent_ms.append(1000 * (time.thread_time() - started_s))
    return np.array(spent_ms[SETTLING_FRAMES:]), pipeline.in_view


def main():
    argparse.ArgumentParser(description=__doc__).parse_args()
    model, random = load_model(), np.random.default_rng(0)
    scaling.warm_up()
    warm_up(model)
    for count in (0, 5, 10, 20, 50, 100):
        spent_ms, tracked = frame_times_ms(model, crowd(count, random))
        print(f"{count:3} people, {tracked:3} tracked: {spent_ms.mean():.2f} ms a frame")
    stripes = 0.75 + 0.35 * np.sign(np.sin(np.arange(SOURCE.width) / 9))[:, None]
    for name, change in (("half the light", 0.5), ("stripes of sun and shade", stripes)):
        spent_ms, _ = frame_times_ms(
            model, crowd(5, random), lambda number, change=change: change if number > 100 else 1
        )
        print(f"  5 people, then {name}: the slowest frame takes {spent_ms.max():.2f} ms")


if __name__ == "__main__":
    main()

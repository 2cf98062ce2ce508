"""Measures how a poster, a mannequin and a flag are counted in a rendered street, before and after a restart.

Each stands on a line, in sun and passing cloud, and people walk by. A minute of film is repeated for as long as needed.
"""

import argparse
import math
from collections.abc import Sequence
from random import Random

import numpy as np

from footfall.base.frame import Frame, Size
from footfall.model.bundle import load_model
from footfall.pipeline import Pipeline
from footfall.site.detector import Stages
from footfall.site.geometry import Line, Person
from footfall.vision.boxes import Boxes, boxes_at, overlaps
from footfall.vision.perspective import Perspective
from footfall_tools.markdown import table
from footfall_tools.rendering.actors import Actor, Placed
from footfall_tools.rendering.conditions import any_conditions
from footfall_tools.rendering.crowd import Crowd
from footfall_tools.rendering.parts import Paint, Parts
from footfall_tools.rendering.people import Walker
from footfall_tools.rendering.sensor import Sensor
from footfall_tools.rendering.stage import Stage
from footfall_tools.rendering.textures import smooth_field
from footfall_tools.rendering.things import Flag

SIZE, FPS, FILM_S = Size(640, 360), 5, 60
FEET = np.array([(0.25, 0.6), (0.5, 0.8), (0.75, 0.6)])  # of the poster, the mannequin and the flag
LINES = [Line(str(x), (x, y - 0.1), (x, y + 0.1)) for x, y in FEET.tolist()]
RUN_S, GONE_BY_S, RESTART_S = 36 * 60, 30 * 60, 6 * 60
SAME_PLACE = 0.4  # an overlap


class Mannequin(Actor):
    def __init__(self, random: Random) -> None:
        self._figure = Walker(random, 0.7, 0)

    def draw(self, parts: Parts, walked_m: float, speed_m_s: float, time_s: float) -> None:
        self._figure.draw(parts, 0.3, 0.6, 0.0)


class Poster(Mannequin):
    def draw(self, parts: Parts, walked_m: float, speed_m_s: float, time_s: float) -> None:
        super().draw(parts, walked_m, speed_m_s, time_s)
        parts.block((-0.3, 0, 0), 0.04, 1.1, 2.1, Paint((215, 220, 225)))


def film(seed: int) -> tuple[list[tuple[Frame, Boxes]], Boxes]:
    """Each frame with the boxes of its people, and the boxes of the three things."""
    random = Random(f"fixtures {seed}")
    conditions = any_conditions(SIZE, random, random.uniform(15, 40), 75)._replace(cover=0.01, night=False, traffic=0)
    stage, sensor = Stage(conditions, random), Sensor(np.random.default_rng(seed))
    x, y = (FEET * SIZE).T
    places = conditions.camera.ground_m(x, y).T.tolist()
    things = [
        Placed(make(random), *at, -math.pi / 2) for make, at in zip((Poster, Mannequin, Flag), places, strict=True)
    ]
    stage.fixed += things  # so that people walk round them
    crowd, cloud, frames = Crowd(stage, random, FILM_S), smooth_field(SIZE, 3, random), []
    for number in range(FILM_S * FPS):
        time_s = number / FPS
        image, labels = stage.shoot(crowd.at(time_s) + stage.swaying + things, time_s)
        light = 1 - 0.4 * np.clip(2 * cloud + 3 * math.sin(4 * math.pi * time_s / FILM_S) - 1, 0, 1)
        frames.append((sensor.film((image * light[..., None]).astype(np.uint8)), labels))
    return frames, boxes_at(x, y, Perspective(conditions.camera).height_px(x, y))


def run(
    frames: Sequence[tuple[Frame, Boxes]], things: Boxes, stages: Stages, length_s: float, fixtures: Sequence[Person]
) -> tuple[np.ndarray, int, list[Person]]:
    """How many things were taken for people in each frame, the crossings that were nobody's, and the fixtures."""
    pipeline, taken, false_crossings = Pipeline(load_model(), SIZE, LINES, stages=stages), [], 0
    pipeline.remember_fixtures(fixtures)
    for number in range(round(length_s * FPS)):
        frame, people = frames[number % len(frames)]
        for crossing in pipeline.step(frame._replace(time_s=number / FPS)).crossings:
            near = np.concatenate(
                [frames[(round(crossing.time_s * FPS) + step) % len(frames)][1] for step in range(-5, 6)]
            )
            x, y = FEET[[line.name for line in LINES].index(crossing.line)] * SIZE
            false_crossings += not (np.hypot(near["feet_x"] - x, near["feet_y"] - y) < near["height"]).any()
        found = pipeline.pedestrians()
        nobody = found[~(overlaps(found, people) > SAME_PLACE).any(axis=1)]
        taken.append((overlaps(things, nobody) > SAME_PLACE).any(axis=1).sum())
    return np.array(taken), false_crossings, pipeline.fixtures()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("seeds", type=int, nargs="*", default=[0, 1])
    rows = []
    for seed in parser.parse_args().seeds:
        frames, things = film(seed)
        for grid in (True, False):
            taken, crossings, fixtures = run(frames, things, Stages(grid=grid), RUN_S, ())
            again, more, _ = run(frames, things, Stages(grid=grid), RESTART_S, fixtures)
            means = (each.mean() for each in (taken[: 20 * 60 * FPS], taken[GONE_BY_S * FPS :], again))
            rows.append([str(seed), "yes" if grid else "no", *(f"{mean:.2f}" for mean in means), str(crossings + more)])
    print(table(["Seed", "Grid", "First 20 min", "After 30 min", "After a restart", "False crossings"], rows))


if __name__ == "__main__":
    main()

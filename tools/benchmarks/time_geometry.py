"""Measures what 16 lines and 16 zones add to a frame's CPU time.

Two pipelines take turns on each frame, so that a busy machine slows both alike.
"""

import argparse
import time
from pathlib import Path

import numpy as np

from footfall.camera.video import Video
from footfall.model.bundle import load_model
from footfall.pipeline import Pipeline
from footfall.recording.survey import survey
from footfall.site import load_site
from footfall.site.geometry import Geometry, Line, Zone
from footfall.warm_up import warm_up

SHAPES, CORNERS, ROUNDS, ACTIVITY_PERIOD_FRAMES = 16, 8, 5, 7


def time_geometry(video: Path, site_file: Path | None) -> None:
    model, scene = load_model(), load_site(site_file).scene
    warm_up(model)
    lines = tuple(Line(f"line-{n}", ((n + 0.5) / SHAPES, 0), ((n + 0.5) / SHAPES, 1)) for n in range(SHAPES))
    ring = 0.18 * np.exp(2j * np.pi * np.arange(CORNERS) / CORNERS)
    outlines = (ring + complex(0.2 + n % 4 / 5, 0.2 + n // 4 / 5) for n in range(SHAPES))
    zones = tuple(Zone(f"zone-{n}", tuple(zip(at.real, at.imag, strict=True))) for n, at in enumerate(outlines))
    for _ in range(ROUNDS):
        source, pipelines, spent_s = Video(video), [], [0.0, 0.0]
        for geometry in (Geometry(scene), Geometry(scene, lines, zones)):
            pipelines.append(Pipeline(model, source.working_size, geometry.lines, scene.people))
            pipelines[-1].redraw(geometry)
            pipelines[-1].adopt(survey(model, lambda: Video(video).frames(), scene.people))
        for number, frame in enumerate(source.frames(), start=1):
            for which in (number % 2, 1 - number % 2):
                started_s = time.thread_time()
                pipelines[which].step(frame)
                if number % ACTIVITY_PERIOD_FRAMES == 0:
                    pipelines[which].take_activity()
                spent_s[which] += time.thread_time() - started_s
        plain_ms, drawn_ms = (1000 * spent / number for spent in spent_s)
        print(f"one line {plain_ms:.3f} ms, {SHAPES} of each {drawn_ms:.3f} ms: {drawn_ms / plain_ms - 1:+.1%}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("video", type=Path)
    parser.add_argument("site_file", type=Path, nargs="?", help="a site file that gives the perspective")
    options = parser.parse_args()
    time_geometry(options.video, options.site_file)


if __name__ == "__main__":
    main()

"""Usage: make check-fuzz [OPTIONS=MUTANTS]

Runs every mutant that the bundle reader accepts through the whole pipeline, with numba checking bounds.
"""

import os
import sys
from pathlib import Path

os.environ["NUMBA_BOUNDSCHECK"] = "1"
os.environ["NUMBA_CACHE_DIR"] = str(Path(__file__).parents[2] / "build/bounds-checked")  # the cache ignores the flag

import numpy as np

from footfall.base.frame import Size
from footfall.camera.scaling import Scaler
from footfall.pipeline import Pipeline, Survey
from footfall.site.detector import Stages
from footfall.site.geometry import DEFAULT_LINES
from support.bundles import accepted, good, mutant
from support.walkers import Walker, street_pictures

SIZE = Size(192, 144)


def frames(walkers, count):
    return [Scaler(SIZE).from_bgr(bgr, n / 5) for n, bgr in enumerate(street_pictures(walkers, count, SIZE))]


EMPTY, FRAMES = (
    frames([], 1)[0],
    frames([Walker(0.4, 0.6, 0.9, 0.6, (40, 40, 160)), Walker(0, 0.2, 1, 0.9, (9, 9, 9))], 10),
)


def run(model, clipping=True):
    pipeline = Pipeline(model, SIZE, DEFAULT_LINES, stages=Stages(clipping=clipping, verification=True))
    pipeline.adopt(Survey(EMPTY))
    return sum(len(pipeline.step(frame).points) for frame in FRAMES) + len(pipeline.finish().points)


def check_that_bounds_are_checked():
    model = good()
    model.detector.trees.feature[0, 0] = len(model.detector.features.channel)
    try:
        run(model)
    except IndexError:
        return
    sys.exit("An index that is out of range went unnoticed, so this run would prove nothing.")


if __name__ == "__main__":
    check_that_bounds_are_checked()
    mutants, passed, tracked, failed = int(sys.argv[1]) if sys.argv[1:] else 5000, 0, 0, 0
    for seed in range(mutants):
        if model := accepted(mutant(np.random.default_rng(seed))):
            passed += 1
            try:
                tracked += bool(run(model, clipping=seed % 4 > 0))
            except Exception as error:
                failed += 1
                print(f"Seed {seed}: {error!r}", flush=True)
    print(f"{mutants} mutants: {passed} accepted, of which {tracked} tracked someone and {failed} failed.")
    sys.exit(bool(failed))

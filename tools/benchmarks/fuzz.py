"""Mutates the bundled model, and runs each mutant that can be read through the pipeline, with numba checking bounds.

numba cannot check the network's vector loads and stores, so their reach is worked out from its plan.
"""

import argparse
import os
import sys
from functools import cache
from pathlib import Path

os.environ["NUMBA_BOUNDSCHECK"] = "1"
os.environ["NUMBA_CACHE_DIR"] = str(Path(__file__).parents[2] / "build/bounds-checked")  # the cache ignores the flag

import numpy as np

from footfall.base.frame import Size
from footfall.camera.scaling import Scaler
from footfall.kernels.lanes import LANES
from footfall.pipeline import Pipeline, Survey
from footfall.site.detector import Stages
from footfall.site.geometry import DEFAULT_LINES
from footfall.vision.network import plan_network
from support.bundles import accepted, good, mutant
from support.walkers import Walker, street_pictures

SIZE = Size(192, 144)
WALKERS = (Walker(0.4, 0.6, 0.9, 0.6, (40, 40, 160)), Walker(0, 0.2, 1, 0.9, (9, 9, 9)))


@cache
def frames(walkers, count):
    return [Scaler(SIZE).from_bgr(bgr, n / 5) for n, bgr in enumerate(street_pictures(walkers, count, SIZE))]


def check_reach(network):
    steps, places, weights, values = plan_network(network)
    for dense, outputs, inputs, _, first_weight, first, pixels in steps.tolist():
        assert not outputs % LANES, "a layer's outputs are not whole vectors"
        assert first_weight + outputs * (1 + (1 if dense else 3) * inputs) <= len(weights), "it loads past the weights"
        assert places[first : first + pixels, 1].max() + outputs <= len(values), "it stores past the values"


def run(model, clipping=True):
    if model.verifier:
        check_reach(model.verifier.network)
    pipeline = Pipeline(model, SIZE, DEFAULT_LINES, stages=Stages(clipping=clipping, verification=True))
    pipeline.adopt(Survey(frames((), 1)[0]))
    return sum(len(pipeline.step(frame).points) for frame in frames(WALKERS, 10)) + len(pipeline.finish().points)


def check_that_bounds_are_checked():
    model = good()
    model.detector.trees.feature[0, 0] = len(model.detector.features.channel)
    try:
        run(model)
    except IndexError:
        return
    sys.exit("An index that is out of range went unnoticed, so this run would prove nothing.")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("mutants", type=int, nargs="?", default=5000)
    options = parser.parse_args()
    check_that_bounds_are_checked()
    mutants, passed, tracked, failed = options.mutants, 0, 0, 0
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


if __name__ == "__main__":
    main()

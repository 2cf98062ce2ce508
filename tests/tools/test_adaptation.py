import msgspec
import numpy as np
import pytest
from rich.progress import Progress

from footfall.base.errors import FootfallError
from footfall.model.bundle import load_model
from footfall_tools.clips import find_clips
from footfall_tools.evaluation.trial import run_trial, variant
from footfall_tools.training.adaptation import RECIPE, adapt
from footfall_tools.training.recipe import Corrections
from support.bundles import accepted, as_bytes, good
from support.walkers import Walker, film_street

QUICK = msgspec.structs.replace(
    RECIPE, features=100, positives=1200, negatives=800, most_scenes=48, corrections=Corrections(20)
)
FRAMES, WIDTH, HEIGHT = 40, 640, 480


def clip(folder, walkers):
    folder.mkdir()
    film_street(folder / "video.mp4", walkers, FRAMES)
    rows = [
        (
            frame,
            -1,
            WIDTH * x - 0.17 * HEIGHT * one.height,
            HEIGHT * (one.y - one.height),
            0.34 * HEIGHT * one.height,
            HEIGHT * one.height,
            1,
            1,
            1,
        )
        for one in walkers
        for frame, x in enumerate(np.linspace(one.from_x, one.to_x, FRAMES), 1)
    ]
    np.savetxt(folder / "gt.txt", rows, "%g", ",")
    return folder


def errors(folder, model):
    scores = run_trial(find_clips(folder)[0], variant(model, {}), True).tracks
    return scores.misses + scores.false_positives


def test_a_model_that_is_too_timid_for_a_street_learns_to_find_its_people(tmp_path):
    monday = clip(
        tmp_path / "monday", [Walker(0.1, 0.9, 0.9, 0.36, (40, 40, 160)), Walker(0.9, 0.1, 0.45, 0.25, (90, 60, 20))]
    )
    tuesday = clip(tmp_path / "tuesday", [Walker(0.85, 0.15, 0.7, 0.31, (30, 100, 30))])
    timid = good()
    timid.detector.trees.leaves[0] -= 15
    adapted = accepted(as_bytes(adapt(timid, monday, "tuned", Progress(disable=True), QUICK)))
    assert (adapted.name, errors(tuesday, timid)) == ("tuned", FRAMES)
    assert errors(tuesday, adapted) <= FRAMES / 8


def test_what_cannot_be_adapted_gets_a_message(tmp_path):
    hardly_seen = clip(tmp_path / "clip", [Walker(0.1, 0.9, 1.1, 0.5, (40, 40, 160))])
    staged = load_model()
    staged.detector.exits.stage_end[0] = 1
    for model, name, message in [
        (good(), "x", "head to foot"),
        (good(), "a b", "cannot be named"),
        (staged, "x", "stages"),
    ]:
        with pytest.raises(FootfallError, match=message):
            adapt(model, hardly_seen, name, Progress(disable=True))

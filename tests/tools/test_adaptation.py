import sys

import msgspec
import numpy as np
import pytest
from rich.progress import Progress

from footfall.base.errors import FootfallError
from footfall_tools.clips import find_clips
from footfall_tools.evaluation.trial import run_trial, variant
from footfall_tools.training.adaptation import RECIPE, adapt
from footfall_tools.training.recipe import Corrections, Data, VerifierSettings
from footfall_tools.training.score_calibration import rescaled
from support.bundles import accepted, as_bytes, good, without_verifier
from support.walkers import Walker, film_street

QUICK = msgspec.structs.replace(
    RECIPE,
    data=Data(clips=["."], rendered=1, rendered_share=0.1),
    features=100,
    positives=1200,
    negatives=800,
    most_scenes=48,
    corrections=Corrections(20),
    verifier=VerifierSettings(patches=800, shown=12_000, calibration_clips=0),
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


@pytest.fixture(scope="module")
def monday(tmp_path_factory):
    walkers = [Walker(0.1, 0.9, 0.9, 0.36, (40, 40, 160)), Walker(0.9, 0.1, 0.45, 0.25, (90, 60, 20))]
    return clip(tmp_path_factory.mktemp("clips") / "monday", walkers)


@pytest.fixture(scope="module")
def tuesday(tmp_path_factory):
    return clip(tmp_path_factory.mktemp("clips") / "tuesday", [Walker(0.85, 0.15, 0.7, 0.31, (30, 100, 30))])


def test_a_cascade_that_is_too_timid_for_a_street_learns_to_find_its_people(monday, tuesday):
    timid = without_verifier("timid")
    timid.detector.trees.leaves[0] -= 15
    adapted = accepted(as_bytes(adapt(timid, monday, "tuned", Progress(disable=True), QUICK)))
    assert (adapted.name, adapted.verifier, errors(tuesday, timid)) == ("tuned", None, FRAMES)
    assert errors(tuesday, adapted) <= FRAMES / 8


def test_a_verifier_that_is_too_timid_for_a_street_learns_to_find_its_people_and_keeps_its_cascade(monday, tuesday):
    pytest.importorskip("torch")
    timid = good("timid")
    timid = timid._replace(verifier=timid.verifier._replace(network=rescaled(timid.verifier.network, 0.1, -3)))
    adapted = accepted(as_bytes(adapt(timid, monday, "tuned", Progress(disable=True), QUICK)))
    assert (adapted.name, errors(tuesday, timid)) == ("tuned", FRAMES)
    assert errors(tuesday, adapted) <= FRAMES / 8
    np.testing.assert_equal(adapted.detector, timid.detector)


def test_without_pytorch_adapting_a_verifier_names_the_extra_before_it_reads_the_clips(tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "torch", None)
    monkeypatch.delitem(sys.modules, "footfall_tools.training.descent", raising=False)
    with pytest.raises(FootfallError, match=r"needs torch.*\[train\]"):
        adapt(good(), tmp_path, "tuned", Progress(disable=True))


def test_what_cannot_be_adapted_gets_a_message(tmp_path):
    hardly_seen = clip(tmp_path / "clip", [Walker(0.1, 0.9, 1.1, 0.5, (40, 40, 160))])
    staged = without_verifier()
    staged.detector.exits.stage_end[0] = 1
    for model, name, message in [
        (without_verifier(), "x", "head to foot"),
        (without_verifier(), "a b", "cannot be named"),
        (staged, "x", "stages"),
    ]:
        with pytest.raises(FootfallError, match=message):
            adapt(model, hardly_seen, name, Progress(disable=True))

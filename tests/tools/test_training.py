import json
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from typer.testing import CliRunner

from footfall.base.errors import FootfallError
from footfall.model.bundle import load_model, save_model
from footfall.recording.count import count_video
from footfall.site import Site
from footfall.vision.boxes import HIT
from footfall.vision.cascade import Cascade, Detector, Trees
from footfall.vision.clipping import Candidates
from footfall.vision.features import measure, scale_features
from footfall.vision.network import plan_network, run_network
from footfall.vision.pyramid import build_pyramid
from footfall.vision.verifier import MOTOR, MOTOR_PRIOR, RIDER
from footfall_tools.cli import app
from footfall_tools.training import calibration, score_calibration
from footfall_tools.training.float_boost import join_stages, train_stage
from footfall_tools.training.gradient_boost import Grower
from footfall_tools.training.library import load_library
from footfall_tools.training.patches import labelled_patches, no_patches
from footfall_tools.training.pool import haar_pool
from footfall_tools.training.recipe import Data, GradientBoost, StagedCascade
from footfall_tools.training.samples import Quantiser, View
from footfall_tools.training.scenes import make_scene
from support import references
from support.labelled import make_clip, make_training_data, truth
from support.pictures import SIZE, every_window, looked_at

RECIPE = """
name = "drawn"
features = 200
positives = 800
negatives = 1000
most_scenes = 60
[data]
clips = ["clips"]
stills = ["people"]
backdrops = ["empty"]
[corrections]
trees = 10
"""
GRADIENT = RECIPE + '[cascade]\nmethod = "gradient"\nrounds = [6, 12, 24]\ndepth = 3\n'
RENDERED = """
name = "rendered"
features = 60
positives = 150
negatives = 150
most_scenes = 16
[data]
rendered = 3
[cascade]
method = "gradient"
rounds = [6]
[corrections]
trees = 2
[verifier]
layers = [[16, 2], [16, 2], [16, 0]]
patches = 400
shown = 4000
calibration_clips = 1
"""


@pytest.fixture(scope="module")
def data(tmp_path_factory):
    return make_training_data(tmp_path_factory.mktemp("data"))


def train(data, folder, recipe):
    (folder / "recipe.toml").write_text(recipe)
    CliRunner().invoke(app, ["train", str(folder / "recipe.toml"), "--data", str(data)], catch_exceptions=False)
    return folder / "recipe.npz"


def test_training_is_repeatable_and_its_model_counts(data, tmp_path):
    first = train(data, tmp_path, GRADIENT).read_bytes()
    path = train(data, tmp_path, GRADIENT)
    assert path.read_bytes() == first
    crossings = count_video(data / "clips/street/video.mp4", Site(), load_model(path)).crossings
    assert sorted(crossing.direction for crossing in crossings) == ["in", "out"]


def test_a_recipe_with_no_outside_data_trains_a_verifier_that_can_be_trained_further(tmp_path, monkeypatch):
    pytest.importorskip("torch")
    monkeypatch.setattr(score_calibration, "CLIP_S", 1)
    model = load_model(train(tmp_path, tmp_path, RENDERED))
    assert model.verifier.network.layers.tolist() == [[16, 2], [16, 2], [16, 0]]
    save_model(model, tmp_path / "first.npz")
    further = load_model(train(tmp_path, tmp_path, 'base = "first.npz"' + RENDERED.replace("clips = 1", "clips = 0")))
    np.testing.assert_equal(further.detector, model.detector)
    assert 0.5 < np.corrcoef(further.verifier.network.weights, model.verifier.network.weights)[0, 1] < 1


def test_learning_the_classes_changes_no_score_or_box_and_tells_riders_from_walkers():
    descent, random = pytest.importorskip("footfall_tools.training.descent"), np.random.default_rng(0)
    patches, targets = no_patches(1500)
    kinds = random.integers(3, size=len(patches))  # a walker, a cyclist or a motorcyclist
    patches[:] = random.integers(100, 156, patches.shape)
    patches[kinds > 0, 16:] += 40
    patches[kinds == 2, :8] += 40
    targets[:] = np.nan
    targets["rider"], targets["motor"] = kinds > 0, np.where(kinds > 0, kinds == 2, np.nan)
    old = descent.random_network(np.array([[16, 2], [16, 2], [16, 0], [16, 0]], np.int32), random)
    new = descent.with_class_units(old, patches[100:], targets[100:], random)
    before, after = (np.array([run_network(plan_network(one), p).copy() for p in patches[:100]]) for one in (old, new))
    np.testing.assert_allclose(np.delete(after, [RIDER, MOTOR], 1), np.delete(before, [RIDER, MOTOR], 1), atol=1e-5)
    riding = after[:, RIDER] > np.log(descent.USUAL_RIDERS)
    assert (riding * (1 + (after[:, MOTOR] + MOTOR_PRIOR > 0))).tolist() == kinds[:100].tolist()


def test_a_recipe_can_teach_only_the_classes_of_its_base(tmp_path):
    pytest.importorskip("torch")
    save_model(base := load_model(), tmp_path / "base.npz")
    recipe = 'name = "riders"\nbase = "base.npz"\n[data]\nrendered = 1\n[classes]\nstreets = 4\npatches = 300\n'
    layers = load_model(train(tmp_path, tmp_path, recipe)).verifier.network.layers
    assert (layers - base.verifier.network.layers)[:, 0].tolist() == [0, 0, 0, 0, 0, 48, 0]


def test_the_thesis_recipe_gives_stages_of_stumps_on_normalised_brightness(data, tmp_path):
    features, trees, exits, _ = load_model(
        train(data, tmp_path, RECIPE + '[cascade]\nmethod = "stages"\nstages = 4\n')
    ).detector
    assert (set(features.channel), set(features.normaliser)) == ({0}, {1})
    assert trees.feature.shape[1] == 1
    assert len(set(exits.stage_end)) == 4


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("positives", "postives", "postives"),
        ("depth = 3", "depth = 30", "depth"),
        ('["people"]', '["nowhere"]', "nowhere"),
        ('["clips"]', '["empty"]', "no gt.txt"),
        ("[data]", '[data]\nhold_out = ["elsewhere"]', "elsewhere"),
        ('clips = ["clips"]\nstills = ["people"]', "", "no labelled person"),
        ("[6, 12, 24]", "[4000, 4000]", "limit"),
        ("[data]", "[data]\nriders = {elsewhere = [1]}", "riders names .*elsewhere"),
        ("[data]", "[data]\nrendered = -1", "rendered"),
        ("[data]", "[data]\nrendered_share = 2", "rendered_share"),
        ("[data]", "[verifier]\nlayers = [[20, 2], [16, 0]]\n[data]", "layers.*multiple of 16"),
        ("[data]", "[verifier]\nlayers = []\n[data]", "layers"),
        ("[data]", "[verifier]\nlayers = [[16, 2], [99999999999, 0]]\n[data]", "layers"),
        ("[data]", "[verifier]\nlayers = [[512, 1], [512, 1], [16, 0]]\n[data]", "size of the verifier"),
        ("[data]", "[classes]\n[data]", r"\[classes\] needs"),
        ("[data]", "[verifier]\npatches = 0\n[data]", "patches"),
        ("[data]", 'base = "old.npz"\n[data]', r"needs a \[verifier\]"),
        ("[data]", 'base = "old.npz"\n[verifier]\n[data]', "Cannot read the model .*old.npz"),
    ],
)
def test_a_wrong_recipe_is_refused_with_its_cause(data, tmp_path, old, new, cause):
    with pytest.raises(FootfallError, match=cause):
        train(data, tmp_path, GRADIENT.replace(old, new))


def test_only_the_riders_that_a_recipe_lists_are_taught_as_riders(tmp_path):
    make_training_data(tmp_path)
    make_clip(tmp_path / "road", [[*row[:6], 0, 2, 1] if row[1] == 1 else row for row in truth()])
    coco = json.loads((tmp_path / "people/annotations.json").read_text())
    coco["annotations"][0]["id"] = 7
    (tmp_path / "people/annotations.json").write_text(json.dumps(coco))
    library = load_library(Data(["road"], ["people"], riders={"road": [5, 6], "people": [7]}), tmp_path)
    assert [(len(picture.people), len(picture.ignored)) for picture in library.riders] == [(1, 1)] * 3
    assert [len(picture.people) for picture in library.stills] == [1, 2, 2, 2, 2, 2]
    random, taught = np.random.default_rng(0), set()
    for _ in range(40):
        scene = make_scene(library, random, exhaustive=False)
        _, targets = labelled_patches(View(scene, random), np.empty(0, HIT), None)
        taught |= {(scene.riding, rider) for rider in targets["rider"][targets["person"] == 1].tolist()}
    assert taught == {(False, 0), (True, 1)}


def noisy_classes(random, samples=1500, features=60):
    is_person = np.arange(samples) < samples // 2
    values = random.normal(size=(features, samples)) + random.uniform(-0.6, 0.6, (features, 1)) * is_person
    return np.clip(128 + 30 * values, 0, 255).astype(np.uint8), is_person


@pytest.mark.parametrize("seed", range(3))
def test_a_first_split_is_the_best_of_all(seed):
    codes, is_person = noisy_classes(np.random.default_rng(seed), 400, 12)
    with ThreadPoolExecutor(2) as threads:
        tree = Grower(codes, 1, 1.0, np.random.default_rng(0), threads, lambda: None).classifier(is_person, 1, None)

    def gain(feature, code):
        sides = codes[feature] > code, codes[feature] <= code
        return sum((is_person[side] - 0.5).sum() ** 2 / (side.sum() / 4 + 5) for side in sides)

    best = max(gain(feature, code) for feature in range(12) for code in range(3, 255, 4))
    assert gain(tree.feature[0, 0], tree.code[0, 0]) == pytest.approx(best)


@pytest.mark.parametrize("seed", range(3))
def test_early_rejection_loses_no_more_than_its_share(seed):
    sums = np.random.default_rng(seed).normal(0.05, 0.3, (80, 4000)).cumsum(axis=0).astype(np.float32)
    settings = GradientBoost(kept_share=0.9)
    exits, clear = (
        calibration.calibrate(sums, settings, final=True),
        sums[-1] >= settings.least_score + calibration.CLEAR_MARGIN,
    )
    assert 0.9 <= (sums[:, clear] >= exits.reject[:, None]).all(axis=0).mean() < 0.91


@pytest.mark.parametrize("backtrack", [False, True])
@pytest.mark.parametrize("seed", range(3))
def test_a_stage_reaches_the_rates_of_the_thesis(seed, backtrack):
    codes, is_person = noisy_classes(np.random.default_rng(seed))
    stage = train_stage(codes, is_person, StagedCascade(backtrack=backtrack))
    passes = sum(s.vote * ((codes[s.feature] > s.code) == s.person_above) for s in stage.stumps) >= stage.threshold
    assert passes[is_person].mean() == stage.detection_rate >= 0.99
    assert passes[~is_person].mean() == stage.false_positive_rate <= 0.5


@pytest.mark.parametrize("seed", range(8))
def test_early_accept_and_reject_never_change_a_result(seed):
    random, pyramid = np.random.default_rng(seed), build_pyramid(SIZE)
    _, _, channels = looked_at(random)
    pool, windows = haar_pool(40, random), random.permutation(every_window(pyramid))[:700]
    values = measure(channels.integral, pyramid.levels, scale_features(pool), windows)
    quantiser = Quantiser.fitted(values)
    codes = np.ascontiguousarray(quantiser.codes(values).T)
    blends = random.normal(size=(3, 40)) @ values.T
    settings = StagedCascade(detection_rate=0.97, false_positive_rate=0.25, most_classifiers=25)
    stages = [train_stage(codes, blend > np.median(blend), settings) for blend in blends]
    coded, exits = join_stages(stages, 2.0)
    trees = Trees(coded.feature, quantiser.thresholds(coded.feature, coded.code), coded.leaves)
    candidates = Candidates(windows, np.zeros(len(windows), np.float32))
    passed = (
        Cascade(Detector(pool, trees, exits, trees)).scores(channels.integral, pyramid.levels, candidates) > -np.inf
    )

    votes = np.array([references.votes(trees, row)[:, 0] for row in values])
    in_full = [votes[:, exits.stage_end == end].sum(axis=1) >= 2 for end in set(exits.stage_end)]
    assert (passed == np.all(in_full, axis=0)).all()
    assert 5 < passed.sum() < 500
    early = votes[:, : exits.stage_end[0] - 1].cumsum(axis=1)
    assert (early >= 2).any() and (early < exits.reject[: early.shape[1]]).any()

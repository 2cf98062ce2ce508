import io
import pickle
import zipfile

import numpy as np
import pytest

from footfall.base.errors import FootfallError
from footfall.model.bundle import BUNDLED, load_model, read_model, save_model
from support.bundles import as_bytes
from support.stored import STORED

LAYERS, WEIGHTS = "verifier/network/layers.npy", "verifier/network/weights.npy"


def rewritten(path, entry, change):
    with zipfile.ZipFile(BUNDLED) as source, zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as target:
        for name in source.namelist():
            target.writestr(name, change(source.read(name)) if name == entry else source.read(name))
    return path


def as_array(change):
    def rewrite(content):
        stream = io.BytesIO()
        np.save(stream, change(np.load(io.BytesIO(content))))
        return stream.getvalue()

    return rewrite


def layers(*rows):
    return as_array(lambda _: np.array(rows, np.int32))


def test_a_model_without_a_verifier_is_saved_in_format_1_as_it_was_released():
    model = load_model(STORED / "street.npz")
    assert model.verifier is None
    with zipfile.ZipFile(io.BytesIO(as_bytes(model))) as saved, zipfile.ZipFile(STORED / "street.npz") as released:
        assert saved.namelist() == released.namelist()
        assert saved.read("manifest.json") == released.read("manifest.json")


def test_format_2_without_its_verifier_is_refused():
    with zipfile.ZipFile(stream := io.BytesIO(), "w") as target, zipfile.ZipFile(BUNDLED) as source:
        for name in set(source.namelist()) - {WEIGHTS}:
            target.writestr(name, source.read(name))
    with pytest.raises(FootfallError, match="damaged"):
        read_model(stream.getvalue(), "under test")


def test_a_model_survives_being_saved(tmp_path):
    model = load_model()
    save_model(model, tmp_path / "copy.npz")
    np.testing.assert_equal(load_model(tmp_path / "copy.npz"), model)


@pytest.mark.parametrize(
    ("entry", "change", "cause"),
    [
        ("manifest.json", lambda _: b'{"format": 99}', "has format 99"),
        ("manifest.json", lambda _: b"[", "damaged"),
        ("mean_shape.npy", lambda _: bytes(17 << 20), "limit of 16 MB"),
        ("mean_shape.npy", lambda _: pickle.dumps([1]), "damaged"),
        ("mean_shape.npy", as_array(lambda a: a.astype(object)), "damaged"),
        ("detector/trees/feature.npy", as_array(lambda a: a + 10_000), "nodes of the cascade"),
        ("detector/trees/feature.npy", as_array(lambda a: a[:, :-1]), "trees of the cascade"),
        ("detector/trees/leaves.npy", as_array(lambda a: a * np.nan), "leaves of the cascade"),
        ("detector/features/rectangles.npy", as_array(lambda a: a + 1), "rectangles"),
        ("detector/features/channel.npy", as_array(lambda a: -a), "channels"),
        ("detector/exits/stage_end.npy", as_array(lambda a: a * 0), "stage ends"),
        ("person/choices.npy", as_array(lambda a: a + 1), "selectors"),
        (LAYERS, as_array(lambda a: a[:0]), "verifier's layers"),
        (LAYERS, as_array(lambda a: a.ravel()), "verifier's layers"),
        (LAYERS, as_array(lambda a: a.astype(np.int64)), "verifier's layers"),
        (LAYERS, layers((24, 2), (16, 0)), "verifier's layers"),
        (LAYERS, layers((16, 2), (0, 0)), "verifier's layers"),
        (LAYERS, layers((-16, 2), (16, 0)), "verifier's layers"),
        (LAYERS, layers((16, 3), (16, 0)), "verifier's layers"),
        (LAYERS, layers((16, 0)), "verifier's layers"),
        (LAYERS, layers((16, 2)), "verifier's layers"),
        (LAYERS, layers((16, 2), (16, 0), (16, 1), (16, 0)), "verifier's layers"),
        (LAYERS, layers(*[(16, 2)] * 100, (16, 0)), "verifier's layers"),
        (LAYERS, layers((512, 1), (512, 1), (16, 0)), "size of the verifier"),
        (LAYERS, layers((16, 2), (16, 0)), "verifier's weights"),
        (WEIGHTS, as_array(lambda a: a[:-1]), "verifier's weights"),
        (WEIGHTS, as_array(lambda a: a.astype(float)), "verifier's weights"),
        (WEIGHTS, as_array(lambda a: a * np.nan), "verifier's weights"),
        ("verifier/same_person.npy", as_array(lambda a: a[:-1]), "weights for pairs"),
    ],
)
def test_a_wrong_model_is_refused_with_its_cause(tmp_path, entry, change, cause):
    with pytest.raises(FootfallError, match=cause):
        load_model(rewritten(tmp_path / "wrong.npz", entry, change))


@pytest.mark.parametrize("seed", range(3))
def test_a_damaged_file_is_refused_or_is_still_the_same_model(tmp_path, seed):
    random, path, model, refused = np.random.default_rng(seed), tmp_path / "damaged.npz", load_model(), 0
    for _ in range(60):
        content = bytearray(BUNDLED.read_bytes())
        place = random.choice([random.integers(len(content)), -random.integers(1, 1500)])
        content[place] ^= 1 << random.integers(8)
        path.write_bytes(content[:place] if random.random() < 0.2 else content)
        try:
            np.testing.assert_equal(load_model(path), model)
        except FootfallError:
            refused += 1
    assert refused > 30

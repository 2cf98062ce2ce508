"""Models that are wrong in chosen ways, and in random ones."""

import io
import tempfile
import zipfile
from pathlib import Path

import numpy as np

from footfall.base.errors import FootfallError
from footfall.model.bundle import BUNDLED, load_model, read_model, save_model
from footfall.model.structure import LARGEST_NUMBER
from footfall.vision.cascade import Exits, Trees
from support.networks import random_layers, random_network
from support.stored import STORED

INTEGERS = [-(2**31), -1, 0, 1, 2, 3, 4, 11, 12, 13, 15, 16, 17, 31, 32, 33, 2**15, 2**31 - 1]
NUMBERS = [0, 1e-45, 1e-20, 0.49, 1, 19.9, 1e3, 1e6, 3e38, np.inf, np.nan]


def as_bytes(model):
    with tempfile.TemporaryDirectory() as folder:
        save_model(model, path := Path(folder, "model.npz"))
        return path.read_bytes()


def good(name="tuned"):
    return load_model()._replace(name=name)


def without_verifier(name="tuned"):
    """The model of release 0.1.0, in format 1."""
    return load_model(STORED / "street.npz")._replace(name=name)


def with_detector(name, **parts):
    model = good(name)
    return model._replace(detector=model.detector._replace(**parts))


def flat(name, vote, trees=1, nodes=1):
    """Its cascade gives every window the same score, and never stops early."""
    zeros, votes = np.zeros((trees, nodes), np.int32), np.full((trees, nodes + 1, 1), vote / trees, np.float32)
    reject = np.append(np.full(trees - 1, -LARGEST_NUMBER), 0).astype(np.float32)
    exits = Exits(reject, np.full(trees, LARGEST_NUMBER, np.float32), np.full(trees, trees, np.int32))
    return with_detector(name, trees=Trees(zeros, zeros.astype(np.float32), votes), exits=exits)


def blind():
    return flat("blind", -1)


def mutant(rng):
    """The bundled model's file with a few things changed, mostly inside a zip that is still whole."""
    original = BUNDLED.read_bytes()
    if rng.random() < 0.1:
        return _scrambled(original, rng, len(original))
    with zipfile.ZipFile(io.BytesIO(original)) as bundle:
        entries = {name: bundle.read(name) for name in bundle.namelist()}
    if rng.random() < 0.2:
        entries["manifest.json"] = b'{"format": 1, "name": "without a verifier"}'
    elif rng.random() < 0.3:
        entries |= _any_network(rng)
    for name in rng.choice(list(entries), rng.integers(1, 4), replace=False):
        if name.endswith(".json") or rng.random() < 0.1:
            entries[name] = _scrambled(entries[name], rng, 128)
        else:
            np.save(stream := io.BytesIO(), _changed(np.load(io.BytesIO(entries[name])), rng))
            entries[name] = stream.getvalue()
    with zipfile.ZipFile(stream := io.BytesIO(), "w") as bundle:
        for name, content in entries.items():
            bundle.writestr(name, content)
    return stream.getvalue()


def accepted(content):
    try:
        return read_model(content, "under test")
    except FootfallError:
        return None


def _any_network(rng):
    """Entries for other layers, with the right number of weights. Large ones give boxes of any size, anywhere."""
    layers, weights = random_network(random_layers(rng), rng)
    entries = {}
    for name, array in (("layers", layers), ("weights", weights * np.float32(rng.choice([0.5, 1, 2, 1e5])))):
        np.save(stream := io.BytesIO(), array)
        entries[f"verifier/network/{name}.npy"] = stream.getvalue()
    return entries


def _scrambled(content, rng, reach):
    at = rng.integers(min(reach, len(content)))
    return content[:at] + rng.bytes(rng.integers(3)) + content[at + rng.choice([0, 1, 1, 2, 10**7]) :]


def _changed(array, rng):
    chance = rng.random()
    if chance < 0.05:
        return array.astype(rng.choice([">i4", "<i8", "<u4", "<f8", "u1", "<f4", "<i4"]))
    if chance < 0.15:
        shapes = [array[:-1], array[:0], array[..., :1], array.T, array[0], array[None], np.asfortranarray(array)]
        return shapes[rng.integers(len(shapes))]
    if array.dtype.kind == "i":
        value = rng.choice([rng.choice(INTEGERS), array.max(), array.max() + 1, rng.integers(array.max() + 1)])
    else:
        value = rng.choice(NUMBERS) * rng.choice([-1, 1])
    if chance < 0.5:
        array.flat[rng.integers(array.size)] = value
    elif chance < 0.7:
        array[0, ..., rng.integers(array.shape[-1]) if array.ndim > 1 else None] = value
    else:
        array[rng.random(array.shape) < rng.choice([0.1, 1])] = value
    return array

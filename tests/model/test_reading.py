import io
import struct
import tracemalloc
import zipfile

import numpy as np
import pytest

from footfall.base.errors import FootfallError
from footfall.model.bundle import read_model
from footfall.vision.channels import CHANNELS
from footfall.vision.network import PATCH_SHAPE, plan_network, run_network
from footfall.vision.pyramid import WINDOW_COLUMNS, WINDOW_ROWS
from support import references
from support.bundles import accepted, mutant


def test_a_mutant_is_refused_with_a_message_or_has_every_index_in_range():
    rng = np.random.default_rng(0)
    models = list(filter(None, (accepted(mutant(rng)) for _ in range(300))))
    assert 20 < len(models) < 200
    for model in models:
        features, trees, _, corrections = model.detector
        for indices, end in [
            (features.channel, CHANNELS),
            (trees.feature, len(features.channel)),
            (corrections.feature, len(features.channel)),
            (model.person.choices, len(model.person.mean)),
            (features.rectangles[..., 0::2], WINDOW_COLUMNS + 1),
            (features.rectangles[..., 1::2], WINDOW_ROWS + 1),
        ]:
            assert 0 <= indices.min() <= indices.max() < end
    networks = [model.verifier.network for model in models if model.verifier]
    assert 10 < len(networks) < len(models)
    patch = np.zeros(PATCH_SHAPE, np.uint8)
    for network in networks:  # the reference fails if the weights are too few or too many
        assert run_network(plan_network(network), patch).shape == references.network_outputs(*network, patch).shape


@pytest.mark.parametrize("method", [zipfile.ZIP_DEFLATED, zipfile.ZIP_BZIP2])
def test_an_entry_that_lies_about_its_size_is_not_unpacked(method):
    with zipfile.ZipFile(stream := io.BytesIO(), "w", method) as bundle:
        bundle.writestr("manifest.json", bytes(30_000_000))
    bomb = stream.getvalue().replace(struct.pack("<I", 30_000_000), struct.pack("<I", 100))
    tracemalloc.start()
    with pytest.raises(FootfallError, match="damaged"):
        read_model(bomb, "bomb")
    peak_bytes = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak_bytes < 5_000_000

"""What a model holds, and the checks that make it safe for kernels, which test no bounds."""

from typing import NamedTuple

import numpy as np

from footfall.base.arrays import Floats, Ints
from footfall.kernels.lanes import LANES
from footfall.vision.cascade import Detector, Trees
from footfall.vision.channels import CHANNELS
from footfall.vision.features import NORMALISERS
from footfall.vision.grid import CHOICES, SELECTORS, PersonModel
from footfall.vision.network import DENSE, Network, each_layer, multiplications
from footfall.vision.pyramid import WINDOW_COLUMNS, WINDOW_ROWS
from footfall.vision.shape_verifier import SHAPE
from footfall.vision.verifier import PAIR_FEATURES, VerifierModel

MOST_FEATURES, MOST_TREES, MOST_DEPTH, MOST_GRID_FEATURES = 20_000, 5_000, 6, 1_500
MOST_LAYERS, MOST_OUTPUTS, MOST_MULTIPLICATIONS = 16, 512, 30_000_000  # the shipped network needs a tenth as many
MOST_NAME_CHARACTERS = 64
LARGEST_NUMBER = 1e6
LARGEST_CORRECTION = 20.0  # summed over trees; keeps a corrected box finite


class Model(NamedTuple):
    name: str
    detector: Detector
    person: PersonModel
    mean_shape: Floats
    verifier: VerifierModel | None = None


def check_structure(model: Model) -> None:
    """Raise ValueError, naming the first part that is wrong."""
    features, trees, exits, corrections = model.detector
    _require(0 < len(model.name) <= MOST_NAME_CHARACTERS and model.name.isprintable(), "its name")
    count = len(features.channel)
    _require(0 < count <= MOST_FEATURES, "the number of features")
    _indices(features.channel, (count,), CHANNELS, "the features' channels")
    _indices(features.normaliser, (count,), NORMALISERS, "the features' normalisers")
    _rectangles(features.rectangles, count, "the features' rectangles")
    _numbers(features.weights, (count, 2), "the features' weights")

    _trees(trees, count, 1, "the cascade")
    _trees(corrections, count, 3, "the box corrections")
    _require(np.abs(corrections.leaves).max(axis=1).sum(axis=0).max() < LARGEST_CORRECTION, "the box corrections")
    length = len(trees.feature)
    _require(length > 0, "the number of trees")
    _numbers(exits.reject, (length,), "the reject thresholds")
    _numbers(exits.accept, (length,), "the accept thresholds")
    _indices(exits.stage_end, (length,), length + 1, "the stage ends")
    ends = exits.stage_end
    _require(
        ends[-1] == length and ((ends[:-1] == ends[1:]) | (ends[:-1] == np.arange(1, length))).all(), "the stage ends"
    )

    pool = len(model.person.mean)
    _require(0 < pool <= MOST_GRID_FEATURES, "the number of the grid's features")
    _rectangles(model.person.rectangles, pool, "the grid's rectangles")
    _numbers(model.person.mean, (pool,), "the grid's means")
    _numbers(model.person.spread, (pool,), "the grid's spreads")
    _require((model.person.spread > 0).all(), "the grid's spreads")
    _indices(model.person.choices, (SELECTORS, CHOICES), pool, "the grid's selectors")
    _numbers(model.mean_shape, SHAPE, "the mean shape")
    if model.verifier:
        _network(model.verifier.network)
        _numbers(model.verifier.same_person, (PAIR_FEATURES,), "the verifier's weights for pairs")


def check_layers(layers: Ints) -> None:
    part = "the verifier's layers"
    _require(layers.ndim == 2 and 0 < len(layers) <= MOST_LAYERS, part)
    _indices(layers, (len(layers), 2), MOST_OUTPUTS + 1, part)
    outputs, dense = layers[:, 0], layers[:, 1] == DENSE
    _require((outputs > 0).all() and not (outputs % LANES).any() and (layers[:, 1] <= 2).all(), part)
    _require(not dense[0] and dense[-1] and (dense[:-1] <= dense[1:]).all(), part)
    _require(multiplications(layers) <= MOST_MULTIPLICATIONS, "the size of the verifier")


def _network(network: Network) -> None:
    check_layers(network.layers)
    count = sum(layer.outputs * (1 + layer.inputs) for layer in each_layer(network.layers))
    _numbers(network.weights, (count,), "the verifier's weights")


def _require(holds: bool | np.bool_, part: str) -> None:
    if not holds:
        raise ValueError(f"{part} cannot be right")


def _indices(array: np.ndarray, shape: tuple[int, ...], end: int, part: str) -> None:
    _require(array.dtype == np.int32 and array.shape == shape and ((array >= 0) & (array < end)).all(), part)


def _numbers(array: np.ndarray, shape: tuple[int, ...], part: str) -> None:
    _require(array.dtype == np.float32 and array.shape == shape and (np.abs(array) <= LARGEST_NUMBER).all(), part)


def _rectangles(array: np.ndarray, count: int, part: str) -> None:
    _indices(array, (count, 2, 4), WINDOW_ROWS + 1, part)
    _require((array[..., :2] < array[..., 2:]).all() and (array[..., 2] <= WINDOW_COLUMNS).all(), part)


def _trees(trees: Trees, features: int, outputs: int, part: str) -> None:
    _require(trees.feature.ndim == 2, f"the trees of {part}")
    count, nodes = trees.feature.shape
    depths = [2**depth - 1 for depth in range(1, MOST_DEPTH + 1)]
    _require(count <= MOST_TREES and nodes in depths, f"the trees of {part}")
    _indices(trees.feature, (count, nodes), features, f"the nodes of {part}")
    _numbers(trees.threshold, (count, nodes), f"the thresholds of {part}")
    _numbers(trees.leaves, (count, nodes + 1, outputs), f"the leaves of {part}")

"""Networks for the verifier with random weights, or with outputs that a test chooses."""

import numpy as np

from footfall.vision.network import DENSE, Network, each_layer
from footfall.vision.verifier import PAIR_FEATURES, VerifierModel


def random_layers(random):
    convolutions = [(16 * random.integers(1, 4), random.integers(1, 3)) for _ in range(random.integers(1, 7))]
    dense = [(16 * random.integers(1, 4), DENSE) for _ in range(random.integers(1, 4))]
    return np.array(convolutions + dense, np.int32)


def random_network(layers, random):
    rows = [random.normal(0, (2 / each.inputs) ** 0.5, each.outputs * (1 + each.inputs)) for each in each_layer(layers)]
    return Network(layers, np.concatenate(rows).astype(np.float32))


def constant_verifier(outputs, same_person=-20):
    """Gives these outputs, by their numbers, for any patch. `same_person` is the log-odds for any overlapping pair."""
    layers = np.array([(16, 2), (16, DENSE)], np.int32)
    first, last = (np.zeros((each.outputs, 1 + each.inputs), np.float32) for each in each_layer(layers))
    last[list(outputs), 0] = list(outputs.values())
    pairs = np.array([same_person] + [0] * (PAIR_FEATURES - 1), np.float32)
    return VerifierModel(Network(layers, np.append(first, last)), pairs)

"""Teaches a trained verifier who rides, and what. Its scores and boxes stay as they are.

Training the whole network on so many riders makes it worse at finding walkers.
"""

import numpy as np
from numpy.random import Generator
from rich.progress import Progress

from footfall.base.arrays import Bytes
from footfall.base.errors import FootfallError
from footfall.model.structure import Model
from footfall.vision.boxes import HIT
from footfall.vision.network import DENSE
from footfall_tools.training import descent
from footfall_tools.training.patches import gather, labelled_patches, no_patches
from footfall_tools.training.recipe import ClassSettings
from footfall_tools.training.samples import Sampler, View

LEAST_PERSON = 0.5  # a patch that shows less of a person says nothing of their class


def with_classes(
    model: Model, settings: ClassSettings, sampler: Sampler, random: Generator, progress: Progress
) -> Model:
    verifier = model.verifier
    if not verifier or verifier.network.layers[-2:, 1].tolist() != [DENSE, DENSE]:
        raise FootfallError("[classes] needs a verifier whose last two layers are dense.")
    patches, targets = no_patches(settings.patches)
    count = gather(sampler, _people, patches, targets, progress)
    if not (targets["rider"][:count] == 1).any():
        raise FootfallError("The recipe's data has no rider to learn the classes from.")
    network = descent.with_class_units(verifier.network, patches[:count], targets[:count], random)
    return model._replace(verifier=verifier._replace(network=network))


def _people(view: View) -> tuple[Bytes, np.ndarray]:
    patches, targets = labelled_patches(view, np.empty(0, HIT), None)
    shown = targets["person"] > LEAST_PERSON
    return patches[shown], targets[shown]

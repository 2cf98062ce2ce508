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
from footfall.vision.cascade import Cascade
from footfall.vision.network import DENSE
from footfall.vision.verifier import Verifier
from footfall_tools.training import descent
from footfall_tools.training.patches import gather, labelled_patches, no_patches
from footfall_tools.training.recipe import ClassSettings
from footfall_tools.training.samples import Sampler, View

SEARCHED_SHARE = 0.2  # of the scenes, which also give patches of nobody
LEAST_PERSON = 0.5  # a patch that shows less of a person says nothing of their class


def with_classes(
    model: Model, settings: ClassSettings, sampler: Sampler, random: Generator, progress: Progress
) -> Model:
    verifier = model.verifier
    if not verifier or verifier.network.layers[-2:, 1].tolist() != [DENSE, DENSE]:
        raise FootfallError("[classes] needs a verifier whose last two layers are dense.")
    cascade = Cascade(model.detector)

    def take(view: View) -> tuple[Bytes, np.ndarray]:
        """What is mistaken for a person does not ride, or parts of passing cars would be cyclists."""
        searched = view.scene.exhaustive and view.random.random() < SEARCHED_SHARE
        hits = view.hits(cascade) if searched else np.empty(0, HIT)
        patches, targets = labelled_patches(view, hits, Verifier(verifier) if searched else None)
        nobody = searched & (targets["person"] == 0)
        targets["rider"][nobody] = 0
        wanted = nobody | (targets["person"] > LEAST_PERSON)
        return patches[wanted], targets[wanted]

    patches, targets = no_patches(settings.patches)
    count = gather(sampler, take, patches, targets, progress)
    if not (targets["rider"][:count] == 1).any():
        raise FootfallError("The recipe's data has no rider to learn the classes from.")
    network = descent.with_class_units(verifier.network, patches[:count], targets[:count], random)
    return model._replace(verifier=verifier._replace(network=network))

"""Adapts a finished model to one street.

A verifier is trained further, and its cascade is kept. A model without one gets more rounds of boosting after its own
trees, and new box corrections.
"""

import os
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from importlib import import_module
from pathlib import Path

import msgspec
import numpy as np
from numpy.random import Generator
from rich.progress import Progress

from footfall.base.errors import FootfallError
from footfall.camera.decoder import configure_opencv
from footfall.model.structure import MOST_TREES, Model
from footfall.vision.features import Features
from footfall_tools.extras import from_extra
from footfall_tools.training.gradient_boost import CodedTrees
from footfall_tools.training.library import load_library
from footfall_tools.training.own_street import OwnStreet
from footfall_tools.training.recipe import Corrections, Data, GradientBoost, Recipe, VerifierSettings
from footfall_tools.training.rendered import render_streets, rendered_scene
from footfall_tools.training.samples import POSITIVE_OVERLAP, Sampler
from footfall_tools.training.scenes import Scene
from footfall_tools.training.trainer import Trainer
from footfall_tools.training.verifier_trainer import VerifierTrainer

# More trees or longer steps fit the recording more closely, and forget more of what other days look like.
BOOSTING = GradientBoost(rounds=(40, 40), learning_rate=0.1, kept_share=0.97)
RECIPE = Recipe(
    "adapted",
    # A street's labels show neither riders nor where people stand, so rendered scenes keep a verifier from forgetting.
    Data(clips=["."], frames_per_clip=1001, rendered=100, rendered_share=0.25),
    features=800,
    positives=12_000,
    negatives=8_000,
    most_scenes=600,
    corrections=Corrections(trees=60),
    verifier=VerifierSettings(patches=60_000, shown=500_000, rate=0.15, calibration_clips=0),
)


def adapt(base: Model, clips: Path, name: str, progress: Progress, recipe: Recipe = RECIPE) -> Model:
    trees, nodes = base.detector.trees.feature.shape
    if base.verifier:
        with from_extra("train"):  # before anything long is begun
            import_module("footfall_tools.training.descent")
    elif base.detector.exits.stage_end[0] != trees or trees + sum(BOOSTING.rounds) > MOST_TREES:
        raise FootfallError(f"{base.name} cannot be adapted: it has several stages, or too many trees already")
    try:
        recipe = msgspec.convert(msgspec.to_builtins(recipe) | {"name": name}, Recipe)
    except ValueError:
        raise FootfallError(f"a model cannot be named {name!r}: give --output letters, digits, '.' and '-'") from None
    configure_opencv()
    street = OwnStreet(load_library(recipe.data, clips))
    with ThreadPoolExecutor(os.cpu_count()) as threads:
        if base.verifier:
            assert recipe.verifier
            sampler = Sampler(_with_rendered_scenes(street, recipe, progress), recipe.seed, threads)
            trainer = VerifierTrainer(recipe.verifier, sampler, np.random.default_rng(recipe.seed), progress)
            return trainer.verified(base._replace(name=recipe.name))
        adapter = Adapter(base, recipe, Sampler(street.make_scene, recipe.seed, threads), threads, progress)
        return adapter.adapted(msgspec.structs.replace(BOOSTING, depth=nodes.bit_length()))


def _with_rendered_scenes(street: OwnStreet, recipe: Recipe, progress: Progress) -> Callable[[Generator, bool], Scene]:
    streets = render_streets(recipe.data.rendered, recipe.seed, progress)

    def scene(random: Generator, exhaustive: bool) -> Scene:
        rendered = random.random() < recipe.data.rendered_share
        return rendered_scene(streets, random) if rendered else street.make_scene(random, exhaustive)

    return scene


class Adapter(Trainer):
    def __init__(
        self, base: Model, recipe: Recipe, sampler: Sampler, threads: ThreadPoolExecutor, progress: Progress
    ) -> None:
        self._base = base
        super().__init__(recipe, sampler, threads, progress)

    def adapted(self, settings: GradientBoost) -> Model:
        positives, _ = self._on_people("People", POSITIVE_OVERLAP, self._recipe.positives)
        trees, exits = self._soft_cascade(positives, settings, self._base_trees())
        return self._base._replace(name=self._recipe.name, detector=self._detector(trees, exits, self._corrections()))

    def _draw_pool(self) -> Features:
        """The base's features keep their numbers."""
        return Features._make(map(np.concatenate, zip(self._base.detector.features, super()._draw_pool(), strict=True)))

    def _base_trees(self) -> CodedTrees:
        """Each threshold moves to the nearest of the quantiser's 256 steps."""
        (feature, threshold, leaves), (lowest, step) = self._base.detector.trees, self._quantiser
        code = np.clip(np.rint((threshold - lowest[feature]) / step[feature]), -1, 255)
        return CodedTrees(feature, code.astype(np.int32), leaves)

"""Builds a model by its recipe: gather people, then alternately mine mistakes and boost."""

import os
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

import cv2
import numpy as np
from numpy.random import Generator
from rich.progress import Progress

from footfall.base.arrays import Bytes
from footfall.base.errors import FootfallError
from footfall.camera.decoder import configure_opencv
from footfall.model.structure import Model
from footfall.vision.cascade import Cascade, Detector, Exits, Trees
from footfall.vision.features import Features, scale_features
from footfall_tools.extras import from_extra
from footfall_tools.rendering.stills import Stills
from footfall_tools.training.calibration import calibrate, running_sums
from footfall_tools.training.float_boost import Stage, join_stages, train_stage
from footfall_tools.training.gradient_boost import CodedTrees, Grower
from footfall_tools.training.library import Library, load_library
from footfall_tools.training.pool import channel_pool, haar_pool
from footfall_tools.training.priors import learn_priors
from footfall_tools.training.recipe import Data, GradientBoost, Recipe, StagedCascade
from footfall_tools.training.rendered import render_streets, rendered_scene
from footfall_tools.training.samples import NEAR_OVERLAP, POSITIVE_OVERLAP, Quantiser, Sampler, View
from footfall_tools.training.scenes import Scene, make_scene
from footfall_tools.training.verifier_trainer import VerifierTrainer

CALIBRATION_SHARE = 0.12  # of the positives, kept from boosting
CORRECTION_RATE = 0.35
SCENES_FOR_STATISTICS = 300
LEAST_SAMPLES = 10
STAGE_PASSING_SCORE = 3.25  # the score of a window that passes every stage; starting a track takes two such hits
NO_CORRECTIONS = CodedTrees(np.empty((0, 1), np.int32), np.empty((0, 1), np.int32), np.empty((0, 2, 3), np.float32))


def train(recipe: Recipe, root: Path, progress: Progress, base: Model | None = None) -> Model:
    """`root` holds the recipe's data, and `base` is the model that it names."""
    configure_opencv()
    if recipe.verifier or recipe.classes:
        with from_extra("train"):  # before anything long is begun
            from footfall_tools.training.class_trainer import with_classes
    data, random = recipe.data, np.random.default_rng(recipe.seed)
    library = _library(data, root, progress)
    with ThreadPoolExecutor(os.cpu_count()) as threads:

        def sampler_with(streets: int, *, wheels: bool) -> Sampler:
            drawn = render_streets(streets, recipe.seed, progress, wheels=wheels) if streets else []
            return Sampler(partial(_any_scene, library, drawn, data.rendered_share), recipe.seed, threads)

        sampler = sampler_with(data.rendered if recipe.verifier or not base else 0, wheels=False)
        model = base._replace(name=recipe.name) if base else Trainer(recipe, sampler, threads, progress).model()
        if recipe.verifier:
            model = VerifierTrainer(recipe.verifier, sampler, random, progress).verified(model)
        if recipe.classes:
            sampler = sampler_with(recipe.classes.streets, wheels=True)
            model = with_classes(model, recipe.classes, sampler, random, progress)
    return model


def _library(data: Data, root: Path, progress: Progress) -> Library | None:
    if data.rendered and not (data.clips or data.stills or data.backdrops):
        return None
    reading = progress.add_task("Reading the data", total=None)
    library = load_library(data, root)
    progress.remove_task(reading)
    return library


def _any_scene(
    library: Library | None, streets: list[Stills], rendered_share: float, random: Generator, exhaustive: bool
) -> Scene:
    if library is None or (streets and random.random() < rendered_share):
        return rendered_scene(streets, random)
    return make_scene(library, random, exhaustive)


class Trainer:
    def __init__(self, recipe: Recipe, sampler: Sampler, threads: ThreadPoolExecutor, progress: Progress) -> None:
        self._recipe, self._sampler, self._threads, self._progress = recipe, sampler, threads, progress
        self._random = np.random.default_rng(recipe.seed)
        self._pool = self._draw_pool()
        self._table = scale_features(self._pool)
        self._few_scenes = min(SCENES_FOR_STATISTICS, recipe.most_scenes)

        def typical(view: View) -> np.ndarray:
            return view.values(
                self._table, np.vstack([view.windows_on_people(NEAR_OVERLAP)[0], view.false_positives(None)[:8]])
            )

        self._quantiser = Quantiser.fitted(np.vstack(list(sampler.each(typical, self._few_scenes, exhaustive=True))))

    def model(self) -> Model:
        settings = self._recipe.cascade
        positives, _ = self._on_people("People", POSITIVE_OVERLAP, self._recipe.positives)
        trees, exits = (
            self._stages(positives, settings)
            if isinstance(settings, StagedCascade)
            else self._soft_cascade(positives, settings)
        )
        detector = self._detector(trees, exits, self._corrections())
        return Model(self._recipe.name, detector, *learn_priors(self._sampler, self._few_scenes, self._random))

    def _draw_pool(self) -> Features:
        draw = haar_pool if isinstance(self._recipe.cascade, StagedCascade) else channel_pool
        return draw(self._recipe.features, self._random)

    def _soft_cascade(
        self, positives: Bytes, settings: GradientBoost, trees: CodedTrees | None = None
    ) -> tuple[CodedTrees, Exits]:
        """Each round adds trees, for the mistakes of those before it. Early rounds take long steps, to reject early."""
        kept_back, positives = np.split(positives, [max(1, round(CALIBRATION_SHARE * len(positives)))])
        samples, cascade = [positives], None
        if trees:
            exits = calibrate(running_sums(trees, _by_feature([kept_back])), settings, final=False)
            cascade = Cascade(self._detector(trees, exits))
        for number, length in enumerate(settings.rounds, 1):
            samples.append(self._mistakes(f"Round {number}: mining", cascade))
            codes = _by_feature(samples)
            rate = min(settings.learning_rate * (settings.rounds[-1] / length) ** 0.5, 1)
            grower = self._grower(f"Round {number}: boosting", codes, settings.depth, rate, length)
            trees = grower.classifier(np.arange(codes.shape[1]) < len(positives), length, trees)
            sums = running_sums(trees, _by_feature([kept_back]))
            exits = calibrate(sums, settings, final=number == len(settings.rounds))
            cascade = Cascade(self._detector(trees, exits))
            passed = (sums >= exits.reject[:, None]).all(axis=0).mean()
            self._progress.log(
                f"Round {number}: {len(samples[-1])} negatives mined; {passed:.0%} of unseen positives pass"
            )
        assert trees is not None
        return trees, exits

    def _stages(self, positives: Bytes, settings: StagedCascade) -> tuple[CodedTrees, Exits]:
        """Each stage learns from all the positives, and from negatives that those before it pass (Seitner 3.3.3)."""
        stages: list[Stage] = []
        cascade = None
        for number in range(1, settings.stages + 1):
            negatives = self._mistakes(f"Stage {number}: mining", cascade)
            if stages and len(negatives) < LEAST_SAMPLES:
                break
            codes = _by_feature([positives, negatives])
            stage = train_stage(codes, np.arange(codes.shape[1]) < len(positives), settings)
            stages.append(stage)
            rates = f"D = {stage.detection_rate:.3f}, F = {stage.false_positive_rate:.3f}"
            cascade = Cascade(self._detector(*join_stages(stages, STAGE_PASSING_SCORE)))
            self._progress.log(f"Stage {number}: {len(stage.stumps)} weak classifiers, {rates}")
        return join_stages(stages, STAGE_PASSING_SCORE)

    def _corrections(self) -> CodedTrees:
        settings = self._recipe.corrections
        if not settings.trees:
            return NO_CORRECTIONS
        codes, targets = self._on_people("Boxes", NEAR_OVERLAP, self._recipe.positives)
        return self._grower(
            "Boxes: boosting", _by_feature([codes]), settings.depth, CORRECTION_RATE, settings.trees
        ).corrector(targets, settings.trees)

    def _on_people(self, title: str, least_overlap: float, wanted: int) -> tuple[Bytes, np.ndarray]:
        def take(view: View) -> tuple[np.ndarray, ...]:
            windows, corrections = view.windows_on_people(least_overlap)
            return self._quantiser.codes(view.values(self._table, windows)), corrections

        codes, corrections = self._gather(title, take, wanted, wanted, exhaustive=False)
        if len(codes) < LEAST_SAMPLES:
            raise FootfallError(
                "The recipe's data has too few people who are upright, mostly in view and over 24 px tall."
            )
        return codes, corrections

    def _mistakes(self, title: str, cascade: Cascade | None) -> Bytes:
        def take(view: View) -> tuple[np.ndarray, ...]:
            return (self._quantiser.codes(view.values(self._table, view.false_positives(cascade))),)

        return self._gather(title, take, self._recipe.negatives, self._recipe.most_scenes, exhaustive=True)[0]

    def _gather(
        self,
        title: str,
        take: Callable[[View], tuple[np.ndarray, ...]],
        wanted: int,
        most_scenes: int,
        exhaustive: bool,
    ) -> list[np.ndarray]:
        task = self._progress.add_task(title, total=1)
        parts, found = [], 0
        for part in self._sampler.each(take, most_scenes, exhaustive):
            parts.append(part)
            found += len(part[0])
            self._progress.update(task, completed=max(found / wanted, len(parts) / most_scenes))
            if found >= wanted:
                break
        return [np.concatenate(column) for column in zip(*parts, strict=True)]

    def _grower(self, title: str, codes: Bytes, depth: int, learning_rate: float, trees: int) -> Grower:
        task = self._progress.add_task(title, total=trees)
        return Grower(codes, depth, learning_rate, self._random, self._threads, lambda: self._progress.advance(task))

    def _detector(self, trees: CodedTrees, exits: Exits, corrections: CodedTrees = NO_CORRECTIONS) -> Detector:
        """Keep only the features in use, in the order of their first use, so that the early trees' lie together."""
        uses = np.concatenate([trees.feature.ravel(), corrections.feature.ravel()])
        used = uses[np.sort(np.unique(uses, return_index=True)[1])]
        renumbered = np.zeros(len(self._pool.channel), np.int32)
        renumbered[used] = np.arange(len(used))
        cascade, corrector = (
            Trees(renumbered[t.feature], self._quantiser.thresholds(t.feature, t.code), t.leaves)
            for t in (trees, corrections)
        )
        return Detector(self._pool.take(used), cascade, exits, corrector)


def _by_feature(samples: list[Bytes]) -> Bytes:
    return np.asarray(cv2.transpose(np.vstack(samples)), np.uint8)

"""Trains the verifier on a cascade's proposals, then learns which of its detections are of the same person."""

import math
from itertools import combinations

import numpy as np
from numpy.random import Generator
from rich.progress import Progress

from footfall.base.arrays import Bools, Bytes, Doubles, Floats
from footfall.base.errors import FootfallError
from footfall.model.structure import Model
from footfall.vision.boxes import EVEN_CONFIDENCE, from_rectangles
from footfall.vision.cascade import Cascade
from footfall.vision.network import Network
from footfall.vision.verifier import MOST_EXPECTED, PAIR_FEATURES, Verifier, VerifierModel, pair_features, touching
from footfall_tools.extras import from_extra
from footfall_tools.rendering.footage import findable
from footfall_tools.training.patches import (
    PERSON_OVERLAP,
    closeness,
    expected_boxes,
    gather,
    labelled_patches,
    no_patches,
)
from footfall_tools.training.recipe import VerifierSettings
from footfall_tools.training.samples import Sampler, View
from footfall_tools.training.score_calibration import judged_detections, rescaled

ROUNDS = ((0.25, 0.12), (0.6, 0.33), (1.0, 0.55))  # the share of the patches by each one's end, and its share of steps
SCENES_FOR_PAIRS = 600
RIDGE = 1e-2  # holds a logistic fit's weights finite when its classes do not overlap


class VerifierTrainer:
    def __init__(self, settings: VerifierSettings, sampler: Sampler, random: Generator, progress: Progress) -> None:
        with from_extra("train"):
            from footfall_tools.training import descent
        self._descent, self._settings = descent, settings
        self._sampler, self._random, self._progress = sampler, random, progress

    def verified(self, model: Model) -> Model:
        """The model with a verifier: a new one, or its own trained further."""
        cascade = Cascade(model.detector)
        network = self._network(cascade, model.verifier.network if model.verifier else None)
        verifier = VerifierModel(network, self._same_person(cascade, network))
        if self._settings.calibration_clips:
            verifier = verifier._replace(network=self._calibrated(model._replace(verifier=verifier), network))
        return model._replace(verifier=verifier)

    def _network(self, cascade: Cascade, network: Network | None) -> Network:
        """Each round adds patches, with the mistakes of the network so far among them, and learns from them all."""
        settings, descent = self._settings, self._descent
        steps = settings.shown // descent.BATCH + 1
        first = network or descent.random_network(np.array(settings.layers, np.int32), self._random)
        learner, losses = descent.Learner(first, steps, settings.rate), []
        patches, targets = no_patches(settings.patches)
        count, task = 0, self._progress.add_task("Verifier: learning", total=steps)

        def advance(loss: float) -> None:
            losses.append(loss)
            self._progress.advance(task)

        for number, (patch_share, step_share) in enumerate(ROUNDS, 1):
            end = round(patch_share * settings.patches)
            count += self._gather(cascade, network, patches[count:end], targets[count:end])
            if not (targets["person"][:count] == 1).any():
                raise FootfallError("The recipe's data has nobody for the verifier to learn from.")
            learner.learn(patches[:count], targets[:count], math.ceil(step_share * steps), self._random, advance)
            network = learner.network()
            self._progress.log(f"Verifier, round {number}: {count} patches, loss {np.mean(losses[-100:]):.3f}")
        return learner.network()

    def _gather(self, cascade: Cascade, network: Network | None, patches: Bytes, targets: np.ndarray) -> int:
        def take(view: View) -> tuple[Bytes, np.ndarray]:
            return labelled_patches(view, view.hits(cascade), _verifier_of(network) if network else None)

        return gather(self._sampler, take, patches, targets, self._progress)

    def _same_person(self, cascade: Cascade, network: Network) -> Floats:
        def pairs(view: View) -> list[tuple[float, ...]]:
            """For each two overlapping detections of people: whether they are of one, then their features."""
            people = from_rectangles(view.scene.people)
            expected = expected_boxes(people[findable(people, view.scene.frame.size)], view.random, MOST_EXPECTED // 2)
            found = _verifier_of(network).verify(view.picture, expected, view.hits(cascade))
            shared = np.column_stack([closeness(found, view.scene), np.full(len(found), PERSON_OVERLAP / 2)])
            owner = shared.argmax(axis=1)
            on_person = (owner < len(people)) & (found["confidence"] > EVEN_CONFIDENCE - 1)
            found, owner = found[on_person], owner[on_person]
            return [
                (owner[i] == owner[j], *pair_features(found[i], found[j]))
                for i, j in combinations(range(len(found)), 2)
                if touching(found[i], found[j])
            ]

        scenes = min(SCENES_FOR_PAIRS, self._settings.patches // 100 + 1)
        rows = np.reshape([row for rows in self._sampler.each(pairs, scenes) for row in rows], (-1, 1 + PAIR_FEATURES))
        return fit_logistic(rows[:, 1:], rows[:, 0] > 0).astype(np.float32)

    def _calibrated(self, model: Model, network: Network) -> Network:
        clips = self._progress.track(range(self._settings.calibration_clips), description="Verifier: calibration")
        odds, right = map(np.concatenate, zip(*(judged_detections(model, clip) for clip in clips), strict=True))
        scale, offset = fit_logistic(np.column_stack([odds, np.ones(len(odds))]), right)
        self._progress.log(f"Verifier: scores are scaled by {scale:.2f} and raised by {offset:.2f}")
        return rescaled(network, scale, offset) if scale > 0 else network


def _verifier_of(network: Network) -> Verifier:
    """Each scene needs one of its own, since a verifier remembers what it has tried."""
    return Verifier(VerifierModel(network, np.zeros(PAIR_FEATURES, np.float32)))


def fit_logistic(features: Doubles, answers: Bools) -> Doubles:
    """The weights of the features that best give the log-odds of the answers, by Newton's method."""
    weights = np.zeros(features.shape[1])
    for _ in range(30):
        chances = 1 / (1 + np.exp(-np.clip(features @ weights, -30, 30)))
        curvature = (features.T * chances * (1 - chances)) @ features + RIDGE * np.eye(len(weights))
        weights += np.linalg.solve(curvature, features.T @ (answers - chances) - RIDGE * weights)
    return weights

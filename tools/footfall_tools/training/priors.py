"""Learns the two fixed descriptions of a person: the grid's Gaussians, and the mean shape for verification."""

import numpy as np
from numpy.random import Generator

from footfall.base.arrays import Floats
from footfall.vision.grid import CHOICES, SELECTORS, PersonModel, pool_values
from footfall.vision.shape_verifier import Segmenter
from footfall_tools.training.pool import haar_rectangles
from footfall_tools.training.samples import Sampler, View

GRID_FEATURES = 400  # shared by all selectors; each costs every place eight bytes, and time in every update


def learn_priors(sampler: Sampler, scenes: int, random: Generator) -> tuple[PersonModel, Floats]:
    rectangles = np.array([haar_rectangles(random, least_cells=2) for _ in range(GRID_FEATURES)])

    def describe(view: View) -> list[tuple[np.ndarray, np.ndarray]]:
        luma, segmenter = view.street.luma, Segmenter()
        return [(pool_values(rectangles, luma, box), segmenter.figure(luma, box)) for box in view.people]

    values, figures = map(
        np.array, zip(*(person for people in sampler.each(describe, scenes) for person in people), strict=True)
    )
    choices = np.array([random.choice(GRID_FEATURES, CHOICES, replace=False) for _ in range(SELECTORS)], np.int32)
    shape = figures.mean(axis=0)
    person = PersonModel(rectangles, values.mean(axis=0), values.std(axis=0) + np.float32(1e-3), choices)
    return person, (shape / max(shape.max(), 1e-6)).astype(np.float32)

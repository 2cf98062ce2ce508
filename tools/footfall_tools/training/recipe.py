"""The recipe file, which says what a model is trained on and how."""

from pathlib import Path
from typing import Annotated

import msgspec
import numpy as np
from msgspec import Meta, Struct

from footfall.base.errors import FootfallError
from footfall.base.toml import parse_toml
from footfall.model.structure import (
    MOST_DEPTH,
    MOST_FEATURES,
    MOST_LAYERS,
    MOST_MULTIPLICATIONS,
    MOST_NAME_CHARACTERS,
    MOST_OUTPUTS,
    MOST_TREES,
    check_layers,
)

Share = Annotated[float, Meta(gt=0, le=1)]
TreeCount = Annotated[int, Meta(ge=1, le=MOST_TREES)]
Depth = Annotated[int, Meta(ge=1, le=MOST_DEPTH)]
Samples = Annotated[int, Meta(ge=10, le=1_000_000)]


class Section(Struct, frozen=True, forbid_unknown_fields=True):
    pass


class Data(Section, frozen=True):
    clips: list[str] = []  # a clip's folder, or a folder of such
    stills: list[str] = []  # COCO folders in which only the labelled people are used
    backdrops: list[str] = []  # COCO folders whose images without annotations have no people
    # For a clip's folder, the frames whose rows of class 2 are true riders. For stills, the ids of riders' annotations.
    riders: dict[str, list[int]] = {}
    frames_per_clip: Annotated[int, Meta(ge=2)] = 100  # at most, evenly spread; each is held in memory
    paste: bool = True  # cut people out, and paste them into other pictures as crowds
    hold_out: list[str] = []  # places to leave out, for validation
    rendered: Annotated[int, Meta(ge=0, le=100_000)] = 0  # streets to draw; each takes 200 kB of memory
    rendered_share: Share = 0.5  # of the scenes, if there is other data too


class GradientBoost(Section, frozen=True, tag_field="method", tag="gradient"):
    """One soft cascade of trees on all channels."""

    # The number of trees that each round adds.
    rounds: Annotated[tuple[TreeCount, ...], Meta(min_length=1, max_length=10)] = (8, 16, 32, 50, 54)
    depth: Depth = 4
    learning_rate: Share = 0.27  # in the last round
    kept_share: Share = 0.94  # the share of accepted windows on people that early rejection must keep
    least_score: Annotated[float, Meta(ge=-10, le=10)] = -0.5  # lower passes more people, and more doubtful boxes


class StagedCascade(Section, frozen=True, tag_field="method", tag="stages"):
    """The thesis's cascade: stages of single Haar-like features on brightness (Seitner 3.3)."""

    stages: Annotated[int, Meta(ge=1, le=30)] = 13
    detection_rate: Share = 0.99
    false_positive_rate: Share = 0.5
    most_classifiers: Annotated[int, Meta(ge=1, le=1000)] = 200  # in one stage
    backtrack: bool = True  # FloatBoost; without it, plain asymmetric AdaBoost


class Corrections(Section, frozen=True):
    trees: Annotated[int, Meta(ge=0, le=500)] = 60
    depth: Depth = 4


class VerifierSettings(Section, frozen=True):
    # Outputs and stride, as in the model file.
    layers: tuple[tuple[int, int], ...] = ((32, 2), (32, 1), (64, 2), (64, 1), (64, 2), (96, 0), (16, 0))
    patches: Annotated[int, Meta(ge=10, le=10_000_000)] = 1_000_000  # each takes 4.6 kB of memory
    shown: Annotated[int, Meta(ge=10)] = 10_000_000  # patches in all, with repeats
    rate: Share = 1.0  # of the usual learning rate
    calibration_clips: Annotated[int, Meta(ge=0, le=1000)] = 24  # rendered, to scale the score on

    def __post_init__(self) -> None:
        try:
            check_layers(np.clip(self.layers, -1, MOST_OUTPUTS + 1).astype(np.int32))
        except ValueError as error:
            raise ValueError(
                f"{error}. Each layer is [outputs, stride], with a multiple of 16 outputs up to {MOST_OUTPUTS}. "
                "Convolutions, of stride 1 or 2, come first, and dense layers, of stride 0, come last. "
                f"There may be {MOST_LAYERS} layers and {MOST_MULTIPLICATIONS:,} multiplications"
            ) from None


class ClassSettings(Section, frozen=True):
    streets: Annotated[int, Meta(ge=1, le=100_000)] = 5000  # to draw, with many riders and motorcycles
    patches: Annotated[int, Meta(ge=10, le=1_000_000)] = 200_000  # each takes 10 kB of memory


class Recipe(Section, frozen=True):
    name: Annotated[str, Meta(pattern=rf"^[\w.-]{{1,{MOST_NAME_CHARACTERS}}}\Z")]
    data: Data
    base: str = ""  # a model, from the recipe's folder: its cascade is kept, and its verifier is trained further
    seed: Annotated[int, Meta(ge=0)] = 0
    features: Annotated[int, Meta(ge=10, le=MOST_FEATURES)] = 3000
    positives: Samples = 60_000
    negatives: Samples = 30_000  # in each round or stage
    most_scenes: Samples = 4000  # the most that are searched for negatives
    cascade: GradientBoost | StagedCascade = GradientBoost()
    corrections: Corrections = Corrections()
    verifier: VerifierSettings | None = None
    classes: ClassSettings | None = None

    def __post_init__(self) -> None:
        if self.base and not (self.verifier or self.classes):
            raise ValueError("a recipe with a base needs a [verifier] section or [classes]; nothing else is trained")
        if self.classes and not (self.verifier or self.base):
            raise ValueError("[classes] needs a [verifier] section or a base")
        cascade = self.cascade
        trees = cascade.stages * cascade.most_classifiers if isinstance(cascade, StagedCascade) else sum(cascade.rounds)
        if trees > MOST_TREES:
            raise ValueError(f"the cascade could have {trees} trees, and the limit is {MOST_TREES}")


def load_recipe(path: Path) -> Recipe:
    try:
        return msgspec.convert(parse_toml(path.read_text("utf-8-sig")), Recipe, str_keys=True)
    except OSError as error:
        raise FootfallError(f"Cannot read the recipe {path}: {error.strerror}.") from error
    except ValueError as error:
        raise FootfallError(f"{path}: {error}") from error

"""Recall against precision, for the detections before tracking."""

from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

from footfall.base.arrays import Doubles
from footfall_tools.evaluation.trial import ClipResult


def recall_precision(results: list[ClipResult]) -> tuple[Doubles, Doubles]:
    """Recall and precision at each threshold of confidence, from the highest down, over all the clips together."""
    order = np.argsort(-np.concatenate([result.confidences for result in results]), kind="stable")
    found = np.concatenate([result.correct for result in results])[order].cumsum()
    return found / max(_people(results), 1), found / np.arange(1, len(found) + 1)


def average_precision(results: list[ClipResult]) -> float | None:
    recall, precision = recall_precision(results)
    return 100 * float(np.diff(recall, prepend=0) @ precision) if _people(results) else None


def _people(results: list[ClipResult]) -> int:
    return sum(result.tracks.people for result in results if result.tracks)


def draw_curves(trials: dict[str, list[ClipResult]], path: Path) -> None:
    figure = Figure(figsize=(8, 5.5), layout="constrained")
    axes = figure.add_subplot(xlabel="Recall", ylabel="Precision", xlim=(0, 1), ylim=(0, 1.01))
    curves = [axes.plot(*recall_precision(results))[0] for results in trials.values()]
    legend = axes.legend(
        curves,
        [f"{name} (AP {average_precision(results) or 0:.1f})" for name, results in trials.items()],
        loc="lower left",
    )
    for text in legend.get_texts():
        text.set_parse_math(False)
    axes.grid(alpha=0.3)
    figure.savefig(path, dpi=120)

"""The results as Markdown tables."""

from collections.abc import Iterable
from statistics import fmean

from footfall_tools.evaluation.crossings import count_error, crossing_f1
from footfall_tools.evaluation.curves import average_precision
from footfall_tools.evaluation.trial import ClipResult
from footfall_tools.markdown import table

FIGURES = ("CPU ms", "AP", "misses", "false boxes", "MOTA", "IDF1", "crossing F1", "count error %", "counted / true")


def clip_table(results: list[ClipResult]) -> str:
    rows = [(result.clip, *_figures([result])) for result in results]
    return table(("clip", *FIGURES), rows + [("all", *_figures(results))] * (len(results) > 1))


def line_table(results: list[ClipResult]) -> str:
    rows = [(result.clip, *score, count_error([score])) for result in results for score in result.lines]
    return table(("clip", "line", "direction", "true", "counted", "within 1 s", "count error %"), rows)


def variant_table(trials: dict[str, list[ClipResult]]) -> str:
    return table(("model", *FIGURES), [(name, *_figures(results)) for name, results in trials.items()])


def _figures(results: list[ClipResult]) -> tuple[object, ...]:
    """Time and the tracking scores are means over the clips. Boxes and crossings are summed."""
    tracks = [result.tracks for result in results if result.tracks]
    lines = [score for result in results for score in result.lines]
    return (
        f"{fmean(result.cpu_ms for result in results):.2f}",
        average_precision(results),
        sum(scores.misses for scores in tracks) if tracks else None,
        sum(scores.false_positives for scores in tracks) if tracks else None,
        _mean(scores.mota for scores in tracks),
        _mean(scores.idf1 for scores in tracks),
        crossing_f1(lines),
        count_error(lines),
        f"{sum(score.counted for score in lines)} / {sum(score.true for score in lines)}" if lines else None,
    )


def _mean(values: Iterable[float | None]) -> float | None:
    known = [value for value in values if value is not None]
    return fmean(known) if known else None

"""The results as Markdown tables."""

from collections.abc import Iterable, Sequence
from statistics import fmean

from footfall_tools.evaluation.crossings import LineScore, count_error, crossing_f1
from footfall_tools.evaluation.curves import average_precision
from footfall_tools.evaluation.trial import ClipResult
from footfall_tools.markdown import table

FIGURES = ("CPU ms", "AP", "misses", "false boxes", "MOTA", "IDF1", "crossing F1", "count error %", "counted / true")
CYCLIST_FIGURES = ("cyclist F1", "cyclist error %", "cyclists counted / true")


def clip_table(results: list[ClipResult]) -> str:
    groups = [(result.clip, [result]) for result in results]
    return _figure_table("clip", groups + [("all", results)] * (len(results) > 1))


def line_table(results: list[ClipResult]) -> str:
    rows = [
        (result.clip, kind, *score, count_error([score]))
        for result in results
        for kind, scores in (("pedestrian", result.lines), ("cyclist", result.cyclist_lines))
        for score in scores
    ]
    return table(("clip", "kind", "line", "direction", "true", "counted", "within 1 s", "count error %"), rows)


def variant_table(trials: dict[str, list[ClipResult]]) -> str:
    return _figure_table("model", list(trials.items()))


def _figure_table(head: str, groups: Sequence[tuple[str, list[ClipResult]]]) -> str:
    """The cyclists' columns are left out if no clip lists a cyclist."""
    has_cyclists = any(result.cyclist_lines for _, results in groups for result in results)
    heads = (head, *FIGURES, *(CYCLIST_FIGURES if has_cyclists else ()))
    return table(heads, [(name, *_figures(results))[: len(heads)] for name, results in groups])


def _figures(results: list[ClipResult]) -> tuple[object, ...]:
    """Time and the tracking scores are means over the clips. Boxes and crossings are summed."""
    tracks = [result.tracks for result in results if result.tracks]
    return (
        f"{fmean(result.cpu_ms for result in results):.2f}",
        average_precision(results),
        sum(scores.misses for scores in tracks) if tracks else None,
        sum(scores.false_positives for scores in tracks) if tracks else None,
        _mean(scores.mota for scores in tracks),
        _mean(scores.idf1 for scores in tracks),
        *_crossing_figures([score for result in results for score in result.lines]),
        *_crossing_figures([score for result in results for score in result.cyclist_lines]),
    )


def _crossing_figures(lines: list[LineScore]) -> tuple[object, ...]:
    totals = f"{sum(score.counted for score in lines)} / {sum(score.true for score in lines)}" if lines else None
    return crossing_f1(lines), count_error(lines), totals


def _mean(values: Iterable[float | None]) -> float | None:
    known = [value for value in values if value is not None]
    return fmean(known) if known else None

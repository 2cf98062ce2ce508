"""The report as CSV."""

import csv
import math
from collections.abc import Iterator
from typing import TextIO

import numpy as np

from footfall.report.spreadsheet import as_text
from footfall_tools.report.flows import LineFlows, SiteFlows, Total
from footfall_tools.report.period import Period, Step
from footfall_tools.store.schema import QUARTER_S

HEADER = (
    *("site", "line", "start", "end", "in", "out", "coverage", "notes", "changes"),
    *("cyclists_in", "cyclists_out", "doubted_s", "doubt", "in_label", "out_label"),
)


class CsvTable:
    def __init__(self, file: TextIO, period: Period, step: Step) -> None:
        self._bins = bins = period.bins[step]
        self._times = [start.isoformat() for start in bins.starts]
        self._starts_s = period.start_s + QUARTER_S * bins.edges
        self._writer = csv.writer(file)
        self._writer.writerow(HEADER)

    def add(self, site: SiteFlows) -> None:
        changes: dict[int, list[str]] = {}
        for time, text in site.changes:
            changes.setdefault(int(np.searchsorted(self._starts_s, time.timestamp(), "right")) - 1, []).append(text)
        for line in site.lines:
            self._writer.writerows(self._rows(site.name, line, changes))

    def _rows(self, site: str, line: LineFlows, changes: dict[int, list[str]]) -> Iterator[list[object]]:
        bins, names = self._bins, (as_text(site), as_text(line.name))
        notes = {note: where.tolist() for note, where in line.notes(bins).items() if where.any()}
        words = {labels: (as_text(labels.inward), as_text(labels.outward)) for labels in line.labels}
        classes = (line.pedestrians.totals(bins).each(), line.cyclists.totals(bins).each())
        doubts = (line.doubt.seconds(bins).tolist(), line.doubt.main_causes(bins))
        figures = zip(*classes, *doubts, line.labels_in(bins), strict=True)
        for index, (pedestrians, cyclists, doubted_s, cause, labels) in enumerate(figures):
            noted = " ".join([note for note, where in notes.items() if where[index]])
            yield [
                *(*names, *self._times[index : index + 2], *_counts(pedestrians), f"{pedestrians.coverage:.3f}", noted),
                *("; ".join(changes.get(index, ())), *_counts(cyclists)),
                *(math.ceil(round(doubted_s, 6)) if pedestrians.seen else "", as_text(cause)),
                *(words[labels] if labels else ("", "")),
            ]


def _counts(total: Total) -> tuple[int | str, int | str]:
    return (total.inward, total.outward) if total.seen else ("", "")

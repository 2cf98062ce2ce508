"""The report as CSV."""

from collections.abc import Iterator
from typing import TextIO

import numpy as np

from footfall.report.totals_csv import TotalsRow, write_totals
from footfall_tools.report.flows import LineFlows, SiteFlows, Total
from footfall_tools.report.period import Period, Step
from footfall_tools.store.schema import QUARTER_S


class CsvTable:
    def __init__(self, file: TextIO, period: Period, step: Step) -> None:
        self._file = file
        self._bins = bins = period.bins[step]
        self._times = [start.isoformat() for start in bins.starts]
        self._starts_s = period.start_s + QUARTER_S * bins.edges
        self._excluded = ~period.kept[bins.edges[:-1]]
        write_totals(file, ())

    def add(self, site: SiteFlows) -> None:
        changes: dict[int, list[str]] = {}
        for time, text in site.changes:
            changes.setdefault(int(np.searchsorted(self._starts_s, time.timestamp(), "right")) - 1, []).append(text)
        for line in site.lines:
            write_totals(self._file, self._rows(site.name, line, changes), header=False)

    def _rows(self, site: str, line: LineFlows, changes: dict[int, list[str]]) -> Iterator[TotalsRow]:
        bins, flagged = self._bins, line.notes(self._bins) | {"excluded": self._excluded}
        notes = {note: where.tolist() for note, where in flagged.items() if where.any()}
        classes = (line.pedestrians.totals(bins).each(), line.cyclists.totals(bins).each())
        doubts = (line.doubt.seconds(bins).tolist(), line.doubt.main_causes(bins))
        figures = zip(*classes, *doubts, line.labels_in(bins), strict=True)
        for index, (pedestrians, cyclists, doubted_s, cause, labels) in enumerate(figures):
            yield TotalsRow(
                site,
                line.name,
                self._times[index],
                self._times[index + 1],
                pedestrians.coverage,
                _counts(pedestrians),
                _counts(cyclists),
                doubted_s,
                cause,
                labels,
                " ".join([note for note, where in notes.items() if where[index]]),
                "; ".join(changes.get(index, ())),
            )


def _counts(total: Total) -> tuple[int, int] | None:
    return (total.inward, total.outward) if total.seen else None

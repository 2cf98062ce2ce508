"""The CSV of totals by clock time, which a fleet's report and a survey both write."""

import csv
import math
from collections.abc import Iterable
from typing import NamedTuple, TextIO

from footfall.report.spreadsheet import as_text
from footfall.site.geometry import Labels

COLUMNS = (
    *("site", "line", "start", "end", "in", "out", "coverage", "notes", "changes"),
    *("cyclists_in", "cyclists_out", "doubted_s", "doubt", "in_label", "out_label"),
)


class TotalsRow(NamedTuple):
    """One line in one period."""

    site: str
    line: str
    start: str  # ISO 8601, with the offset from UTC
    end: str
    coverage: float  # the share of the period that was observed
    pedestrians: tuple[int, int] | None  # in and out; None if none of the period was observed
    cyclists: tuple[int, int] | None
    doubted_s: float
    doubt: str  # the cause that stood longest
    labels: Labels | None
    notes: str = ""
    changes: str = ""


def write_totals(file: TextIO, rows: Iterable[TotalsRow], *, header: bool = True) -> None:
    """`file` must have been opened with newline=""."""
    writer = csv.writer(file)
    if header:
        writer.writerow(COLUMNS)
    writer.writerows(map(_cells, rows))


def _cells(row: TotalsRow) -> tuple[object, ...]:
    """What is not known is empty, and never 0."""
    labels = (as_text(row.labels.inward), as_text(row.labels.outward)) if row.labels else ("", "")
    return (
        *(as_text(row.site), as_text(row.line), row.start, row.end, *(row.pedestrians or ("", ""))),
        *(f"{row.coverage:.3f}", row.notes, row.changes, *(row.cyclists or ("", ""))),
        *(math.ceil(round(row.doubted_s, 6)) if row.pedestrians else "", as_text(row.doubt), *labels),
    )

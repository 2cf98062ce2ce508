"""The report as CSV."""

import csv
import math
from collections.abc import Iterable
from typing import TextIO

import numpy as np

from footfall.report.spreadsheet import as_text
from footfall_tools.report.flows import SiteFlows, Total
from footfall_tools.report.period import Period, Step

HEADER = (
    *("site", "line", "start", "end", "in", "out", "coverage", "notes", "changes"),
    *("cyclists_in", "cyclists_out", "doubted_s", "doubt"),
)


def write_csv(file: TextIO, sites: Iterable[SiteFlows], period: Period, step: Step) -> None:
    bins = period.bins[step]
    times = [start.isoformat() for start in bins.starts]
    starts_s = np.array([start.timestamp() for start in bins.starts])
    writer = csv.writer(file)
    writer.writerow(HEADER)
    for site in sites:
        changes: dict[int, list[str]] = {}
        for time, text in site.changes:
            changes.setdefault(int(np.searchsorted(starts_s, time.timestamp(), "right")) - 1, []).append(text)
        for line in site.lines:
            names, notes = (as_text(site.name), as_text(line.name)), line.notes(bins)
            classes = (line.pedestrians.totals(bins).each(), line.cyclists.totals(bins).each())
            doubts = (line.doubt.seconds(bins).tolist(), line.doubt.main_causes(bins))
            for index, (pedestrians, cyclists, doubted_s, cause) in enumerate(zip(*classes, *doubts, strict=True)):
                noted = " ".join(note for note, where in notes.items() if where[index])
                row = [*names, *times[index : index + 2], *_counts(pedestrians), f"{pedestrians.coverage:.3f}", noted]
                row += ["; ".join(changes.get(index, ())), *_counts(cyclists)]
                row += [math.ceil(round(doubted_s, 6)) if pedestrians.seen or doubted_s else "", as_text(cause)]
                writer.writerow(row)


def _counts(total: Total) -> tuple[int | str, int | str]:
    return (total.inward, total.outward) if total.seen else ("", "")

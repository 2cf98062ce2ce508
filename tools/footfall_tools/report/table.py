"""The report as CSV."""

import csv
from collections.abc import Iterable
from typing import TextIO

import numpy as np

from footfall.report.spreadsheet import as_text
from footfall_tools.report.flows import SiteFlows
from footfall_tools.report.period import Period, Step

HEADER = ("site", "line", "start", "end", "in", "out", "coverage", "notes", "changes")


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
            totals, names = line.totals(bins), (as_text(site.name), as_text(line.name))
            for index, (inward, outward, coverage, seen) in enumerate(zip(*totals[:4], strict=True)):
                counts = (inward, outward) if seen else ("", "")
                notes = " ".join(note for note, where in totals.notes.items() if where[index])
                changed = "; ".join(changes.get(index, ()))
                writer.writerow((*names, *times[index : index + 2], *counts, f"{coverage:.3f}", notes, changed))

"""The comparison with a baseline as CSV."""

import csv
from collections.abc import Iterable, Mapping
from typing import TextIO

from footfall.report.spreadsheet import as_text
from footfall_tools.report.comparison import LineComparison
from footfall_tools.report.flows import SiteFlows

HEADER = (
    *("site", "line", "class", "baseline_mean_day", "mean_day", "change", "change_low", "change_high"),
    *("control", "control_change", "like_hours", "baseline_days", "days", "notes"),
)


class ComparisonTable:
    def __init__(self, file: TextIO) -> None:
        self._writer = csv.writer(file)
        self._writer.writerow(HEADER)

    def add(self, site: SiteFlows, comparisons: Mapping[str, LineComparison]) -> None:
        for line, (estimates, control, cautions) in comparisons.items():
            for kind, found in estimates.items():
                self._writer.writerow(
                    [
                        *(as_text(site.name), as_text(line), kind, *_numbers(found.mean_days or (None, None), 1)),
                        *_numbers((found.change, *(found.interval or (None, None))), 4),
                        *(as_text(control), *_numbers([found.control_change], 4), f"{found.hours:g}", *found.days),
                        "; ".join(filter(None, [found.limit, *cautions])),
                    ]
                )


def _numbers(values: Iterable[float | None], decimals: int) -> list[str]:
    return ["" if value is None else f"{value:z.{decimals}f}" for value in values]

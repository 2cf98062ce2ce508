"""One figure for a site of several lines: the sum of those that were counted at the same time."""

from collections.abc import Sequence

import numpy as np

from footfall_tools.report.flows import ClassFlows, ClassName, SiteFlows

LEAST_SHARED = 0.5  # of the best observed line's time; less sums more lines, over less time


def lines_counted_together(periods: Sequence[SiteFlows]) -> list[str]:
    """Of one site in one or more periods. A line that was renamed, or added late, is not summed with the others."""
    found = [{line.name: line.pedestrians.observed_s > 0 for line in site.lines} for site in periods]
    seen = {name: [one[name] for one in found] for name in found[0] if all(name in one for one in found)}
    chosen: list[str] = []
    for name in sorted(seen, key=lambda name: -sum(map(np.count_nonzero, seen[name]))):
        trial = [*chosen, name]
        if all(
            np.all([one[line] for line in trial], axis=0).sum() >= LEAST_SHARED * one[trial[0]].sum() for one in found
        ):
            chosen = trial
    return sorted(chosen)


def summed_lines(site: SiteFlows, names: Sequence[str], kind: ClassName) -> ClassFlows:
    """In each quarter, over as much time as the least observed of the lines has."""
    lines = [line.classes[kind].known() for line in site.lines if line.name in names]
    observed_s = np.min([line.observed_s for line in lines], axis=0)
    shares = [observed_s / np.where(observed_s > 0, line.observed_s, 1) for line in lines]
    inward, outward = np.sum([share * np.array(line[:2]) for share, line in zip(shares, lines, strict=True)], axis=0)
    return ClassFlows(inward, outward, observed_s, {})

"""The change in one flow from a baseline to a period, on the times of the week that both observed."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from footfall.base.arrays import Bools, Doubles
from footfall_tools.report.flows import ClassFlows
from footfall_tools.report.interval import Days, half_width
from footfall_tools.report.mean_day import LEAST_SLOT_S
from footfall_tools.report.period import SLOTS, Period
from footfall_tools.store.schema import QUARTER_S

CELLS = 7 * SLOTS  # the quarters of an hour of a week
LEAST_DAYS = 7  # in each period; fewer show too little of how days differ
LEAST_CROSSINGS = 20  # in each period; with fewer, the error of the change's logarithm is far from symmetrical
LEAST_EXPECTED = 0.5  # people in a day, for the variance of its departure

Pair = tuple[ClassFlows, ClassFlows]  # in the baseline and in the period


class Estimate(NamedTuple):
    """Changes are shares: 0.2 is a rise of a fifth. What cannot be given is None, and `limit` then says why."""

    limit: str = ""
    hours: float = 0  # of the week, that were compared
    days: tuple[int, int] = (0, 0)  # in the baseline and in the period
    mean_days: tuple[float, float] | None = None  # over those hours
    change: float | None = None  # beyond the control's, if there is one
    interval: tuple[float, float] | None = None
    control_change: float | None = None

    @property
    def is_clear(self) -> bool:
        return bool(self.interval and (self.interval[0] > 0 or self.interval[1] < 0))


class Quarters(NamedTuple):
    """Quarters of an hour from both periods."""

    side: np.ndarray  # 0 in the baseline, and 1 in the period
    cell: np.ndarray
    day: np.ndarray  # an index among the days that are compared

    def by_cell(self, values: Doubles) -> np.ndarray:
        return np.bincount(self.side * CELLS + self.cell, values, 2 * CELLS).reshape(2, CELLS)


class Fit(NamedTuple):
    """One site's flow, as a level for each side times a pattern over the week."""

    levels: Doubles  # people in the compared hours of one week, by side
    crossings: Doubles  # as counted, by side
    counted: Doubles  # by day
    expected: Doubles
    weight: Doubles

    @property
    def departure(self) -> Doubles:
        return (self.counted - self.expected) / np.where(self.expected > 0, self.expected, 1)


def estimate_change(periods: tuple[Period, Period], flows: Pair, control: Pair | None = None) -> Estimate:
    """With a control, only the time that both sites observed is used."""
    sites = [_joined(pair, periods) for pair in (flows, control) if pair]
    ordinal = np.concatenate([period.days for period in periods])
    side = np.repeat([0, 1], [period.quarters for period in periods])
    cell = np.concatenate([SLOTS * period.weekdays + period.slots for period in periods])
    used = _like_quarters(Quarters(side, cell, ordinal), [observed_s for _, observed_s in sites])
    if not used.any():
        return Estimate(f"no time of the week was observed in both periods{' at both sites' * bool(control)}")
    ordinals, first, day = np.unique(ordinal[used], return_index=True, return_inverse=True)
    quarters = Quarters(side[used], cell[used], day)
    day_side, cells = quarters.side[first], np.unique(quarters.cell)
    own, *others = (_fit(quarters, people[used], observed_s[used]) for people, observed_s in sites)
    before, after = own.levels / len(np.unique(cells // SLOTS))
    found = Estimate("", len(cells) / 4, (int((day_side == 0).sum()), int(day_side.sum())), (before, after))
    if not before or not all(other.levels.all() for other in others):
        return found._replace(limit="nobody was counted " + ("at the control site" if before else "in the baseline"))

    ratio, departure = after / before, own.departure
    chance_variance = sum(1 / np.maximum(fit.expected, LEAST_EXPECTED) for fit in (own, *others))
    for other in others:
        # The control's days get the site's weights, so that weather which both share cancels out.
        levels = other.levels * np.bincount(day_side, own.weight * (1 + other.departure))
        if not levels.all():
            return found._replace(limit="the control site counted nobody on the days when this one did")
        found = found._replace(control_change=levels[1] / levels[0] - 1)
        ratio, departure = ratio * levels[0] / levels[1], departure - other.departure
    found = found._replace(change=ratio - 1)
    busy = own.weight > 0  # a day with only times at which nobody ever passes shows nothing
    if np.bincount(day_side[busy], minlength=2).min() < LEAST_DAYS:
        return found._replace(limit=f"too few days for an interval: each period needs {LEAST_DAYS} with crossings")
    if min(fit.crossings.min() for fit in (own, *others)) < LEAST_CROSSINGS:
        return found._replace(limit=f"too few crossings for an interval: each period needs {LEAST_CROSSINGS}")
    columns = (ordinals, day_side == 0, departure, np.asarray(chance_variance), own.weight)
    factor = math.exp(half_width(Days._make(column[busy] for column in columns)))
    return found._replace(interval=(ratio / factor - 1, ratio * factor - 1))


def _joined(pair: Pair, periods: Sequence[Period]) -> tuple[Doubles, Doubles]:
    """The people and the observed time in each quarter of both periods."""
    inward, outward, observed_s = np.hstack([one.known(at.kept)[:3] for one, at in zip(pair, periods, strict=True)])
    return inward + outward, observed_s


def _like_quarters(every: Quarters, observed_s: Sequence[Doubles]) -> Bools:
    everywhere = np.all(observed_s, axis=0)
    enough = np.all([every.by_cell(one * everywhere) >= LEAST_SLOT_S for one in observed_s], axis=(0, 1))
    return everywhere & enough[every.cell]


def _fit(quarters: Quarters, people: Doubles, observed_s: Doubles) -> Fit:
    side, cell, day = quarters
    cell_s = np.maximum(quarters.by_cell(observed_s), 1)
    means = QUARTER_S * quarters.by_cell(people) / cell_s
    levels = means.sum(axis=1)
    pattern = (means / np.where(levels > 0, levels, 1)[:, None]).mean(axis=0)[cell]
    expected, weight = levels[side] * pattern * observed_s / QUARTER_S, pattern * observed_s / cell_s[side, cell]
    return Fit._make([levels, np.bincount(side, people), *(np.bincount(day, n) for n in (people, expected, weight))])

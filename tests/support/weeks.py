"""Synthetic weeks at a site and at a control site, with a known change from the baseline."""

from datetime import date, timedelta
from functools import cache
from typing import NamedTuple
from zoneinfo import ZoneInfo

import numpy as np

from footfall_tools.report.flows import ClassFlows
from footfall_tools.report.like_hours import estimate_change
from footfall_tools.report.period import Period
from footfall_tools.store.inserts import insert
from footfall_tools.store.schema import quarters as quarters_table

FIRST = date(2027, 3, 1)
GROUP = 1.5  # people who pass together, on average


class Street(NamedTuple):
    baseline_days: int = 28
    days: int = 28
    apart_days: int = 14
    people_a_day: float = 3000
    spread: float = 0.15  # of a day's logarithm
    correlation: float = 0.5  # between one day and the next
    rain: float = 0.0  # the share of days that lose two fifths of their people, in spells
    gaps: bool = True
    control: bool = False  # it has another rhythm, and shares the weather and a seasonal rise of 30%


@cache
def periods_of(baseline_days, days, apart_days):
    second = FIRST + timedelta(baseline_days + apart_days)
    spans = ((FIRST, baseline_days), (second, days))
    return tuple(Period(first, first + timedelta(length - 1), ZoneInfo("Europe/London")) for first, length in spans)


def rhythm(hours, weekend, commuters=True):
    """The share of a day's people in a quarter of an hour, roughly."""
    peaks = 9 * 0.4 ** ((hours - 8.3) ** 2) + 8 * 0.5 ** ((hours - 17.5) ** 2)
    strolling = 0.05 + 3 * 0.93 ** ((hours - 13.5) ** 2)
    if commuters:
        return np.where(weekend, 1.3 * strolling, peaks + strolling) / 200
    return np.where(weekend, 4, 1.5) * strolling / 200


def lingering(rng, days, correlation):
    values = rng.normal(size=days)
    for day in range(1, days):
        values[day] = correlation * values[day - 1] + (1 - correlation**2) ** 0.5 * values[day]
    return values


def observed(rng, quarters, gaps):
    """Outages of hours or days, and quarters that are partly blind."""
    share = np.ones(quarters)
    if gaps:
        for _ in range(rng.poisson(quarters / 500)):
            start = rng.integers(quarters)
            share[start : start + int(rng.exponential(60))] = 0
        share *= np.where(rng.random(quarters) < 0.03, rng.random(quarters), 1)
    return share


def simulate(rng, street, rise):
    """Returns the periods, the site's flows in each, and the control's or None."""
    periods = periods_of(*street[:3])
    length = sum(street[:3])
    weather = np.exp(street.spread * lingering(rng, length, street.correlation))
    wet = lingering(rng, length, street.correlation) > np.quantile(rng.normal(size=1000), 1 - street.rain)
    weather *= np.where(wet & (street.rain > 0), 0.6, 1)
    sites = []
    for is_site in (True, False)[: 1 + street.control]:
        own = np.exp(street.control * street.spread / 2 * lingering(rng, length, street.correlation))
        own *= np.exp(street.spread / 3 * rng.normal(size=length))
        pair = []
        for later, period in enumerate(periods):
            level = street.people_a_day * ((1 + rise * is_site) * (1 + 0.3 * street.control)) ** later
            share, day = observed(rng, period.quarters, street.gaps), period.days - FIRST.toordinal()
            mean = level * (weather * own)[day] * rhythm(period.slots / 4, period.weekend, is_site) * share
            groups = rng.poisson(mean / GROUP / 2, (2, period.quarters))
            inward, outward = (groups + rng.poisson((GROUP - 1) * groups)).astype(float)
            pair.append(ClassFlows(inward, outward, 900 * share, {}))
        sites.append(tuple(pair))
    return periods, sites[0], sites[1] if street.control else None


def store_flows(database, site, period, pedestrians, cyclists=None, line="middle", model="street-2"):
    """As the sums of a device's records, which takes far less time than storing those."""
    seen = np.flatnonzero(pedestrians.observed_s)
    inward, outward, *riders = np.array([*pedestrians[:2], *(cyclists or ())[:2]], int)[:, seen].tolist()
    columns = (period.start_s + 900 * seen).tolist(), inward, outward, pedestrians.observed_s[seen].tolist(), *riders
    rows = [
        (site, at_s, line, "pole-7", model, 1, at_s, inward, outward, observed_s, 0, 0, *(riders or (None, None)), 0)
        for at_s, inward, outward, observed_s, *riders in zip(*columns, strict=True)
    ]
    with database.transaction(exclusive=True) as connection:
        insert(connection, quarters_table, rows)


def trials(street, rise, count, seed=0):
    rng = np.random.default_rng(seed)
    return [estimate_change(*simulate(rng, street, rise)) for _ in range(count)]


def covered(estimates, truth):
    """The share of the intervals that hold the true change."""
    return np.mean([one.interval[0] <= truth <= one.interval[1] for one in estimates if one.interval])

"""Shares, lengths of time and causes of doubt, as the page words them."""

import math
from datetime import datetime
from typing import cast

from footfall.base.arrays import Bools
from footfall.counting.doubt import EXPLANATIONS
from footfall.report.chart import runs_of
from footfall_tools.report.days import WEEKDAYS
from footfall_tools.report.period import Period

DAY, MINUTE = "%a %d %b %Y", "%a %d %b %Y, %H:%M %Z"
MOST_RUNS = 3  # of times of day, that are listed


def share(part: float) -> str:
    """A percentage that is never rounded up to 100% or down to 0%."""
    return "<0.1%" if 0 < part < 0.001 else f"{math.floor(round(1000 * part, 6)) / 10:g}%"


def duration(length_s: float) -> str:
    """A short time is never rounded down to nothing."""
    if (seconds := max(round(length_s), 1)) < 60:
        return f"{seconds}\N{NO-BREAK SPACE}s"
    hours, minutes = divmod(round(length_s / 60), 60)
    return " ".join(
        f"{number:,}\N{NO-BREAK SPACE}{unit}" for number, unit in ((hours, "h"), (minutes, "min")) if number
    )


def span(start: datetime, end: datetime) -> str:
    return f"{start.strftime(MINUTE)} to {end.strftime('%H:%M %Z' if start.date() == end.date() else MINUTE)}"


def days(period: Period) -> str:
    return f"{period.first.strftime(DAY)} to {period.last.strftime(DAY)}"


def count_of_days(number: int) -> str:
    return f"{number:,} {'day' if number == 1 else 'days'}"


def weekend(period: Period) -> str:
    return " and ".join(WEEKDAYS[day] for day in period.calendar.weekend)


def mean(people: float | None) -> str:
    """A small mean keeps a decimal, so that it does not pass for nobody."""
    return "\N{EN DASH}" if people is None else f"{people:.1f}" if 0 < people < 9.95 else f"{people:,.0f}"


def change(part: float) -> str:
    return f"{part:+z,.1%}".replace("-", "\N{MINUS SIGN}")


def slots(first: int, after_last: int) -> str:
    """Of the day's quarters of an hour."""
    return " to ".join(f"{edge // 4:02}:{edge % 4 * 15:02}" for edge in (first, after_last))


def times_of_day(quarters: Bools) -> str:
    """`quarters` has a value for each quarter of an hour of the day."""
    runs = [slots(*run) for run in runs_of(quarters)]
    return " and ".join(runs) if len(runs) <= MOST_RUNS else f"in {len(runs)} parts of the day"


def explain(cause: str) -> str:
    newer = f'the device gave the cause "{cause}", which this version of Footfall does not know'
    return cast(dict[str, str], EXPLANATIONS).get(cause, newer)

"""Shares, lengths of time and causes of doubt, as the page words them."""

import math
from datetime import datetime
from typing import cast

from footfall.base.arrays import Bools
from footfall.counting.doubt import EXPLANATIONS
from footfall_tools.report.period import runs_of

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


def times_of_day(quarters: Bools) -> str:
    """`quarters` has a value for each quarter of an hour of the day."""
    runs = [" to ".join(f"{edge // 4:02}:{edge % 4 * 15:02}" for edge in run) for run in runs_of(quarters)]
    return " and ".join(runs) if len(runs) <= MOST_RUNS else f"in {len(runs)} parts of the day"


def explain(cause: str) -> str:
    newer = f'the device gave the cause "{cause}", which this version of Footfall does not know'
    return cast(dict[str, str], EXPLANATIONS).get(cause, newer)

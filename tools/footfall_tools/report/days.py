"""Which days are left out of the means, and which are the weekend, as the user names them."""

import re
from collections.abc import Sequence
from datetime import date
from typing import NamedTuple

from footfall.base.errors import FootfallError

WEEKDAYS = ("Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday")
DATES = re.compile(r"(\d{4}-\d\d-\d\d)(?:\s*\.\.\s*(\d{4}-\d\d-\d\d))?")


class Exclusion(NamedTuple):
    """The days from the first to the last, or one weekday of every week."""

    first: date
    last: date
    weekday: int | None
    reason: str

    def covers(self, day: date) -> bool:
        return self.first <= day <= self.last and self.weekday in (None, day.weekday())

    def __str__(self) -> str:
        days = str(self.first) if self.first == self.last else f"{self.first} to {self.last}"
        days = days if self.weekday is None else f"every {WEEKDAYS[self.weekday]}"
        return f"{days} ({self.reason})" if self.reason else days


class Calendar(NamedTuple):
    exclusions: tuple[Exclusion, ...] = ()
    weekend: tuple[int, ...] = (5, 6)


USUAL_CALENDAR = Calendar()


def read_calendar(excluded: Sequence[str], weekend: str) -> Calendar:
    days = [_weekday(name) for name in weekend.split(",")]
    if None in days:
        raise FootfallError(f"--weekend is {weekend!r}, and must be days of the week, such as fri,sat")
    return Calendar(tuple(map(_exclusion, excluded)), tuple(sorted({day for day in days if day is not None})))


def read_days(text: str, option: str) -> tuple[date, date]:
    """One day, or the first and the last."""
    try:
        if found := DATES.fullmatch(text.strip()):
            first, last = date.fromisoformat(found[1]), date.fromisoformat(found[2] or found[1])
            if first <= last:
                return first, last
    except ValueError:
        pass
    raise FootfallError(f"{option} is {text!r}, and must be a day such as 2027-03-17, or 2027-03-01..2027-03-28")


def _exclusion(text: str) -> Exclusion:
    days, _, reason = text.encode(errors="replace").decode().partition("=")
    if (weekday := _weekday(days)) is not None:
        return Exclusion(date.min, date.max, weekday, reason.strip())
    return Exclusion(*read_days(days, "--exclude"), None, reason.strip())


def _weekday(name: str) -> int | None:
    name = name.strip().capitalize()
    return next((day for day, whole in enumerate(WEEKDAYS) if name in (whole, whole[:3], f"{whole}s")), None)

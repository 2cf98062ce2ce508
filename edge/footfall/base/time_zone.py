"""The time zone that a user names."""

import re
from datetime import timedelta, timezone, tzinfo
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError, available_timezones

import tzlocal

from footfall.base.errors import FootfallError

OFFSET = re.compile(r"(?:UTC|GMT)?([+-])(0?\d|1[0-4])(?::?(00|15|30|45))?")


def find_zone(name: str | None) -> tzinfo:
    """By default, this computer's. An offset such as +01:00 is a zone whose clocks never change."""
    if name and (offset := OFFSET.fullmatch(name.strip().upper())):
        sign, hours, minutes = offset.groups("0")
        return timezone(int(f"{sign}1") * timedelta(hours=int(hours), minutes=int(minutes)))
    try:
        return ZoneInfo(_as_listed(name)) if name else tzlocal.get_localzone()
    except (ZoneInfoNotFoundError, ValueError, OSError):
        which = repr(name) if name else "of this computer"
        raise FootfallError(f"the time zone {which} is unknown: give --timezone one such as Europe/London") from None


def _as_listed(name: str) -> str:
    typed = name.strip().replace(" ", "_").casefold()
    return next((listed for listed in available_timezones() if listed.casefold() == typed), name)

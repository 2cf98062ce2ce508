"""What cameras and recorders say in their files' names: the order, and the time."""

import re
from collections.abc import Iterator
from contextlib import suppress
from datetime import UTC, datetime
from itertools import product
from pathlib import Path

# GOPR0007 or GX010007 is the first chapter of recording 7, and GP010007 or GX020007 is the second.
GOPRO = re.compile(r"G(?:OPR|[PHXL](\d\d))(\d{4})", re.IGNORECASE)
NUMBER = re.compile(r"(?P<channel>(?<![a-z])(?:ch|channel|cam|camera)[-_ ]?\d\d?(?!\d))|\d+")

YEAR, SHORT_YEAR, MONTH, DAY = r"(?P<year>20\d\d)", r"(?P<year>\d\d)", r"(?P<month>\d\d)", r"(?P<day>\d\d)"
TIME = (
    r"(?P<before>[-_. T/]| - |[ _]at[ _])?(?P<hour>\d\d|\d(?=[.:]\d\d[.:]))[-_.:h]?(?P<minute>\d\d)[-_.:m]?"
    r"(?P<second>\d\d)(?:\.?\d{3})?(?!\d)s?(?:\s?(?P<half>[AP]M))?(?P<offset>Z(?![A-Za-z])|[+-][01]\d:?(?:00|30|45))?"
)
# A form with a whole year is tried before any with a short one, which could be a time of day if it had dots.
FORMS = [
    [
        re.compile(r"(?<!\d)(?=" + between.join(order) + TIME + ")")
        for order in ((year, MONTH, DAY), (DAY, MONTH, year), (MONTH, DAY, year))
    ]
    for year, between in ((YEAR, "[-_.]?"), (SHORT_YEAR, "[-_]?"))
]
UNIX_TIME = re.compile(r"(?<![0-9A-Za-z])(1[5-9]\d{8})(?:\d{3})?(?![0-9A-Za-z])")


def times_in_name(path: Path) -> dict[int, datetime]:
    """The first time in the name, for each order of year, month and day that fits. The date may be the folder's."""
    for forms, text in product(FORMS, (path.stem, f"{path.parent.name}/{path.stem}")):
        if times := {order: time for order, form in enumerate(forms) if (time := next(_times(form, text, path), None))}:
            return times
    unix = UNIX_TIME.search(path.stem)
    return {0: datetime.fromtimestamp(int(unix[1]), UTC)} if unix else {}


def _times(form: re.Pattern[str], text: str, path: Path) -> Iterator[datetime]:
    for found in form.finditer(text):
        if found.start("hour") < len(text) - len(path.stem):
            continue  # a folder's own time is not that of each file in it
        hour = int(found["hour"]) % 12 + 12 * (found["half"] == "PM") if found["half"] else int(found["hour"])
        # Without the T of ISO 8601, what looks like an offset is a serial number. Pixel phones name files in UTC.
        offset = "Z" if path.stem.startswith("PXL_") else found["before"] == "T" and found["offset"]
        date = f"20{found['year'][-2:]}-{found['month']}-{found['day']}"
        with suppress(ValueError):
            yield datetime.fromisoformat(f"{date}T{hour:02}:{found['minute']}:{found['second']}{offset or ''}")


def name_order(path: Path) -> list[list[str | int]]:
    """A key that puts clip2 before clip10, and a GoPro's chapters together."""
    return [[int(run) if n % 2 else run for n, run in enumerate(re.split(r"(\d+)", part))] for part in _parts(path)]


def name_pattern(path: Path) -> tuple[str, ...]:
    """What the names of one camera's files have in common: all but their numbers, save that of a channel."""
    return tuple(NUMBER.sub(lambda found: found["channel"] or "0", part) for part in _parts(path))


def _parts(path: Path) -> Iterator[str]:
    gopro = GOPRO.fullmatch(path.stem)
    stem = f"gopro {gopro[2]} {gopro[1] or 0}" if gopro else path.stem
    return (part.casefold() for part in (*path.parent.parts, stem))

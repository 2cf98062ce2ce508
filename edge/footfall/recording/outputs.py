"""The files that `footfall count` writes."""

import csv
import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from datetime import datetime
from pathlib import Path
from typing import NamedTuple, TextIO

from footfall.base.errors import FootfallError
from footfall.camera.writer import CODECS
from footfall.counting.crossings import Crossing
from footfall.recording.clock import clock_at
from footfall.recording.periods import Periods
from footfall.recording.results import Box
from footfall.report.spreadsheet import as_text
from footfall.report.totals_csv import write_totals


class Outputs(NamedTuple):
    tracks: Path | None = None
    crossings: Path | None = None
    cyclists: Path | None = None
    stats: Path | None = None
    render: Path | None = None
    report: Path | None = None
    totals: Path | None = None

    def check(self, inputs: Iterable[Path | None]) -> None:
        """Refuse bad paths now, because counting may take hours. No file is touched."""
        if self.render and self.render.suffix.lower() not in CODECS:
            raise FootfallError(f"--render {self.render}: the name must end in {' or '.join(CODECS)}")
        if self.report and self.report.suffix.lower() != ".html":
            raise FootfallError(f"--report {self.report}: the name must end in .html")
        taken = {_identity(path): "an input" for path in inputs if path}
        for option, path in self._asdict().items():
            if path is None:
                continue
            if clash := taken.get(_identity(path)):
                raise FootfallError(f"--{option} {path} would overwrite {clash}")
            taken[_identity(path)] = f"the file for --{option}"
            if obstacle := _obstacle(path):
                raise FootfallError(f"--{option} {path}: {obstacle}")


def write_tracks(path: Path, boxes: Iterable[Box]) -> None:
    write_text(path, ("{},{},{:.2f},{:.2f},{:.2f},{:.2f},1,-1,-1,-1\n".format(*box) for box in boxes))


def write_crossings(path: Path, crossings: Iterable[Crossing], start: datetime | None = None) -> None:
    """`start` is the first frame's clock time. With it, there is a column of clock times."""
    with _writing(path) as file:
        table = csv.writer(file, lineterminator="\n")
        table.writerow(("time_s", "line", "direction", "track", *(["time"] if start else [])))
        for line, direction, time_s, track in crossings:
            clock = [clock_at(start, round(time_s, 3)).isoformat(timespec="milliseconds")] if start else []
            table.writerow((f"{time_s:.3f}", as_text(line), direction, track, *clock))


def write_periods(path: Path, site: str, periods: Periods) -> None:
    with _writing(path) as file:
        write_totals(file, (row for line in periods.lines for row in periods.rows(site, line)))


def write_text(path: Path, parts: Iterable[str]) -> None:
    with _writing(path) as file:
        file.writelines(parts)


@contextmanager
def _writing(path: Path) -> Iterator[TextIO]:
    """A file's name, which some outputs repeat, may not be UTF-8."""
    try:
        with path.open("w", encoding="utf-8", errors="replace", newline="") as file:
            yield file
    except OSError as error:
        raise FootfallError(f"cannot write {path}: {error.strerror}") from None


def _identity(path: Path) -> object:
    """Return a value that is equal for two names of one file, whether or not it exists yet."""
    try:
        status = path.stat()
    except OSError:
        return os.path.realpath(path)
    return status.st_dev, status.st_ino


def _obstacle(path: Path) -> str | None:
    exists = os.access(path, os.F_OK)
    if exists and path.is_dir():
        return "that is a folder; name a file"
    if not (os.access(path.parent, os.F_OK) and path.parent.is_dir()):
        return f"there is no folder {path.parent}"
    return None if os.access(path if exists else path.parent, os.W_OK) else "no permission to write there"

"""The files that `footfall count` writes."""

import csv
import io
import os
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from footfall.base.errors import FootfallError
from footfall.counting.crossings import Crossing
from footfall.recording.render import CODECS
from footfall.recording.results import Box
from footfall.report.spreadsheet import as_text


class Outputs(NamedTuple):
    tracks: Path | None = None
    crossings: Path | None = None
    cyclists: Path | None = None
    stats: Path | None = None
    render: Path | None = None
    report: Path | None = None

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


def write_crossings(path: Path, crossings: Iterable[Crossing]) -> None:
    text = io.StringIO()
    table = csv.writer(text, lineterminator="\n")
    table.writerow(("time_s", "line", "direction", "track"))
    table.writerows((f"{one.time_s:.3f}", as_text(one.line), one.direction, one.track) for one in crossings)
    write_text(path, [text.getvalue()])


def write_text(path: Path, parts: Iterable[str]) -> None:
    try:
        with path.open("w", encoding="utf-8", newline="") as file:
            file.writelines(parts)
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

"""Check counts: what an installer counted at a line, compared with what the device counted in the same time."""

from pathlib import Path
from typing import Annotated, Literal

import msgspec

from footfall.base.durable import write_durably
from footfall.base.errors import FootfallError

MOST_CHECKS = 50  # the oldest is dropped
CHECKS_FILE = "checks.json"

Crossings = Annotated[int, msgspec.Meta(ge=0, le=100_000)]


class Tally(msgspec.Struct, frozen=True, rename={"inward": "in", "outward": "out"}):
    inward: Crossings
    outward: Crossings


class CheckCount(msgspec.Struct, frozen=True):
    """`revision` is the geometry's, and `site` is where it was made. Both are null for a recording."""

    time: str
    line: str
    duration_s: float
    model: str
    revision: int | None
    installer: Tally
    device: Tally
    site: str | None = None  # 0.1.0 did not keep it

    def made_at(self, site: str) -> "CheckCount":
        return msgspec.structs.replace(self, site=site)

    @property
    def error(self) -> float | None:
        """As a share of the installer's count. The directions are added up, so that their errors cannot cancel."""
        installer, device = self.installer, self.device
        wrong = abs(device.inward - installer.inward) + abs(device.outward - installer.outward)
        return wrong / people if (people := installer.inward + installer.outward) else None


class ChecksFile(msgspec.Struct, frozen=True):
    format: Literal[1]
    checks: list[CheckCount]


def checks_beside(site_file: Path) -> Path:
    return site_file.with_name(f"{site_file.stem}.{CHECKS_FILE}")


def read_checks(path: Path) -> list[CheckCount]:
    try:
        return msgspec.json.decode(path.read_bytes(), type=ChecksFile).checks
    except FileNotFoundError:
        return []
    except OSError as error:
        raise FootfallError(f"cannot read the check counts in {path}: {error.strerror}") from None
    except (msgspec.DecodeError, RecursionError) as error:
        raise FootfallError(f"cannot read the check counts in {path} ({error}): move that file away") from None


def add_check(path: Path, check: CheckCount) -> None:
    checks = [*read_checks(path), check][-MOST_CHECKS:]
    write_durably(path, msgspec.json.format(msgspec.json.encode(ChecksFile(1, checks))))

"""The `[device]` and `[counts]` sections of the site file."""

import os
import re
from pathlib import Path

import msgspec

from footfall.device.board import board_id

# Narrower than MQTT allows, because the id is also a user name in the broker's ACL and a Home Assistant node id.
DEVICE_ID = re.compile(r"[A-Za-z0-9][A-Za-z0-9_-]{0,63}")
LONGEST_SITE_NAME = 100
DAY_S = 86_400


def default_state_dir() -> Path:
    if from_systemd := os.environ.get("STATE_DIRECTORY"):
        return Path(from_systemd)
    return Path(os.environ.get("XDG_STATE_HOME") or Path.home() / ".local/state", "footfall")


class Position(msgspec.Struct, frozen=True):
    """A site's place on Earth, in degrees of WGS 84."""

    latitude: float
    longitude: float

    def __post_init__(self) -> None:
        if not (-90 <= self.latitude <= 90 and -180 <= self.longitude <= 180):
            raise ValueError("latitude must be from -90 to 90 degrees, and longitude from -180 to 180")


class DeviceSettings(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    id: str = msgspec.field(default_factory=board_id)
    site: str = ""  # the place, which outlives the hardware; the id if empty
    state_dir: Path = msgspec.field(default_factory=default_state_dir)
    memory_limit_mb: int = 350  # the service restarts above this
    latitude: float | None = None
    longitude: float | None = None

    @property
    def position(self) -> Position | None:
        return None if self.latitude is None or self.longitude is None else Position(self.latitude, self.longitude)

    def __post_init__(self) -> None:
        if not DEVICE_ID.fullmatch(self.id):
            raise ValueError(
                f"id {self.id!r} is not a valid topic level: use up to 64 letters, digits, '-' and '_', "
                "starting with a letter or a digit"
            )
        if len(self.site) > LONGEST_SITE_NAME or not self.site.isprintable():
            raise ValueError(f"site must be at most {LONGEST_SITE_NAME} printable characters")
        if self.memory_limit_mb < 100:
            raise ValueError("memory_limit_mb must be at least 100")
        if (self.latitude, self.longitude) != (None, None) and not self.position:
            raise ValueError("give both latitude and longitude, or neither")
        msgspec.structs.force_setattr(self, "site", self.site or self.id)


class CountsSettings(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    interval_s: int = 60  # shorter costs data and storage in proportion
    outbox_mb: int = 320  # when full, old counts are kept in longer intervals

    def __post_init__(self) -> None:
        if self.interval_s < 1 or DAY_S % self.interval_s:
            raise ValueError("interval_s must be a whole number of seconds that divides a day, such as 10, 60 or 900")
        if not 1 <= self.outbox_mb <= 16_384:
            raise ValueError("outbox_mb must be from 1 to 16384")

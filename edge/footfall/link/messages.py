"""Every message that crosses the link. The JSON Schemas in the docs are generated from these types."""

from datetime import UTC, datetime
from typing import Annotated, Any, Literal

import msgspec
from msgspec import Meta

Count = Annotated[int, Meta(ge=0)]
Seq = Annotated[int, Meta(ge=1, le=2**53)]
Time = Annotated[str, Meta(description="RFC 3339, in UTC", extra_json_schema={"format": "date-time"})]
CameraState = Literal["starting", "ok", "lost", "covered", "dark", "turned"]


def topic(device: str, name: str) -> str:
    return f"footfall/{device}/{name}"


def timestamp(wall_s: float) -> str:
    moment = datetime.fromtimestamp(round(wall_s, 3), UTC)
    return moment.isoformat(timespec="milliseconds" if moment.microsecond else "seconds").replace("+00:00", "Z")


class Message(msgspec.Struct, frozen=True, kw_only=True):
    schema: Literal[1] = 1


class LineCounts(msgspec.Struct, frozen=True, rename={"inward": "in", "outward": "out"}):
    """Crossings in the interval, and since the epoch began."""

    inward: Count
    outward: Count
    total_in: Count
    total_out: Count


class Counts(Message, frozen=True, kw_only=True):
    """One interval. Remove repeats by `id`."""

    device: str
    site: str
    id: str
    epoch: str
    seq: Seq
    seq_last: Seq | msgspec.UnsetType = msgspec.UNSET
    start: Time
    end: Time
    clock_synced: bool
    observed: Annotated[float, Meta(ge=0, le=1)]
    model: str
    revision: Count
    lines: dict[str, LineCounts]


class Resend(Message, frozen=True, kw_only=True, forbid_unknown_fields=True):
    """Asks for the records from `seq` to `seq_last`, both included, of an epoch or else of the present one."""

    seq: Seq
    seq_last: Seq
    epoch: str | None = None

    def __post_init__(self) -> None:
        if self.seq_last < self.seq:
            raise ValueError("seq_last is before seq")


class Crossing(Message, frozen=True, kw_only=True):
    """Someone has crossed a line. `run` and `track` name their track."""

    device: str
    line: str
    direction: Literal["in", "out"]
    time: Time
    clock_synced: bool
    run: str
    track: int


class Track(Message, frozen=True, kw_only=True):
    """Where someone's feet went: seconds from `start`, then x and y as fractions of the picture."""

    device: str
    site: str
    run: str
    id: int
    start: Time
    end: Time
    clock_synced: bool
    path: list[tuple[float, float, float]]


class GeometryStatus(msgspec.Struct, frozen=True):
    revision: Count
    source: Literal["site file"]
    perspective: Literal["given", "learned", "learning"]


class CameraStatus(msgspec.Struct, frozen=True):
    state: CameraState
    fps: float
    dropped: Count


class OutboxStatus(msgspec.Struct, frozen=True):
    """`seq` is the newest record's, so that a collector can tell that it lacks the last ones."""

    epoch: str
    seq: Count
    unsent: Count
    used_mb: float


class Status(Message, frozen=True, kw_only=True):
    """How the device is. `problems` is empty when all is well."""

    device: str
    site: str
    time: Time
    clock_synced: bool
    uptime_s: Count
    version: str
    model: str
    geometry: GeometryStatus
    camera: CameraStatus
    in_view: Count
    memory_mb: float | None
    temperature_c: float | None
    throttled: list[str] | None
    certificate_expires: Time | None
    outbox: OutboxStatus
    problems: dict[str, str]


class Totals(Message, frozen=True, kw_only=True):
    """For Home Assistant: the newest totals, by the sensors' keys."""

    totals: dict[str, Count]


BY_TOPIC: dict[str, type[Message]] = {
    "counts": Counts,
    "counts/resend": Resend,
    "crossings": Crossing,
    "tracks": Track,
    "status": Status,
    "totals": Totals,
}


def json_schemas() -> dict[str, dict[str, Any]]:
    """By file name."""
    dialect = {"$schema": "https://json-schema.org/draft/2020-12/schema"}
    return {f"{name.replace('/', '-')}.json": dialect | msgspec.json.schema(kind) for name, kind in BY_TOPIC.items()}

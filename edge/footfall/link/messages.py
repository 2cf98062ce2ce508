"""Every message that crosses the link. The JSON Schemas in the docs are generated from these types."""

from datetime import UTC, datetime
from typing import Annotated, Any, ClassVar, Literal

import msgspec
from msgspec import Meta

from footfall.counting.checks import CheckCount
from footfall.counting.doubt import Cause
from footfall.site.bearings import with_bearings
from footfall.site.device import Position
from footfall.site.geometry import Basis, Bearing, Geometry, GeometrySource, Line

Count = Annotated[int, Meta(ge=0)]
Amount = Annotated[float, Meta(ge=0, le=1e10)]
Seq = Annotated[int, Meta(ge=1, le=2**53)]
Time = Annotated[str, Meta(description="RFC 3339, in UTC", extra_json_schema={"format": "date-time"})]
CameraState = Literal["starting", "ok", "lost", "covered", "dark", "turned"]
PerspectiveState = Literal["given", "learned", "learning"]


def topic(device: str, name: str) -> str:
    return f"footfall/{device}/{name}"


def timestamp(wall_s: float) -> str:
    moment = datetime.fromtimestamp(round(wall_s, 3), UTC)
    return moment.isoformat(timespec="milliseconds" if moment.microsecond else "seconds").replace("+00:00", "Z")


class Message(msgspec.Struct, frozen=True, kw_only=True):
    schema: Literal[1] = 1


class ClassCounts(msgspec.Struct, frozen=True, rename={"inward": "in", "outward": "out"}):
    """Crossings in the interval, and since the epoch began."""

    inward: Count
    outward: Count
    total_in: Count
    total_out: Count


class LineCounts(ClassCounts, frozen=True):
    """Pedestrians' crossings. Without `cyclists`, the device did not count those, and their number is unknown."""

    cyclists: ClassCounts | msgspec.UnsetType = msgspec.UNSET


class ZoneCounts(msgspec.Struct, frozen=True):
    """The occupancy is over `watched_s`, and the dwell over those who `left`. Each is null if that is 0."""

    entered: Count
    left: Count
    watched_s: Amount
    mean_occupancy: Amount | None
    max_occupancy: Count | None
    mean_dwell_s: Amount | None


class Speed(msgspec.Struct, frozen=True):
    """The mean over `walking_s` seconds of walking. `basis` says what scales it, and so how exact it is."""

    mean_m_s: Amount
    walking_s: Amount
    basis: Basis


class EpochEnd(msgspec.Struct, frozen=True, omit_defaults=True):
    """An earlier epoch's last record. If that was cut short, `cut_at` is its last reading."""

    MOST: ClassVar[int] = 100  # in one record

    epoch: str
    seq: Seq
    cut_at: Count | None = None


class Counts(Message, frozen=True, kw_only=True):
    """One interval. Remove repeats by `id`, whichever device sends them."""

    device: str
    site: str
    site_corrected: bool | msgspec.UnsetType = msgspec.UNSET  # it was counted under an id that the broker refused
    id: str
    epoch: str
    seq: Seq
    seq_last: Seq | msgspec.UnsetType = msgspec.UNSET
    readings: tuple[Count, Count] | msgspec.UnsetType = msgspec.UNSET  # its start and end, whatever the clock did
    cut_short: bool | msgspec.UnsetType = msgspec.UNSET
    previous: Annotated[tuple[EpochEnd, ...], Meta(max_length=EpochEnd.MOST)] | msgspec.UnsetType = msgspec.UNSET
    start: Time
    end: Time
    clock_synced: bool
    observed: Annotated[float, Meta(ge=0, le=1)]
    model: str
    revision: Count
    lines: dict[str, LineCounts]
    zones: dict[str, ZoneCounts] | msgspec.UnsetType = msgspec.UNSET
    flows: dict[str, dict[str, Count]] | msgspec.UnsetType = msgspec.UNSET
    speed: Speed | msgspec.UnsetType = msgspec.UNSET
    doubted_s: dict[Cause, Amount] | msgspec.UnsetType = msgspec.UNSET
    observed_only: bool | msgspec.UnsetType = msgspec.UNSET  # nothing was counted in the time that was not observed


class Occupancy(Message, frozen=True, kw_only=True):
    """People in each zone now; null while the device cannot see."""

    device: str
    zones: dict[str, Count | None]


class Checks(Message, frozen=True, kw_only=True):
    """The check counts made at this device, oldest first."""

    device: str
    site: str
    checks: list[CheckCount]


class Resend(Message, frozen=True, kw_only=True, forbid_unknown_fields=True):
    """Asks for the records from `seq` to `seq_last`, both included, of an epoch or else of the present one."""

    seq: Seq
    seq_last: Seq
    epoch: str | None = None

    def __post_init__(self) -> None:
        if self.seq_last < self.seq:
            raise ValueError("seq_last is before seq")


class LiveCrossing(Message, frozen=True, kw_only=True):
    """A pedestrian has crossed a line. `run` and `track` name their track."""

    device: str
    line: str
    direction: Literal["in", "out"]
    time: Time
    clock_synced: bool
    run: str
    track: int


class Track(Message, frozen=True, kw_only=True):
    """Where a pedestrian's feet went: seconds from `start`, then x and y as fractions of the picture."""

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
    source: GeometrySource
    perspective: PerspectiveState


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
    memory_mb: float | None  # resident
    anonymous_memory_mb: float | None = None  # an earlier version does not send it
    temperature_c: float | None
    throttled: list[str] | None
    certificate_expires: Time | None
    outbox: OutboxStatus
    problems: dict[str, str]
    doubt: Cause | None = None  # why the counts cannot be trusted now; an earlier version does not send it


class Totals(Message, frozen=True, kw_only=True):
    """For Home Assistant: the newest totals, by the sensors' keys."""

    totals: dict[str, Count]


class EarlierLines(msgspec.Struct, frozen=True):
    """The lines of a revision that is no longer in force."""

    revision: Count
    views_confirmed: Count
    lines: tuple[Line, ...]


class GeometryInForce(Message, frozen=True, kw_only=True):
    """The scene, lines and zones in force. `earlier` is oldest first, for a collector that missed those revisions."""

    device: str
    site: str
    revision: Count
    source: GeometrySource
    geometry: Geometry
    views_confirmed: Count = 0  # how often the operator has confirmed that the camera points somewhere new
    earlier: tuple[EarlierLines, ...] = ()
    position: Position | None = None
    # By line. A device that sends this, even empty, takes bearings in a push.
    bearings: dict[str, Bearing] | msgspec.UnsetType = msgspec.UNSET

    @property
    def whole_geometry(self) -> Geometry:
        return with_bearings(self.geometry, self.bearings or {})


class Comparison(msgspec.Struct, frozen=True):
    """The detections of the old model and the new in the same frames, while `people` crossed. `ratio` is new / old."""

    people: Count
    people_needed: Count
    old: Count
    new: Count
    ratio: float | None


class Answer(msgspec.Struct, frozen=True):
    """What became of a signed update. `update` is the start of the message's SHA-256."""

    update: str
    counter: Count
    state: Literal["shadow", "promoted", "applied", "rejected", "rolled back"]
    reason: str = ""
    model: str | None = None
    comparison: Comparison | None = None

    def __str__(self) -> str:
        text: str = self.state
        if self.model:
            text = f"{text} to {self.model}" if self.state == "rolled back" else f"{self.model} {text}"
        if self.state == "shadow":
            text = f"{self.model} in shadow"
        if self.reason:
            text += f": {self.reason}"
        if seen := self.comparison:
            people = f"{seen.people} of {seen.people_needed}" if self.state == "shadow" else seen.people
            text += f" ({seen.old} detections by the old model and {seen.new} by the new, as {people} people passed)"
        return text


class Refusal(msgspec.Struct, frozen=True):
    """A message that was not taken as an update, and so changed nothing."""

    update: str
    kind: Literal["model", "site"]
    reason: str


class UpdateState(Message, frozen=True, kw_only=True):
    """The answer to the last update of each kind, and the last refusal since."""

    device: str
    model: Answer | None
    site: Answer | None
    refused: Refusal | None


BY_TOPIC: dict[str, type[Message]] = {
    "counts": Counts,
    "counts/resend": Resend,
    "crossings": LiveCrossing,
    "tracks": Track,
    "status": Status,
    "totals": Totals,
    "occupancy": Occupancy,
    "checks": Checks,
    "geometry": GeometryInForce,
    "update/state": UpdateState,
}


def json_schemas() -> dict[str, dict[str, Any]]:
    """Return each message's JSON Schema, by the name of its file."""
    dialect = {"$schema": "https://json-schema.org/draft/2020-12/schema"}
    return {f"{name.replace('/', '-')}.json": dialect | msgspec.json.schema(kind) for name, kind in BY_TOPIC.items()}

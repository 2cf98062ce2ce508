"""Gathers messages, and stores them in one transaction."""

from collections.abc import Mapping, Set
from typing import Any

import msgspec
from sqlalchemy import Connection, delete, select

from footfall.link.messages import EpochEnd, Status, Track, topic
from footfall.site.device import DAY_S
from footfall_tools.store import schema, validation, waiting
from footfall_tools.store.admission import Admission
from footfall_tools.store.database import Database
from footfall_tools.store.gaps import Claims
from footfall_tools.store.inserts import Row, insert
from footfall_tools.store.site_history import SiteHistory

KEEP_SET_ASIDE_DAYS = 30
MOST_SET_ASIDE = 10_000
EXCERPT_BYTES = 4000


Sites = Mapping[str, Set[str]]  # those that each device may name


class Batch:
    def __init__(self, now_s: float, sites: Sites | None = None) -> None:
        """Without `sites`, any device may name any site."""
        self.set_aside: list[Row] = []
        self.conflicts: list[validation.Record] = []
        self._now_s, self._sites = now_s, sites
        self._claims = Claims()
        self._records: dict[str, validation.Record] = {}  # by text
        self._tracks: dict[Row, Row] = {}
        self._latest: dict[Row, Row] = {}
        self._history = SiteHistory(now_s)

    def add(self, topic: str, payload: bytes) -> None:
        try:
            device, name = validation.split_topic(topic)
            if name == "counts":
                self._add_record(validation.read_record(payload, device))
            elif name == "tracks":
                self._add_track(validation.read_message(payload, Track, device))
            elif payload:  # an empty one only clears what the broker retains
                self._add_latest(device, name, payload)
        except ValueError as error:
            self._set_aside(topic, payload, str(error))

    def store(self, database: Database) -> int:
        """Returns how many records were new."""
        with database.transaction(exclusive=True) as connection:
            new = self._store_records(connection)
            insert(connection, schema.tracks, _whole_rows(self._tracks))
            insert(connection, schema.latest, _whole_rows(self._latest), _replace)
            insert(connection, schema.set_aside, self.set_aside)
            self._history.store(connection)
        return new

    def store_waiting(self, database: Database, after: str) -> tuple[str | None, int]:
        """Store some waiting records of the next device. Returns that device, and how many records were new."""
        with database.transaction(exclusive=True) as connection:
            if not (device := waiting.next_device(connection, after)):
                return None, 0
            for text in waiting.take(connection, device):
                self.add(topic(device, "counts"), text.encode())
            new = self._store_records(connection, at_least_one=True)
            insert(connection, schema.set_aside, self.set_aside)
        return device, new

    def _store_records(self, connection: Connection, *, at_least_one: bool = False) -> int:
        admission = Admission(connection, self._now_s)
        admission.admit(list(self._records.values()), at_least_one=at_least_one)
        waiting.postpone(connection, admission.postponed, self._now_s)
        self._claims.store(connection, admission.plain, self._now_s)
        for record, reason in admission.refused:
            self._set_aside(topic(record.counts.device, "counts"), record.text.encode(), reason)
        self.conflicts = admission.conflicts
        return len(admission.added)

    def _set_aside(self, topic: str, payload: bytes, reason: str) -> None:
        texts = (topic.encode(), reason.encode(errors="replace"), payload)
        self.set_aside.append((self._now_s, *map(_excerpt, texts)))

    def _check_site(self, device: str, site: str) -> None:
        if self._sites is not None and site.strip() not in self._sites.get(device, ()):
            raise ValueError(f"the device list does not have {device} at the site {site!r}")

    def _add_record(self, record: validation.Record) -> None:
        self._check_site(record.counts.device, record.counts.site)
        self._records[record.text] = record
        self._claims.add_record(record)

    def _add_track(self, track: Track) -> None:
        validation.check_names(track.site, track.run)
        validation.check_numbers(track.id)
        self._check_site(track.device, track.site)
        span, path = validation.read_span(track.start, track.end), msgspec.json.encode(track.path).decode()
        self._tracks[track.device, track.run, track.id] = (track.site, *span, path, self._now_s)

    def _add_latest(self, device: str, name: str, payload: bytes) -> None:
        if name not in validation.KINDS:
            raise ValueError("no device publishes on its topic")
        message, text = validation.read_message(payload, validation.KINDS[name], device), payload.decode()
        site = getattr(message, "site", "")
        validation.check_names(site)
        self._check_site(device, site)
        if isinstance(message, Status) and not message.outbox.unsent:
            validation.check_names(message.outbox.epoch)
            validation.check_numbers(message.outbox.seq)
            self._claims.add(device, EpochEnd(message.outbox.epoch, message.outbox.seq))
        self._history.add(message)
        self._latest[device, name] = (site, text, self._now_s)


def expire(database: Database, now_s: float, keep_tracks_days: float) -> None:
    """Delete old tracks and set-aside messages. Ages are by the collector's clock, since a device's may be wrong."""
    tracks, received_s = schema.tracks, schema.set_aside.c.received_s
    tracks_until_s, is_track = now_s - keep_tracks_days * DAY_S, schema.set_aside.c.topic.endswith("/tracks")
    with database.transaction(exclusive=True) as connection:
        connection.execute(delete(tracks).where(tracks.c.received_s < tracks_until_s))
        connection.execute(delete(schema.set_aside).where(is_track, received_s < tracks_until_s))
        surplus_s = connection.scalar(select(received_s).order_by(received_s.desc()).limit(1).offset(MOST_SET_ASIDE))
        until_s = max(now_s - KEEP_SET_ASIDE_DAYS * DAY_S, surplus_s or 0)
        connection.execute(delete(schema.set_aside).where(received_s <= until_s))


def _whole_rows(rows: dict[Row, Row]) -> list[Row]:
    return [key + values for key, values in rows.items()]


def _replace(_: Any, new: Any) -> dict[str, Any]:
    return {"site": new.site, "message": new.message, "received_s": new.received_s}


def _excerpt(text: bytes) -> str:
    return text[:EXCERPT_BYTES].decode(errors="backslashreplace").replace("\0", "\\x00")

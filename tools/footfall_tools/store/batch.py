"""Gathers messages, and stores them in one transaction."""

from typing import Any

import msgspec
from sqlalchemy import delete, select

from footfall.link.messages import Status, Track
from footfall.site.device import DAY_S
from footfall_tools.store import schema, validation
from footfall_tools.store.activity import add_activity
from footfall_tools.store.database import Database
from footfall_tools.store.doubt import add_doubt
from footfall_tools.store.inserts import Row, insert
from footfall_tools.store.quarters import add_to_quarters
from footfall_tools.store.site_history import SiteHistory

KEEP_SET_ASIDE_DAYS = 30
MOST_SET_ASIDE = 10_000
EXCERPT_BYTES = 4000


class Batch:
    def __init__(self, now_s: float) -> None:
        self.newest: dict[tuple[str, str], int] = {}  # the highest seq known to have been sent, by device and epoch
        self.set_aside: list[Row] = []
        self._now_s = now_s
        self._records: dict[Row, validation.Record] = {}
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
            texts = (topic.encode(), str(error).encode(errors="replace"), payload)
            self.set_aside.append((self._now_s, *map(_excerpt, texts)))

    def store(self, database: Database) -> int:
        """Returns how many records were new."""
        rows = [
            (*key, record.seq_last, record.counts.site, record.start_s, record.end_s, record.text)
            for key, record in self._records.items()
        ]
        with database.transaction(exclusive=True) as connection:
            keys = insert(connection, schema.records, rows, returning=("device", "epoch", "seq"))
            new = [self._records[key] for key in keys]
            add_to_quarters(connection, new)
            add_doubt(connection, new)
            add_activity(connection, new)
            insert(connection, schema.tracks, _whole_rows(self._tracks))
            insert(connection, schema.latest, _whole_rows(self._latest), _replace)
            insert(connection, schema.set_aside, self.set_aside)
            self._history.store(connection)
        return len(new)

    def _add_record(self, record: validation.Record) -> None:
        self._records.setdefault(record.key, record)
        self._note_seq(record.counts.device, record.counts.epoch, record.seq_last)

    def _add_track(self, track: Track) -> None:
        validation.check_names(track.site, track.run)
        validation.check_numbers(track.id)
        span, path = validation.read_span(track.start, track.end), msgspec.json.encode(track.path).decode()
        self._tracks[track.device, track.run, track.id] = (track.site, *span, path, self._now_s)

    def _add_latest(self, device: str, name: str, payload: bytes) -> None:
        if name not in validation.KINDS:
            raise ValueError("no device publishes on its topic")
        message, text = validation.read_message(payload, validation.KINDS[name], device), payload.decode()
        site = getattr(message, "site", "")
        validation.check_names(site)
        if isinstance(message, Status) and not message.outbox.unsent:
            validation.check_names(message.outbox.epoch)
            validation.check_numbers(message.outbox.seq)
            self._note_seq(device, message.outbox.epoch, message.outbox.seq)
        self._history.add(message)
        self._latest[device, name] = (site, text, self._now_s)

    def _note_seq(self, device: str, epoch: str, seq: int) -> None:
        self.newest[device, epoch] = max(seq, self.newest.get((device, epoch), 0))


def expire(database: Database, now_s: float, keep_tracks_days: float) -> None:
    """Delete old tracks and set-aside messages. Ages are by the collector's clock, since a device's may be wrong."""
    tracks, received_s = schema.tracks, schema.set_aside.c.received_s
    with database.transaction(exclusive=True) as connection:
        connection.execute(delete(tracks).where(tracks.c.received_s < now_s - keep_tracks_days * DAY_S))
        surplus_s = connection.scalar(select(received_s).order_by(received_s.desc()).limit(1).offset(MOST_SET_ASIDE))
        until_s = max(now_s - KEEP_SET_ASIDE_DAYS * DAY_S, surplus_s or 0)
        connection.execute(delete(schema.set_aside).where(received_s <= until_s))


def _whole_rows(rows: dict[Row, Row]) -> list[Row]:
    return [key + values for key, values in rows.items()]


def _replace(_: Any, new: Any) -> dict[str, Any]:
    return {"site": new.site, "message": new.message, "received_s": new.received_s}


def _excerpt(text: bytes) -> str:
    return text[:EXCERPT_BYTES].decode(errors="backslashreplace").replace("\0", "\\x00")

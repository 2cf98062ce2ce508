"""Gathers messages, and stores them in one transaction."""

import msgspec

from footfall.link.messages import BY_TOPIC, Status, Track
from footfall.site.device import DAY_S
from footfall_tools.store import validation
from footfall_tools.store.activity import add_activity
from footfall_tools.store.database import Database, Row
from footfall_tools.store.quarters import add_to_quarters

KEEP_SET_ASIDE_DAYS = 30
MOST_SET_ASIDE = 10_000
EXCERPT_BYTES = 4000
REPLACE = """ON CONFLICT (device, topic) DO UPDATE SET
    site = excluded.site, message = excluded.message, received_s = excluded.received_s"""


class Batch:
    def __init__(self, now_s: float) -> None:
        self.newest: dict[tuple[str, str], int] = {}  # the highest seq known to have been sent, by device and epoch
        self.set_aside: list[Row] = []
        self._now_s = now_s
        self._records: dict[Row, validation.Record] = {}
        self._tracks: dict[Row, Row] = {}
        self._latest: dict[Row, Row] = {}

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
            for key, record in sorted(self._records.items())
        ]
        with database.transaction():
            new = database.insert("records", rows, "ON CONFLICT DO NOTHING RETURNING device, epoch, seq")
            add_to_quarters(database, (self._records[key] for key in new))
            add_activity(database, (self._records[key] for key in new))
            database.insert("tracks", _in_order(self._tracks), "ON CONFLICT DO NOTHING")
            database.insert("latest", _in_order(self._latest), REPLACE)
            database.insert("set_aside", self.set_aside)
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
        if name not in BY_TOPIC:
            raise ValueError("no device publishes on its topic")
        message, text = validation.read_message(payload, BY_TOPIC[name], device), payload.decode()
        site = getattr(message, "site", "")
        validation.check_names(site)
        if isinstance(message, Status) and not message.outbox.unsent:
            validation.check_names(message.outbox.epoch)
            validation.check_numbers(message.outbox.seq)
            self._note_seq(device, message.outbox.epoch, message.outbox.seq)
        self._latest[device, name] = (site, text, self._now_s)

    def _note_seq(self, device: str, epoch: str, seq: int) -> None:
        self.newest[device, epoch] = max(seq, self.newest.get((device, epoch), 0))


def expire(database: Database, now_s: float, keep_tracks_days: float) -> None:
    """Delete old tracks and set-aside messages. Ages are by the collector's clock, since a device's may be wrong."""
    with database.transaction(exclusive=True):
        database.run("DELETE FROM tracks WHERE received_s < $1", now_s - keep_tracks_days * DAY_S)
        surplus = database.run(f"SELECT received_s FROM set_aside ORDER BY 1 DESC LIMIT 1 OFFSET {MOST_SET_ASIDE}")
        until_s = max(now_s - KEEP_SET_ASIDE_DAYS * DAY_S, surplus[0][0] if surplus else 0)
        database.run("DELETE FROM set_aside WHERE received_s <= $1", until_s)


def _in_order(rows: dict[Row, Row]) -> list[Row]:
    return [key + rows[key] for key in sorted(rows)]


def _excerpt(text: bytes) -> str:
    return text[:EXCERPT_BYTES].decode(errors="backslashreplace").replace("\0", "\\x00")

"""Keeps records that differ under one id, finds a record by its id alone, and removes what 0.1.0 took wrongly.

The sums are not touched here. They are worked out again from the records, once every migration has run.
"""

import secrets
import time
from collections.abc import Iterable, Iterator
from itertools import groupby

from alembic import op
from sqlalchemy import BigInteger, Column, Integer, Row, Text, text

from footfall_tools.store.columns import FLOAT, NAME, key, required
from footfall_tools.store.overlap import unstored_parts
from footfall_tools.store.validation import KINDS, LARGEST_COUNT, Record, read_message, read_record

revision = "0003"
down_revision = "0002"

COLUMNS = "device, epoch, seq, seq_last, site, start_s, end_s, message"
SHARED_EPOCHS = "SELECT epoch FROM records GROUP BY epoch HAVING min(device) <> max(device)"
SHARED_RECORDS = text("""SELECT device, message FROM records
    WHERE epoch = :epoch AND seq_last > :after AND seq_last <= :upto ORDER BY seq, seq_last DESC, device""")
MERGED_KEYS = text("SELECT device, seq FROM records WHERE epoch = :epoch AND seq_last > seq ORDER BY seq - seq_last")
ONE_RECORD = "FROM records WHERE device = :device AND epoch = :epoch AND seq = :seq"
OTHERS_WITHIN = text("""SELECT device, message FROM records
    WHERE epoch = :epoch AND seq_last BETWEEN :seq AND :last AND seq >= :seq AND device <> :device""")
RECORDS_AT_ONCE = 100  # of each device that shares an epoch


def upgrade() -> None:
    is_new = not op.get_bind().scalar(text("SELECT EXISTS (SELECT 1 FROM records)"))
    _add_parts()
    op.create_index("records_by_id", "records", ["epoch", "seq_last", "seq", "cut_at"])
    op.add_column("gaps", Column("cut_at", BigInteger))
    op.create_index("gaps_by_time", "gaps", ["due_s"])
    op.create_table("conflicts", *_record_key(), *required(site=NAME, received_s=FLOAT))
    op.create_table("waiting", *key(device=NAME, digest=NAME), *required(received_s=FLOAT, message=Text))
    # An upgraded database keeps the collector's session, and with it what the broker has held meanwhile.
    op.bulk_insert(op.create_table("session", *required(salt=Text)), [{"salt": secrets.token_hex(8) if is_new else ""}])
    _set_aside_endless_records()
    _set_aside_unreadable_messages()
    for epoch in op.get_bind().scalars(text(SHARED_EPOCHS)).all():
        _remove_clones_repeats(epoch)
        _remove_records_within_merged_ones(epoch)


def _record_key() -> list[Column]:
    return key(device=NAME, epoch=NAME, seq=BigInteger, part=Integer)


def _add_parts() -> None:
    if op.get_bind().dialect.name == "postgresql":
        op.add_column("records", Column("part", Integer, nullable=False, server_default="0"))
        op.alter_column("records", "part", server_default=None)
        op.add_column("records", Column("cut_at", BigInteger))
        op.drop_constraint("records_pkey", "records")
        op.create_primary_key("records_pkey", "records", ["device", "epoch", "seq", "part"])
        return
    users_own = "SELECT sql FROM sqlite_master WHERE tbl_name = 'records' AND type <> 'table' AND sql IS NOT NULL"
    indexes_and_triggers = op.get_bind().scalars(text(users_own)).all()
    *stream, part = _record_key()
    figures = required(seq_last=BigInteger, site=NAME, start_s=FLOAT, end_s=FLOAT, message=Text)
    op.create_table("new_records", *stream, *figures, part, Column("cut_at", BigInteger))
    op.execute(f"INSERT INTO new_records SELECT {COLUMNS}, 0, NULL FROM records")
    op.drop_table("records")
    op.execute("PRAGMA legacy_alter_table = ON")  # or a user's view of the table would stop the renaming
    op.rename_table("new_records", "records")
    op.execute("PRAGMA legacy_alter_table = OFF")
    for statement in indexes_and_triggers:
        op.get_bind().exec_driver_sql(statement)


def _set_aside_endless_records() -> None:
    endless = f"FROM records WHERE seq_last >= {LARGEST_COUNT}"
    topic, reason = "'footfall/' || device || '/counts'", "'a number is out of range'"
    op.execute(f"INSERT INTO set_aside SELECT {time.time()}, {topic}, {reason}, substr(message, 1, 4000) {endless}")
    op.execute(f"DELETE {endless}")
    op.execute(f"DELETE FROM gaps WHERE seq_last >= {LARGEST_COUNT}")
    op.execute(f"DELETE FROM epochs WHERE newest >= {LARGEST_COUNT}")


def _set_aside_unreadable_messages() -> None:
    connection, one = op.get_bind(), "FROM latest WHERE device = :device AND topic = :topic"
    for device, topic in connection.execute(text("SELECT device, topic FROM latest")).all():
        found = {"device": device, "topic": topic}
        message = connection.scalars(text(f"SELECT message {one}"), found).one()
        try:
            read_message(message.encode(), KINDS[topic], device)
        except ValueError as error:
            row = {"now": time.time(), "topic": f"footfall/{device}/{topic}", "why": str(error), "text": message[:4000]}
            connection.execute(text("INSERT INTO set_aside VALUES (:now, :topic, :why, :text)"), row)
            connection.execute(text(f"DELETE {one}"), found)


def _remove_clones_repeats(epoch: str) -> None:
    """Of the devices that delivered one record, the one that delivered most of its epoch keeps it."""
    connection = op.get_bind()
    by_device = text("SELECT device, count(*) FROM records WHERE epoch = :epoch GROUP BY device")
    delivered = {row[0]: row[1] for row in connection.execute(by_device, {"epoch": epoch})}
    for _, group in groupby(_read_epoch(epoch), key=lambda record: record.counts.seq):
        kept: list[Record] = []
        for record in sorted(group, key=lambda one: (one.start_s - one.end_s, -delivered[one.counts.device])):
            if _is_told_by(record, kept):
                _remove(record)
            else:
                kept.append(record)


def _remove_records_within_merged_ones(epoch: str) -> None:
    """A clone that ran out of room has merged records that another delivered one by one."""
    connection = op.get_bind()
    for device, seq in connection.execute(MERGED_KEYS, {"epoch": epoch}).all():
        found = {"device": device, "epoch": epoch, "seq": seq}
        for merged in _readable(connection.execute(text(f"SELECT device, message {ONE_RECORD}"), found).all()):
            for record in _readable(connection.execute(OTHERS_WITHIN, found | {"last": merged.seq_last}).all()):
                if _is_told_by(record, [merged]):
                    _remove(record)


def _remove(record: Record) -> None:
    op.get_bind().execute(text(f"DELETE {ONE_RECORD}"), dict(zip(("device", "epoch", "seq"), record.key, strict=True)))


def _is_told_by(record: Record, others: list[Record]) -> bool:
    try:
        return unstored_parts(record, others) == []
    except ValueError:
        return False


def _read_epoch(epoch: str) -> Iterator[Record]:
    connection, after = op.get_bind(), 0
    following = text("SELECT min(seq_last) FROM records WHERE epoch = :epoch AND seq_last > :after")
    while first := connection.scalar(following, {"epoch": epoch, "after": after}):
        page = {"epoch": epoch, "after": after, "upto": first + RECORDS_AT_ONCE}
        after = first + RECORDS_AT_ONCE
        yield from _readable(connection.execute(SHARED_RECORDS, page).all())


def _readable(rows: Iterable[Row]) -> Iterator[Record]:
    for device, message in rows:
        try:
            yield read_record(message.encode(), device)
        except ValueError:
            continue  # it cannot be compared, so it is kept

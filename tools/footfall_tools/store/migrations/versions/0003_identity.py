"""Keeps records that differ under one id, finds a record by its id alone, and removes what 0.1.0 took wrongly.

Records that overlap, and the sums, are left to `rebuilding`, which follows the last migration.
"""

import secrets
import time

from alembic import op
from sqlalchemy import BigInteger, Column, Integer, Text, text

from footfall_tools.store.columns import FLOAT, NAME, key, required
from footfall_tools.store.validation import KINDS, LARGEST_COUNT, read_message

revision = "0003"
down_revision = "0002"

COLUMNS = "device, epoch, seq, seq_last, site, start_s, end_s, message"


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

"""The tables of release 0.1.0, which made them without Alembic. The next migration defines the view."""

from alembic import op
from sqlalchemy import BigInteger, Integer, Text, inspect

from footfall_tools.store.columns import FLOAT, NAME, key, required

revision = "0001"
down_revision = None


def upgrade() -> None:
    if inspect(op.get_bind()).has_table("footfall"):
        return
    op.bulk_insert(op.create_table("footfall", *required(format=Integer)), [{"format": 1}])
    stream, quarter = {"device": NAME, "epoch": NAME}, {"site": NAME, "start_s": BigInteger}
    span = {"site": NAME, "start_s": FLOAT, "end_s": FLOAT}
    op.create_table("records", *key(**stream, seq=BigInteger), *required(seq_last=BigInteger, **span, message=Text))
    op.create_table(
        "quarters",
        *key(**quarter, line=NAME, device=NAME, model=NAME, revision=BigInteger),
        *required(first_s=FLOAT, inward=BigInteger, outward=BigInteger, observed_s=FLOAT),
        *required(spread=Integer, unsynced=Integer),
    )
    op.create_table(
        "zone_quarters",
        *key(**quarter, zone=NAME),
        *required(entered=BigInteger, departed=BigInteger, dwell_s=FLOAT, watched_s=FLOAT, person_s=FLOAT),
        *required(peak=BigInteger),
    )
    op.create_table("trip_quarters", *key(**quarter, origin=NAME, destination=NAME), *required(people=BigInteger))
    op.create_table("walk_quarters", *key(**quarter, basis=NAME), *required(walked_m=FLOAT, walking_s=FLOAT))
    op.create_table(
        "tracks", *key(device=NAME, run=NAME, id=BigInteger), *required(**span, path=Text, received_s=FLOAT)
    )
    op.create_index("tracks_by_site", "tracks", ["site", "start_s"])
    op.create_index("tracks_by_age", "tracks", ["received_s"])
    op.create_table("latest", *key(device=NAME, topic=NAME), *required(site=NAME, message=Text, received_s=FLOAT))
    op.create_table("set_aside", *required(received_s=FLOAT, topic=Text, reason=Text, message=Text))
    op.create_table("epochs", *key(**stream), *required(newest=BigInteger))
    op.create_table(
        "gaps",
        *key(**stream, seq=BigInteger),
        *required(seq_last=BigInteger, missing=BigInteger, requests=Integer, due_s=FLOAT),
    )

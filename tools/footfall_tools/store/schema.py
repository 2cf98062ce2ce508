"""The tables as they are today, for writing statements. Only `migrations` creates or changes them, and the view.

Times are seconds since 1970 in UTC.
"""

from sqlalchemy import BigInteger, Column, Index, Integer, MetaData, Table, Text

from footfall_tools.store.columns import FLOAT, NAME, key, required

QUARTER_S = 900
OVERLAP_S = 1.02 * QUARTER_S  # a quarter with more observed time than this was observed twice

metadata = MetaData()

records = Table(
    "records",
    metadata,
    *key(device=NAME, epoch=NAME, seq=BigInteger),
    *required(seq_last=BigInteger, site=NAME, start_s=FLOAT, end_s=FLOAT, message=Text),
    *key(part=Integer),  # from 0, among the device's rows that start at this seq
    Column("cut_at", BigInteger),  # the last reading of a record that was cut short
    Index("records_by_id", "epoch", "seq_last", "seq", "cut_at"),
)
conflicts = Table(
    "conflicts",
    metadata,
    *key(device=NAME, epoch=NAME, seq=BigInteger, part=Integer),
    *required(site=NAME, received_s=FLOAT),
)
waiting = Table("waiting", metadata, *key(device=NAME, digest=NAME), *required(received_s=FLOAT, message=Text))
session = Table("session", metadata, *required(salt=Text))
quarters = Table(
    "quarters",
    metadata,
    *key(site=NAME, start_s=BigInteger, line=NAME, device=NAME, model=NAME, revision=BigInteger),
    *required(first_s=FLOAT, inward=BigInteger, outward=BigInteger, observed_s=FLOAT, spread=Integer, unsynced=Integer),
    Column("cyclists_inward", BigInteger),  # null unless every record in the row counted cyclists
    Column("cyclists_outward", BigInteger),
    *required(doubted_s=FLOAT),
)
doubt_quarters = Table(
    "doubt_quarters",
    metadata,
    *key(site=NAME, start_s=BigInteger, device=NAME, cause=NAME),
    *required(doubted_s=FLOAT),
)
zone_quarters = Table(
    "zone_quarters",
    metadata,
    *key(site=NAME, start_s=BigInteger, zone=NAME),
    *required(entered=BigInteger, departed=BigInteger, dwell_s=FLOAT, watched_s=FLOAT, person_s=FLOAT, peak=BigInteger),
)
trip_quarters = Table(
    "trip_quarters",
    metadata,
    *key(site=NAME, start_s=BigInteger, origin=NAME, destination=NAME),
    *required(people=BigInteger),
)
walk_quarters = Table(
    "walk_quarters",
    metadata,
    *key(site=NAME, start_s=BigInteger, basis=NAME),
    *required(walked_m=FLOAT, walking_s=FLOAT),
)
tracks = Table(
    "tracks",
    metadata,
    *key(device=NAME, run=NAME, id=BigInteger),
    *required(site=NAME, start_s=FLOAT, end_s=FLOAT, path=Text, received_s=FLOAT),
    Index("tracks_by_site", "site", "start_s"),
    Index("tracks_by_age", "received_s"),
)
latest = Table("latest", metadata, *key(device=NAME, topic=NAME), *required(site=NAME, message=Text, received_s=FLOAT))
set_aside = Table("set_aside", metadata, *required(received_s=FLOAT, topic=Text, reason=Text, message=Text))
epochs = Table("epochs", metadata, *key(device=NAME, epoch=NAME), *required(newest=BigInteger))
gaps = Table(
    "gaps",
    metadata,
    *key(device=NAME, epoch=NAME, seq=BigInteger),
    *required(seq_last=BigInteger, missing=BigInteger, requests=Integer, due_s=FLOAT),
    Column("cut_at", BigInteger),
    Index("gaps_by_time", "due_s"),
)

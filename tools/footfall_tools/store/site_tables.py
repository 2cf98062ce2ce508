"""The tables that say what was drawn and checked at each site. Only `migrations` creates or changes them."""

from sqlalchemy import BigInteger, Column, Integer, Table, Text

from footfall_tools.store.columns import FLOAT, NAME, key, required
from footfall_tools.store.schema import metadata

drawings = Table(
    "drawings",
    metadata,
    *key(site=NAME, position=Integer),
    *required(device=NAME, revision=BigInteger, from_s=BigInteger, views_confirmed=BigInteger, lines=Text, zones=Text),
)
directions = Table(
    "directions",
    metadata,
    *key(site=NAME, line=NAME, device=NAME, revision=BigInteger, from_s=BigInteger),
    *required(until_s=BigInteger, flipped=Integer, in_label=Text, out_label=Text),
)
check_counts = Table(
    "check_counts",
    metadata,
    *key(device=NAME, digest=NAME),
    *required(site=NAME, received_s=FLOAT, result=Text),
    Column("made_s", BigInteger),  # null if its time cannot be read
)

"""The tables that say what was drawn, checked and surveyed at each site. Only `migrations` creates or changes them."""

from sqlalchemy import BigInteger, Column, Integer, MetaData, Table, Text

from footfall_tools.store.columns import FLOAT, NAME, key, required
from footfall_tools.store.schema import metadata, quarters

SURVEY = ""  # stands for the device and the model of a survey's counts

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
positions = Table(
    "positions", metadata, *key(site=NAME, device=NAME), *required(latitude=FLOAT, longitude=FLOAT, changed_s=FLOAT)
)
survey_quarters = Table(
    "survey_quarters",
    metadata,
    *key(site=NAME, start_s=BigInteger, line=NAME, survey=NAME),  # `survey` is a hash that one file's quarters share
    *required(first_s=FLOAT, inward=BigInteger, outward=BigInteger, observed_s=FLOAT, spread=Integer, unsynced=Integer),
    Column("cyclists_inward", BigInteger),
    Column("cyclists_outward", BigInteger),
    *required(doubted_s=FLOAT, doubt=Text, inward_label=Text, outward_label=Text, flipped=Integer),
    Column("bearing", FLOAT),  # of `inward`
)
# A view: `quarters` with what `directions` says of them, and the surveys' quarters in which no device counted.
line_quarters = Table(
    "line_quarters",
    MetaData(),
    *(Column(one.name, one.type) for one in (*quarters.c, *directions.c["from_s", "flipped", "in_label", "out_label"])),
)

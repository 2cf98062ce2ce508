"""Adds cyclists and doubt, and keeps release 0.1.0 from storing records without them."""

from alembic import op
from sqlalchemy import BigInteger, Column

from footfall_tools.store.columns import FLOAT, NAME, key, required
from footfall_tools.store.migrations.views import replace_flows_view

revision = "0002"
down_revision = "0001"

FLOWS = """AS time, start_s, site, line, direction,
    CAST(sum(CASE direction WHEN 'in' THEN inward ELSE outward END) AS BIGINT) AS people,
    sum(observed_s) / 900 AS coverage, max(spread) AS spread, max(unsynced) AS unsynced,
    CASE WHEN count(cyclists_inward) = count(*)
        THEN CAST(sum(CASE direction WHEN 'in' THEN cyclists_inward ELSE cyclists_outward END) AS BIGINT)
    END AS cyclists,
    sum(doubted_s) AS doubted_s
FROM quarters CROSS JOIN (SELECT 'in' AS direction UNION ALL SELECT 'out') AS directions
GROUP BY site, start_s, line, direction"""


def upgrade() -> None:
    op.execute("UPDATE footfall SET format = 2")  # 0.1.0 opens only format 1; nothing else reads this
    op.add_column("quarters", Column("cyclists_inward", BigInteger))
    op.add_column("quarters", Column("cyclists_outward", BigInteger))
    op.add_column("quarters", Column("doubted_s", FLOAT, nullable=False, server_default="0"))
    op.create_table(
        "doubt_quarters", *key(site=NAME, start_s=BigInteger, device=NAME, cause=NAME), *required(doubted_s=FLOAT)
    )
    if op.get_bind().dialect.name == "postgresql":
        # With no default, the next insert of a 0.1.0 collector that is still running fails, as it does in SQLite.
        op.alter_column("quarters", "doubted_s", server_default=None)
    replace_flows_view(FLOWS)

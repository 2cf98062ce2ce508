"""Keeps each site's drawings and check counts, and makes the view follow a line that was flipped."""

from alembic import op
from sqlalchemy import BigInteger, Column, Integer, Text

from footfall_tools.store.columns import FLOAT, NAME, key, required
from footfall_tools.store.migrations.views import replace_flows_view

revision = "0004"
down_revision = "0003"

AS_COUNTED = "(direction = 'in') = (coalesce(flipped, 0) = 0)"
LABEL = "coalesce(CASE direction WHEN 'in' THEN in_label ELSE out_label END, direction)"
FLOWS = f"""AS time, start_s, q.site AS site, q.line AS line, direction,
    CAST(sum(CASE WHEN {AS_COUNTED} THEN inward ELSE outward END) AS BIGINT) AS people,
    sum(observed_s) / 900 AS coverage, max(spread) AS spread, max(unsynced) AS unsynced,
    CASE WHEN count(cyclists_inward) = count(*)
        THEN CAST(sum(CASE WHEN {AS_COUNTED} THEN cyclists_inward ELSE cyclists_outward END) AS BIGINT)
    END AS cyclists,
    sum(doubted_s) AS doubted_s,
    CASE WHEN min({LABEL}) = max({LABEL}) THEN min({LABEL}) END AS label
FROM quarters AS q
LEFT JOIN directions AS d ON d.site = q.site AND d.line = q.line AND d.device = q.device AND d.revision = q.revision
    AND start_s >= from_s AND start_s < until_s
CROSS JOIN (SELECT 'in' AS direction UNION ALL SELECT 'out') AS ways
GROUP BY q.site, start_s, q.line, direction"""


def upgrade() -> None:
    op.create_table(
        "drawings",
        *key(site=NAME, position=Integer),
        *required(device=NAME, revision=BigInteger, from_s=BigInteger, views_confirmed=BigInteger),
        *required(lines=Text, zones=Text),
    )
    op.create_table(
        "directions",
        *key(site=NAME, line=NAME, device=NAME, revision=BigInteger, from_s=BigInteger),
        *required(until_s=BigInteger, flipped=Integer, in_label=Text, out_label=Text),
    )
    op.create_table(
        "check_counts",
        *key(device=NAME, digest=NAME),
        *required(site=NAME, received_s=FLOAT, result=Text),
        Column("made_s", BigInteger),
    )
    replace_flows_view(FLOWS)

"""Adds surveys and the sites' positions, and views that have the counts of both devices and surveys."""

from alembic import op
from sqlalchemy import BigInteger, Column, Integer, Text

from footfall_tools.store.columns import FLOAT, NAME, key, required
from footfall_tools.store.migrations.views import replace_flows_view

revision = "0005"
down_revision = "0004"

BY_DEVICES = """SELECT q.site AS site, start_s, q.line AS line, q.device AS device, model,
    q.revision AS revision, from_s, first_s,
    inward, outward, cyclists_inward, cyclists_outward, observed_s, doubted_s, spread, unsynced,
    flipped, in_label, out_label
FROM quarters AS q
LEFT JOIN directions AS d ON d.site = q.site AND d.line = q.line AND d.device = q.device AND d.revision = q.revision
    AND start_s >= from_s AND start_s < until_s"""
# A survey's quarter is left out if a device counted at its site then, so that nobody is counted twice.
BY_SURVEYS = """SELECT site, start_s, line, CAST('' AS TEXT) AS device, CAST('' AS TEXT) AS model,
    CAST(0 AS BIGINT) AS revision, CAST(0 AS BIGINT) AS from_s, first_s,
    inward, outward, cyclists_inward, cyclists_outward, observed_s, doubted_s, spread, unsynced,
    flipped, CASE flipped WHEN 0 THEN inward_label ELSE outward_label END AS in_label,
    CASE flipped WHEN 0 THEN outward_label ELSE inward_label END AS out_label
FROM survey_quarters AS s
WHERE NOT EXISTS (SELECT 1 FROM quarters AS q WHERE q.site = s.site AND q.start_s = s.start_s)"""

AS_COUNTED = "(direction = 'in') = (coalesce(flipped, 0) = 0)"
LABEL = "coalesce(CASE direction WHEN 'in' THEN in_label ELSE out_label END, direction)"
FLOWS = f"""SELECT start_s, site, line, direction,
    CAST(sum(CASE WHEN {AS_COUNTED} THEN inward ELSE outward END) AS BIGINT) AS people,
    sum(observed_s) / 900 AS coverage, max(spread) AS spread, max(unsynced) AS unsynced,
    CASE WHEN count(cyclists_inward) = count(*)
        THEN CAST(sum(CASE WHEN {AS_COUNTED} THEN cyclists_inward ELSE cyclists_outward END) AS BIGINT)
    END AS cyclists,
    sum(doubted_s) AS doubted_s,
    CASE WHEN min({LABEL}) = max({LABEL}) THEN min({LABEL}) END AS label
FROM ({{source}}) AS counted CROSS JOIN (SELECT 'in' AS direction UNION ALL SELECT 'out') AS ways
GROUP BY site, start_s, line, direction"""


def upgrade() -> None:
    op.create_table(
        "survey_quarters",
        *key(site=NAME, start_s=BigInteger, line=NAME, survey=NAME),
        *required(first_s=FLOAT, inward=BigInteger, outward=BigInteger, observed_s=FLOAT),
        *required(spread=Integer, unsynced=Integer),
        Column("cyclists_inward", BigInteger),
        Column("cyclists_outward", BigInteger),
        *required(doubted_s=FLOAT, doubt=Text, inward_label=Text, outward_label=Text, flipped=Integer),
        Column("bearing", FLOAT),
    )
    op.create_table(
        "positions", *key(site=NAME, device=NAME), *required(latitude=FLOAT, longitude=FLOAT, changed_s=FLOAT)
    )
    op.execute(f"CREATE VIEW line_quarters AS {BY_DEVICES} UNION ALL {BY_SURVEYS}")
    # Each source is grouped by itself. If their union were, SQLite would read every row to answer for one site.
    flows = " UNION ALL ".join(FLOWS.format(source=source) for source in (BY_DEVICES, BY_SURVEYS))
    replace_flows_view(f"AS time, flows.* FROM ({flows}) AS flows")

"""Replaces the view in either dialect."""

from alembic import op


def replace_flows_view(after_time: str) -> None:
    """`after_time` is the rest of the query, after the expression of its first column."""
    if op.get_bind().dialect.name == "postgresql":
        # Replacing the view keeps its grants, and the views that users built on it.
        op.execute(f"CREATE OR REPLACE VIEW flows_15min AS SELECT to_timestamp(start_s) {after_time}")
    else:
        time = "strftime('%Y-%m-%dT%H:%M:%SZ', start_s, 'unixepoch')"
        op.execute("DROP VIEW IF EXISTS flows_15min")
        op.execute(f"CREATE VIEW flows_15min AS SELECT {time} {after_time}")

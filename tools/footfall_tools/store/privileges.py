"""Lets whoever could use a PostgreSQL database before an upgrade use it afterwards."""

from collections.abc import Iterator
from contextlib import contextmanager

from sqlalchemy import Connection, inspect, text

# `quarters` stands for all the tables, since the collector writes it and reports read it.
BECOME_OWNER = text("""SELECT set_config('role', pg_get_userbyid(relowner), true)
    FROM pg_class WHERE oid = 'quarters'::regclass""")
GRANTS = text("""SELECT format('GRANT %s ON %I TO %s', privilege_type, CAST(:name AS text),
        CASE grantee WHEN 0 THEN 'PUBLIC' ELSE CAST(CAST(grantee AS regrole) AS text) END)
    FROM pg_class, aclexplode(relacl) WHERE oid = 'quarters'::regclass""")


@contextmanager
def keeping_privileges(connection: Connection) -> Iterator[None]:
    """Tables and views that are made within get the owner and the grants of `quarters`, whoever makes them."""
    connection.execute(BECOME_OWNER)
    before = _names(connection)
    yield
    for name in _names(connection) - before:
        for grant in connection.scalars(GRANTS, {"name": name}).all():
            connection.exec_driver_sql(grant, execution_options={"no_parameters": True})


def _names(connection: Connection) -> set[str]:
    found = inspect(connection)
    return {*found.get_table_names(), *found.get_view_names()}

"""Runs the migrations that a database lacks, all within the caller's transaction."""

from contextlib import nullcontext
from functools import cache

from alembic import command
from alembic.config import Config
from alembic.runtime.migration import MigrationContext
from alembic.script import ScriptDirectory
from sqlalchemy import Connection, inspect

from footfall_tools.store.inserts import is_postgres
from footfall_tools.store.privileges import keeping_privileges
from footfall_tools.store.rebuilding import rebuild_figures

VERSION_TABLE = "footfall_revision"  # Alembic's usual name may belong to another program in the same database
RELEASED = "0001"  # the tables of 0.1.0, which had no version table
PRESENT_RULES = "0004"  # the figures of an older database were summed by other rules


def stored_revision(connection: Connection) -> str | None:
    """None if the database has none of Footfall's tables."""
    if not inspect(connection).has_table("footfall"):
        return None
    return (
        MigrationContext.configure(connection, opts={"version_table": VERSION_TABLE}).get_current_revision() or RELEASED
    )


def newest_revision() -> str | None:
    return _migrations().get_current_head()


def is_known(revision: str) -> bool:
    return any(migration.revision == revision for migration in _migrations().walk_revisions())


def upgrade(connection: Connection, stored: str | None) -> None:
    with keeping_privileges(connection) if stored and is_postgres(connection) else nullcontext():
        command.upgrade(_config(connection=connection, version_table=VERSION_TABLE), "head")
        if stored and stored < PRESENT_RULES:
            rebuild_figures(connection)


@cache
def _migrations() -> ScriptDirectory:
    return ScriptDirectory.from_config(_config())


def _config(**attributes: object) -> Config:
    config = Config(attributes=attributes)
    config.set_main_option("script_location", "footfall_tools.store:migrations")
    return config

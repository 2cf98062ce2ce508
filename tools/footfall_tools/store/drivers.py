"""Connects SQLAlchemy to sqlite3 or psycopg, and interprets their errors."""

import sqlite3
import stat
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

from sqlalchemy import Connection, NullPool, create_engine
from sqlalchemy.exc import DBAPIError

from footfall.base.errors import FootfallError
from footfall_tools.extras import from_extra

TIMEOUT_S = 30
LONGEST_UPGRADE_S = 3600  # for which one program waits for another's
RETRY_S = 0.05
# Each device has a few pages of SQLite's file that it keeps adding to. These hold those of some thousands of devices.
CACHE_KB, LOG_PAGES = 40_000, 25_000
FORBIDDEN_STATES = ("42501", "25006")  # PostgreSQL's insufficient_privilege and read_only_sql_transaction


def is_url(address: str) -> bool:
    return address.startswith(("postgresql://", "postgres://"))


def connect(address: str, create: bool) -> Connection:
    """With SQLite, the caller sends BEGIN, because sqlite3 would leave changes of schema outside the transaction."""
    if is_url(address):
        with from_extra("tools"):
            engine = create_engine("postgresql+psycopg://", creator=lambda: _open_postgres(address), poolclass=NullPool)
        return engine.connect()
    connection = create_engine("sqlite://", creator=lambda: _open_sqlite(address, create), poolclass=NullPool).connect()
    if create:
        try:
            wait_while_busy(lambda: _prepare_for_writing(connection))
        except BaseException:
            connection.close()
            raise
    return connection


def wait_while_busy(action: Callable[[], None]) -> None:
    """Try again while another program has SQLite locked. PostgreSQL waits by itself."""
    deadline_s = time.monotonic() + LONGEST_UPGRADE_S
    while True:
        try:
            return action()
        except DBAPIError as error:
            if not _sqlite_error(error).startswith("SQLITE_BUSY") or time.monotonic() > deadline_s:
                raise
        time.sleep(RETRY_S)


def explain(error: DBAPIError) -> str:
    """Only the driver's first line is given, since SQLAlchemy's message adds the statement and its values."""
    if _sqlite_error(error) == "SQLITE_READONLY_DIRECTORY":
        return "this user may not write to its folder, which SQLite needs even to read it"
    return str(error.orig).partition("\n")[0]


def is_forbidden(error: DBAPIError) -> bool:
    return _sqlite_error(error).startswith("SQLITE_READONLY") or getattr(error.orig, "sqlstate", "") in FORBIDDEN_STATES


def _sqlite_error(error: DBAPIError) -> str:
    return getattr(error.orig, "sqlite_errorname", "")


def _open_postgres(url: str) -> Any:
    """libpq reads the URL, so that it means what it does to psql."""
    import psycopg

    malformed = FootfallError("the database's URL must look like postgresql://user@host:5432/name")
    if url.count("@") > 1:  # libpq would take the rest of the password for the host, and name it in its error
        raise malformed
    try:
        return psycopg.connect(url, connect_timeout=TIMEOUT_S, keepalives_idle=60)
    except psycopg.ProgrammingError:
        raise malformed from None


def _open_sqlite(path: str, create: bool) -> sqlite3.Connection:
    if "://" in path or "password=" in path:
        raise FootfallError("the database must be a file's path, or a URL that starts with postgresql://")
    if not create and not Path(path).exists():
        raise FootfallError(f"there is no database at {path}: name one with --database")
    if create:
        _keep_from_others(Path(path))
    return sqlite3.connect(Path(path).absolute(), timeout=TIMEOUT_S, isolation_level=None)


def _keep_from_others(path: Path) -> None:
    """It holds people's paths. A file that only its group can read stays so, since someone must have chosen that."""
    with suppress(OSError):  # SQLite explains a file that cannot be made
        path.touch(0o600, exist_ok=False)
    for file in (Path(f"{path.resolve()}{ending}") for ending in ("", "-wal", "-shm")):
        with suppress(OSError):  # it may belong to another user
            if file.is_file() and file.stat().st_mode & stat.S_IROTH:
                file.chmod(0o600)


def _prepare_for_writing(connection: Connection) -> None:
    """Of two programs that change the journal mode at once, one is refused at once, whatever its timeout."""
    with connection.begin():
        connection.exec_driver_sql("PRAGMA journal_mode = WAL").close()
        connection.exec_driver_sql("PRAGMA synchronous = FULL")
        connection.exec_driver_sql("PRAGMA secure_delete = ON").close()  # or expired tracks would stay in the file
        connection.exec_driver_sql(f"PRAGMA cache_size = -{CACHE_KB}")
        connection.exec_driver_sql(f"PRAGMA wal_autocheckpoint = {LOG_PAGES}").close()

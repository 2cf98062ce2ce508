"""SQLite or PostgreSQL behind one interface. Statements are written once, with parameters $1, $2 and so on."""

import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import lru_cache
from itertools import chain
from pathlib import Path
from typing import Any, Self

from footfall.base.errors import FootfallError
from footfall_tools.extras import from_extra
from footfall_tools.store import schema

Row = tuple[Any, ...]

ROWS_PER_STATEMENT = 250
TIMEOUT_S = 30
EXCLUSIVE_LOCK = 0x466F6F74  # any number that no other user of the database locks


class DatabaseFault(FootfallError):
    """Its message never contains a password."""


class Database:
    """Every statement runs inside `transaction`."""

    def __init__(self, address: str, *, create: bool = False) -> None:
        """`address` is a file's path or a postgresql:// URL."""
        self._postgres = address.startswith(("postgresql://", "postgres://"))
        self._errors: type[Exception] = sqlite3.Error
        self._name = "the database" if self._postgres else address
        try:
            self._connection: Any = self._open_postgres(address) if self._postgres else _open_sqlite(address, create)
        except self._errors as error:
            raise self._fault(error) from None
        try:
            self._check_format(create)
        except FootfallError:
            self.close()
            raise

    @contextmanager
    def transaction(self, *, exclusive: bool = False) -> Iterator[None]:
        """Only one exclusive transaction runs at a time. After a fault, open the database again."""
        try:
            self.run("BEGIN IMMEDIATE" if exclusive and not self._postgres else "BEGIN")
            if exclusive and self._postgres:
                self.run(f"SELECT pg_advisory_xact_lock({EXCLUSIVE_LOCK})")
            yield
            self.run("COMMIT")
        except self._errors as error:
            raise self._fault(error) from None

    def run(self, statement: str, *parameters: object) -> list[Row]:
        cursor = self._connection.execute(statement if self._postgres else statement.replace("$", "?"), parameters)
        return cursor.fetchall() if cursor.description else []

    def insert(self, table: str, rows: Sequence[Row], ending: str = "") -> list[Row]:
        """Insert many rows with each statement. Writers that sort their rows by key cannot deadlock."""
        returned = []
        for first in range(0, len(rows), ROWS_PER_STATEMENT):
            part = rows[first : first + ROWS_PER_STATEMENT]
            statement = f"INSERT INTO {table} VALUES {_placeholders(len(part), len(part[0]), self._postgres)} {ending}"
            returned += self.run(statement, *chain.from_iterable(part))
        return returned

    def close(self) -> None:
        self._connection.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _open_postgres(self, url: str) -> Any:
        with from_extra("tools"):
            import psycopg
        self._errors = psycopg.Error
        malformed = FootfallError("the database's URL must look like postgresql://user@host:5432/name")
        if url.count("@") > 1:  # libpq would take the rest of the password for the host, and name it in its error
            raise malformed
        try:
            return psycopg.connect(
                url, autocommit=True, cursor_factory=psycopg.RawCursor, connect_timeout=TIMEOUT_S, keepalives_idle=60
            )
        except psycopg.ProgrammingError:
            raise malformed from None

    def _check_format(self, create: bool) -> None:
        tables = "SELECT tablename FROM pg_tables WHERE schemaname = ANY(current_schemas(false))"
        with self.transaction(exclusive=create):
            if ("footfall",) not in self.run(tables if self._postgres else "SELECT name FROM sqlite_master"):
                if not create:
                    raise FootfallError(f"{self._name} holds no counts: `footfall-tools collect` fills it")
                for statement in schema.statements(self._postgres):
                    self.run(statement)
            if self.run("SELECT format FROM footfall") != [(schema.FORMAT,)]:
                raise FootfallError(f"{self._name} was made by another version of Footfall: install that version")

    def _fault(self, error: Exception) -> DatabaseFault:
        return DatabaseFault(f"cannot use {self._name}: {str(error).partition(chr(10))[0]}")


def _open_sqlite(path: str, create: bool) -> sqlite3.Connection:
    if "://" in path or "password=" in path:
        raise FootfallError("the database must be a file's path, or a URL that starts with postgresql://")
    if not create and not Path(path).exists():
        raise FootfallError(f"there is no database at {path}: name one with --database")
    connection = sqlite3.connect(Path(path).absolute(), timeout=TIMEOUT_S, isolation_level=None)
    if create:
        connection.executescript("PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL;")
    return connection


@lru_cache(maxsize=1024)
def _placeholders(rows: int, columns: int, numbered: bool) -> str:
    """SQLite gets unnumbered parameters, because its time grows with the square of the count of numbered ones."""
    marks = [f"${number + 1}" if numbered else "?" for number in range(rows * columns)]
    return ",".join(f"({','.join(marks[first : first + columns])})" for first in range(0, len(marks), columns))

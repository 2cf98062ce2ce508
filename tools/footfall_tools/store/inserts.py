"""Inserts many rows at once. A row is a tuple of all its table's columns, in their order."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import cache
from itertools import chain
from typing import Any

import msgspec
from sqlalchemy import (
    JSON,
    Connection,
    Insert,
    Result,
    Table,
    Text,
    bindparam,
    case,
    cast,
    column,
    func,
    literal_column,
    select,
)
from sqlalchemy.dialects import postgresql, sqlite

Row = tuple[Any, ...]
Merge = Callable[[Any, Any], Mapping[str, Any]]  # from the stored row's columns and the new one's, those to set

SQLITE_ROWS = (64, 8, 1)  # in one statement; there are few sizes, since each must be compiled


def insert(
    connection: Connection,
    table: Table,
    rows: Iterable[Row],
    merge: Merge | None = None,
    *,
    returning: tuple[str, ...] = (),
) -> list[Row]:
    """A row whose key is already stored is merged, or else skipped. No two of `rows` may share a key.

    The result has the `returning` columns of the rows that were written. Rows are written in the order of their keys,
    so that two writers cannot deadlock.
    """
    key_length = len(table.primary_key)
    ordered = sorted(rows, key=lambda row: row[:key_length])
    send = _send_to_postgres if is_postgres(connection) else _send_to_sqlite
    returned: list[Row] = []
    for result in send(connection, table, ordered, merge, returning) if ordered else ():
        if returning:
            returned += map(tuple, result.all())
    return returned


def is_postgres(connection: Connection) -> bool:
    return connection.dialect.name == "postgresql"


def greater(first: Any, second: Any) -> Any:
    return case((first > second, first), else_=second)


def lesser(first: Any, second: Any) -> Any:
    return case((first < second, first), else_=second)


def _send_to_postgres(
    connection: Connection, table: Table, rows: list[Row], merge: Merge | None, returning: tuple[str, ...]
) -> Iterator[Result]:
    """As one JSON text, rows take a sixth of the processor time that they do as parameters."""
    names = table.columns.keys()
    text = msgspec.json.encode([dict(zip(names, row, strict=True)) for row in rows]).decode()
    yield connection.execute(_postgres_statement(table, merge, returning), {"rows": text})


def _send_to_sqlite(
    connection: Connection, table: Table, rows: list[Row], merge: Merge | None, returning: tuple[str, ...]
) -> Iterator[Result]:
    """The values go straight to the driver, since SQLAlchemy takes longer over them than SQLite does."""
    sent = 0
    for size in SQLITE_ROWS:
        while len(rows) - sent >= size:
            values = tuple(chain.from_iterable(rows[sent : sent + size]))
            yield connection.exec_driver_sql(_sqlite_statement(table, size, merge, returning), values)
            sent += size


@cache
def _postgres_statement(table: Table, merge: Merge | None, returning: tuple[str, ...]) -> Insert:
    rows = func.json_to_recordset(cast(bindparam("rows", type_=Text), JSON))
    typed = rows.table_valued(*(column(one.name, one.type) for one in table.columns)).render_derived(with_types=True)
    return _finished(postgresql.insert(table).from_select(table.columns.keys(), select(typed)), merge, returning)


@cache
def _sqlite_statement(table: Table, size: int, merge: Merge | None, returning: tuple[str, ...]) -> str:
    """Only the rows' values are parameters, so a constant in `merge` must be a `literal_column`."""
    row: dict[str, Any] = dict.fromkeys(table.columns.keys(), literal_column("?"))
    statement = _finished(sqlite.insert(table).values([row] * size), merge, returning)
    return str(statement.compile(dialect=sqlite.dialect()))


def _finished(statement: postgresql.Insert | sqlite.Insert, merge: Merge | None, returning: tuple[str, ...]) -> Insert:
    table = statement.table
    if merge:
        changes = merge(table.columns, statement.excluded)
        statement = statement.on_conflict_do_update(index_elements=table.primary_key, set_=changes)
    else:
        statement = statement.on_conflict_do_nothing()
    return statement.returning(*table.columns[returning]) if returning else statement

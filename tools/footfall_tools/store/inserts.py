"""Inserts many rows at once. A row is a tuple of all its table's columns, of which the key comes first."""

from collections.abc import Callable, Iterable, Mapping
from functools import cache
from typing import Any

import msgspec
from sqlalchemy import JSON, Connection, Insert, Table, Text, bindparam, case, cast, column, func, select
from sqlalchemy.dialects import postgresql, sqlite

Row = tuple[Any, ...]
Merge = Callable[[Any, Any], Mapping[str, Any]]  # from the stored row's columns and the new one's, those to set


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
    names, key_length = table.columns.keys(), len(table.primary_key)
    values = [dict(zip(names, row, strict=True)) for row in sorted(rows, key=lambda row: row[:key_length])]
    if not values:
        return []
    postgres = is_postgres(connection)
    parameters = {"rows": msgspec.json.encode(values).decode()} if postgres else values
    result = connection.execute(_statement(postgres, table, merge, returning), parameters)
    return list(map(tuple, result.all())) if returning else []


def is_postgres(connection: Connection) -> bool:
    return connection.dialect.name == "postgresql"


def greater(first: Any, second: Any) -> Any:
    return case((first > second, first), else_=second)


def lesser(first: Any, second: Any) -> Any:
    return case((first < second, first), else_=second)


@cache
def _statement(postgres: bool, table: Table, merge: Merge | None, returning: tuple[str, ...]) -> Insert:
    statement = _from_json(table) if postgres else sqlite.insert(table)
    if merge:
        changes = merge(table.columns, statement.excluded)
        statement = statement.on_conflict_do_update(index_elements=table.primary_key, set_=changes)
    else:
        statement = statement.on_conflict_do_nothing()
    return statement.returning(*table.columns[returning]) if returning else statement


def _from_json(table: Table) -> postgresql.Insert:
    """Rows that go to PostgreSQL as one JSON text take a sixth of the processor time that they do as parameters."""
    rows = func.json_to_recordset(cast(bindparam("rows", type_=Text), JSON))
    typed = rows.table_valued(*(column(one.name, one.type) for one in table.columns)).render_derived(with_types=True)
    return postgresql.insert(table).from_select(table.columns.keys(), select(typed))

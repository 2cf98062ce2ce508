"""Short ways to declare columns, for the schema and its migrations."""

from typing import Any

from sqlalchemy import DOUBLE_PRECISION, Column, Text

NAME = Text().with_variant(Text(collation="C"), "postgresql")  # this collation is the fastest
FLOAT = DOUBLE_PRECISION[float]()


def key(**types: Any) -> list[Column]:
    return [Column(name, kind, primary_key=True, autoincrement=False) for name, kind in types.items()]


def required(**types: Any) -> list[Column]:
    return [Column(name, kind, nullable=False) for name, kind in types.items()]

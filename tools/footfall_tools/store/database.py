"""Opens a SQLite or PostgreSQL database, and upgrades it if an earlier version made it."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Self

from sqlalchemy import Connection, func, select
from sqlalchemy.exc import DBAPIError

from footfall.base.errors import FootfallError
from footfall_tools.store import drivers, upgrade
from footfall_tools.store.inserts import is_postgres

log = logging.getLogger(__name__)

EXCLUSIVE_LOCK = select(func.pg_advisory_xact_lock(0x466F6F74))  # any number that no other user of the database locks


class DatabaseFault(FootfallError):
    """Its message never contains a password."""


class Database:
    def __init__(self, address: str, *, create: bool = False) -> None:
        """`address` is a file's path or a postgresql:// URL."""
        self._name = "the database" if drivers.is_url(address) else address
        with self._faults():
            self._connection = drivers.connect(address, create)
        try:
            with self._faults():
                self._bring_up_to_date(create)
        except BaseException:
            self.close()
            raise

    @contextmanager
    def transaction(self, *, exclusive: bool = False) -> Iterator[Connection]:
        """Only one exclusive transaction runs at a time. After a fault, open the database again."""
        with self._faults(), self._begin(exclusive):
            yield self._connection

    def close(self) -> None:
        self._connection.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    @contextmanager
    def _begin(self, exclusive: bool) -> Iterator[None]:
        with self._connection.begin():
            if not is_postgres(self._connection):
                self._connection.exec_driver_sql("BEGIN IMMEDIATE" if exclusive else "BEGIN")
            elif exclusive:
                self._connection.execute(EXCLUSIVE_LOCK)
            yield

    def _bring_up_to_date(self, create: bool) -> None:
        with self._begin(exclusive=False):
            found = self._check_revision(create)
        if found == upgrade.newest_revision():
            return
        if found:
            log.warning("Upgrading %s, which an earlier version of Footfall made.", self._name)
        try:
            drivers.wait_while_busy(lambda: self._upgrade(create))
        except DBAPIError as error:
            if not found or not drivers.is_forbidden(error):
                raise
            raise DatabaseFault(
                f"{self._name} needs an upgrade, and this user may not change it: "
                "start `footfall-tools collect` on it once, as its owner"
            ) from None

    def _upgrade(self, create: bool) -> None:
        with self._begin(exclusive=True):
            found = self._check_revision(create)  # another program may have upgraded it meanwhile
            if found != upgrade.newest_revision():
                upgrade.upgrade(self._connection, found)

    def _check_revision(self, create: bool) -> str | None:
        found = upgrade.stored_revision(self._connection)
        if not found and not create:
            raise FootfallError(f"{self._name} holds no counts: `footfall-tools collect` fills it")
        if found and not upgrade.is_known(found):
            raise FootfallError(f"{self._name} was upgraded by a newer version of Footfall: install that version")
        return found

    @contextmanager
    def _faults(self) -> Iterator[None]:
        try:
            yield
        except DBAPIError as error:
            raise DatabaseFault(f"cannot use {self._name}: {drivers.explain(error)}") from None

"""The outbox's file: its tables, its settings, and rescue from damage.

Every body is a zlib stream, whose checksum finds damage that SQLite would not.
"""

import sqlite3
from contextlib import closing, suppress
from enum import IntEnum
from pathlib import Path

from footfall.base.errors import FootfallError

FORMAT = 1
PAGE_BYTES = 2048  # smaller pages mean fewer bytes written for each record, and more slack at the end of each page
LOG_PAGES = 200  # the write-ahead log is folded into the file at this length, and its space is used again
FIRST_SIZE_BYTES = 900_000  # claimed at once, so that a disk that fills on the first day leaves room for a day
DAMAGE = (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB)


class Stage(IntEnum):
    DRAFT = 0  # never sent: the body is a Record, and may still be merged or given a corrected time
    SENT = 1  # the body is the message, which never changes
    ACKNOWLEDGED = 2


RESCUED_TABLES = ("notes", "records")  # tracks are not worth rescuing
SCHEMA = f"""
    BEGIN;
    CREATE TABLE records (
        number INTEGER PRIMARY KEY,
        epoch TEXT NOT NULL,
        seq INTEGER NOT NULL,
        seq_last INTEGER NOT NULL,
        stage INTEGER NOT NULL,
        sent_s INTEGER NOT NULL,
        body BLOB NOT NULL
    );
    CREATE INDEX by_seq ON records (epoch, seq_last);
    CREATE INDEX waiting ON records (number) WHERE stage < {Stage.ACKNOWLEDGED};
    CREATE TABLE tracks (number INTEGER PRIMARY KEY AUTOINCREMENT, made_s INTEGER NOT NULL, body BLOB NOT NULL);
    CREATE TABLE notes (name TEXT PRIMARY KEY, body BLOB NOT NULL);
    INSERT INTO notes VALUES ('', zeroblob({FIRST_SIZE_BYTES}));
    DELETE FROM notes;
    PRAGMA user_version = {FORMAT};
    COMMIT;
"""


def open_database(path: Path) -> tuple[sqlite3.Connection, str | None]:
    """Return the database, and a description of any damage that was found."""
    try:
        return _open(path), None
    except sqlite3.DatabaseError as error:
        if not is_damage(error):
            raise
    damaged = damaged_copy(path)
    delete_damaged_copy(path)
    for ending in ("-wal", ""):
        with suppress(FileNotFoundError):
            Path(f"{path}{ending}").rename(f"{damaged}{ending}")
    database = _open(path)
    _rescue(damaged, database)
    (kept,) = database.execute("SELECT count(*) FROM records").fetchone()
    return database, f"{path.name} was damaged and is set aside as {damaged.name}; {kept} records were readable"


def damaged_copy(path: Path) -> Path:
    return path.with_suffix(".damaged")


def delete_damaged_copy(path: Path) -> None:
    for ending in ("-wal", ""):
        Path(f"{damaged_copy(path)}{ending}").unlink(missing_ok=True)


def is_damage(error: sqlite3.Error) -> bool:
    return error.sqlite_errorcode & 0xFF in DAMAGE


def _connect(path: Path) -> sqlite3.Connection:
    database = sqlite3.connect(path, check_same_thread=False)
    database.execute("PRAGMA locking_mode = EXCLUSIVE")  # needs no shared-memory file, which a full disk would refuse
    return database


def _open(path: Path) -> sqlite3.Connection:
    database = _connect(path)
    try:
        database.executescript(f"""
            PRAGMA page_size = {PAGE_BYTES};
            PRAGMA journal_mode = WAL;
            PRAGMA synchronous = FULL;
            PRAGMA wal_autocheckpoint = {LOG_PAGES};
            PRAGMA journal_size_limit = {2 * LOG_PAGES * PAGE_BYTES};
            PRAGMA cache_size = -256;
            PRAGMA temp_store = MEMORY;
            PRAGMA secure_delete = FAST;
        """)
        (version,) = database.execute("PRAGMA user_version").fetchone()
        if version > FORMAT:
            raise FootfallError(f"{path} was written by a newer Footfall: install that version again")
        if version == 0:
            database.executescript(SCHEMA)
        if database.execute("PRAGMA quick_check(1)").fetchone() != ("ok",):
            error = sqlite3.DatabaseError("the check found damage")
            error.sqlite_errorcode = sqlite3.SQLITE_CORRUPT
            raise error
    except BaseException:
        database.close()
        raise
    return database


def _rescue(damaged: Path, database: sqlite3.Connection) -> None:
    """Read each table from both ends, as far as the damage."""
    with closing(_connect(damaged)) as source, database:
        source.execute("PRAGMA writable_schema = ON")  # lets SQLite read a file that is shorter than its header says
        for table in RESCUED_TABLES:
            for order in ("ASC", "DESC"):
                with suppress(sqlite3.DatabaseError, UnicodeDecodeError):
                    for row in source.execute(f"SELECT * FROM {table} ORDER BY rowid {order}"):
                        database.execute(f"INSERT OR IGNORE INTO {table} VALUES ({', '.join('?' * len(row))})", row)

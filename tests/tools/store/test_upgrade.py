"""The database of release 0.1.0 becomes today's, whatever happens meanwhile."""

import random
import secrets
import sqlite3
import subprocess
import sys
import threading
from contextlib import ExitStack
from itertools import accumulate, pairwise
from pathlib import Path
from unittest.mock import ANY

import psycopg
import pytest
from alembic import command
from alembic.autogenerate import compare_metadata
from alembic.runtime.migration import MigrationContext

from footfall.base.errors import FootfallError
from footfall_tools.store import admission, drivers, schema
from footfall_tools.store.database import Database
from footfall_tools.store.inserts import is_postgres
from support.appliance import running
from support.databases import change, mixed_records, query, record, select, store
from support.stored import STORED_EPOCH, add_as_released, restore_database

RELEASED_RECORDS = "device, epoch, seq, seq_last, site, start_s, end_s, message"
SUMS = ("quarters", "zone_quarters", "trip_quarters", "walk_quarters")
RELEASED_TABLES = (*SUMS, "flows_15min", "records", "tracks", "latest", "set_aside", "epochs", "gaps")
MARKET = "SELECT sum(inward), sum(observed_s) FROM quarters WHERE site = 'market'"
# Opens a database when told to, and says so if it gets as far as the last step of an upgrade.
OPEN = """
import sys, time
from footfall_tools.store import database, upgrade

def pause(connection):
    print("upgrading", flush=True)
    time.sleep(float(sys.argv[2]))

upgrade.rebuild_figures = pause
print("ready", flush=True)
input()
database.Database(sys.argv[1], create=True).close()
"""


@pytest.fixture
def released(address):
    return restore_database(address)


def contents(address):
    return {table: sorted(select(address, f"SELECT * FROM {table}")) for table in RELEASED_TABLES}


def opening(address, pause_s):
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True, "bufsize": 1}
    return running(sys.executable, "-c", OPEN, address, str(pause_s), **pipes)


@pytest.mark.parametrize("upgraded", [True, False])
def test_the_migrations_make_the_tables_that_the_schema_describes(address, upgraded):
    if upgraded:
        restore_database(address)
    with Database(address, create=True) as database, database.transaction() as connection:
        options = {"version_table": "footfall_revision", "include_name": lambda name, *_: name != "footfall"}
        options["compare_type"] = is_postgres(connection)  # SQLite reports each DOUBLE PRECISION as REAL
        assert compare_metadata(MigrationContext.configure(connection, opts=options), schema.metadata) == []


def test_every_row_is_kept_and_its_cyclists_are_unknown(released):
    before = contents(released)
    Database(released).close()
    added = {"records": (0, None), "gaps": (None,), "quarters": (None, None, 0), "flows_15min": (None, 0, ANY)}
    for table, rows in contents(released).items():
        wanted = [row + added.get(table, ()) for row in before[table]]
        assert rows == ([pytest.approx(row, abs=1e-6) for row in wanted] if table in SUMS else wanted)
    assert all(before[table] for table in ("records", "quarters", "tracks", "zone_quarters", "latest", "set_aside"))


@pytest.mark.parametrize("seed", range(3))
def test_cyclists_and_doubt_that_the_released_collector_kept_are_recovered(released, tmp_path, seed):
    fresh = str(tmp_path / "fresh.sqlite")
    messages = [record(**options) for options in mixed_records(random.Random(seed), 300)]
    with Database(fresh, create=True) as database:
        store(database, messages)
    add_as_released(released, messages)
    Database(released).close()
    for table in ("quarters", "doubt_quarters"):
        found, wanted = (sorted(select(at, f"SELECT * FROM {table} WHERE site = 'market'")) for at in (released, fresh))
        assert found == [pytest.approx(row, abs=1e-6) for row in wanted]
        assert len(found) > 100


def test_a_database_from_before_surveys_keeps_its_figures(address, monkeypatch):
    to_revision, flows = command.upgrade, "SELECT * FROM flows_15min ORDER BY start_s, direction"
    with monkeypatch.context() as earlier:
        earlier.setattr(command, "upgrade", lambda config, _: to_revision(config, "0004"))
        with Database(address, create=True) as database:
            store(database, [record(**options) for options in mixed_records(random.Random(0), 50)])
    change(address, "INSERT INTO directions VALUES ('market', 'middle', 'pole-7', 1, 0, 9999999999, 1, 'up', 'down')")
    before = select(address, flows)
    Database(address).close()
    assert select(address, flows) == before
    assert select(address, "SELECT count(*) FROM line_quarters") == select(address, "SELECT count(*) FROM quarters")


def test_a_kept_record_with_invalid_cyclists_keeps_its_pedestrians(released):
    add_as_released(released, [record(1, cyclists=(-1, 0)), record(16, cyclists=(2, 0))])
    Database(released).close()
    inward = "SELECT people, cyclists FROM flows_15min WHERE site = 'market' AND direction = 'in' ORDER BY start_s"
    assert select(released, inward) == [(3, None), (3, 2)]


def test_what_the_released_collector_took_wrongly_is_removed_and_a_users_view_is_kept(released):
    kept = select(released, "SELECT * FROM records ORDER BY seq")
    cloned = "'clone', epoch, seq, seq_last, site, start_s, end_s, replace(message, 'pole-1', 'clone')"
    endless, other = record(seq_last=2**53)[1].decode(), record(device="pole-8", epoch=STORED_EPOCH)[1].decode()
    deep = '"more":' + "[" * 900 + "]" * 900 + ',"schema"'
    change(
        released,
        f"INSERT INTO records SELECT {cloned} FROM records WHERE seq > 3",
        f"INSERT INTO records VALUES ('pole-7', 'e1', 1, {2**53}, 'market', 0, 60, '{endless}')",
        f"INSERT INTO records VALUES ('pole-8', '{STORED_EPOCH}', 1, 1, 'market', 0, 60, '{other}')",
        f"INSERT INTO gaps VALUES ('pole-7', 'e1', 1, {2**53}, 1, 0, 0)",
        f"UPDATE latest SET message = replace(message, '\"schema\"', '{deep}') WHERE topic = 'geometry'",
        "UPDATE quarters SET inward = 2 * inward",
        "CREATE VIEW devices AS SELECT DISTINCT device FROM records",
    )
    Database(released).close()
    assert select(released, f"SELECT {RELEASED_RECORDS} FROM records WHERE device <> 'pole-8' ORDER BY seq") == kept
    assert select(released, "SELECT sum(people) FROM flows_15min") == [(60 + 4,)]
    assert sorted(select(released, "SELECT * FROM devices")) == [("pole-1",), ("pole-8",)]
    assert (
        select(released, "SELECT * FROM gaps")
        == select(released, "SELECT 1 FROM latest WHERE topic = 'geometry'")
        == []
    )
    reasons = {reason for (reason,) in select(released, "SELECT reason FROM set_aside")}
    assert {"a number is out of range", "it is nested too deeply"} < reasons


def minutes(seq, last, device, totals=range(1000)):
    """A record of 0.1.0 from one minute to another, both included. `totals[minute]` is the total at its end."""
    lines = {"middle": {"in": totals[last] - totals[seq - 1], "out": 0, "total_in": totals[last], "total_out": 0}}
    span = {"seq_last": last} if last > seq else {}
    return record(seq, length_s=60 * (last - seq + 1), device=device, epoch="c10e", lines=lines, **span)


def test_a_merged_record_counts_once_however_many_of_a_clones_it_holds(released, monkeypatch):
    monkeypatch.setattr(admission, "MOST_COMPARED", 20)
    add_as_released(released, [*(minutes(seq, seq, "pole-7") for seq in range(1, 303)), minutes(2, 301, "pole-8")])
    Database(released).close()
    assert select(released, MARKET) == [(302, 302 * 60)]


@pytest.mark.parametrize("seed", range(4))
def test_clones_that_merged_their_records_differently_count_everyone_once(released, seed):
    rng, messages = random.Random(seed), []
    totals = list(accumulate((rng.choice([0, 0, 1, 5]) for _ in range(200)), initial=0))
    for device in ("pole-7", "clone-1", "clone-2", "clone-3"):
        first, last = (0, 200) if device == "clone-1" else (rng.randrange(50), rng.randrange(150, 200))
        ends = [first, *sorted(rng.sample(range(first + 1, last), rng.choice([3, 30, 90]))), last]
        messages += [minutes(before + 1, end, device, totals) for before, end in pairwise(ends)]
    add_as_released(released, messages)
    Database(released).close()
    assert select(released, MARKET) == [(totals[200], 200 * 60)]
    assert select(released, "SELECT * FROM conflicts") == []


def test_records_of_one_site_that_differ_under_one_id_are_both_kept_and_listed(released):
    add_as_released(released, [minutes(1, 1, "pole-7"), minutes(1, 1, "pole-8", totals=[0, 5])])
    Database(released).close()
    assert select(released, MARKET) == [(6, 120)]
    assert select(released, "SELECT device, seq FROM conflicts") == [("pole-8", 1)]


def test_an_upgrade_that_is_killed_changes_nothing_and_the_next_one_works(released):
    before = contents(released)
    with opening(released, pause_s=600) as program:
        print(file=program.stdin)
        assert "upgrading\n" in program.stdout
    assert (contents(released), select(released, "SELECT format FROM footfall")) == (before, [(1,)])
    with Database(released) as database:
        assert store(database, [record(cyclists=(1, 2))]) == 1


@pytest.mark.parametrize("upgraded", [True, False])
def test_programs_that_start_at_once_make_or_upgrade_a_database_once(address, upgraded):
    if upgraded:
        restore_database(address)
    with ExitStack() as stack:
        programs = [stack.enter_context(opening(address, pause_s=0.5)) for _ in range(3)]
        assert [program.stdout.readline() for program in programs] == ["ready\n"] * 3
        for program in programs:
            print(file=program.stdin)
        assert "".join(program.stdout.read() for program in programs) == "upgrading\n" * upgraded
        assert [program.wait() for program in programs] == [0] * 3


def test_a_program_waits_for_an_upgrade_that_outlasts_sqlites_timeout(tmp_path, monkeypatch):
    monkeypatch.setattr(drivers, "TIMEOUT_S", 0.05)
    address = restore_database(str(tmp_path / "db"))
    rival = sqlite3.connect(address, check_same_thread=False)
    rival.execute("BEGIN IMMEDIATE")
    threading.Timer(0.5, rival.close).start()
    with Database(address) as database:
        assert query(database, "SELECT count(*) FROM doubt_quarters") == [(0,)]


def test_a_database_from_a_newer_version_is_refused(address, database):
    query(database, "UPDATE footfall_revision SET version_num = '9999'")
    with pytest.raises(FootfallError, match="newer version of Footfall"):
        Database(address, create=True)


def test_the_released_collector_can_neither_open_an_upgraded_database_nor_go_on_writing(released):
    Database(released).close()
    assert select(released, "SELECT format FROM footfall") != [(1,)]
    with pytest.raises((sqlite3.OperationalError, psycopg.IntegrityError), match=r"12 values|doubted_s"):
        change(released, "INSERT INTO quarters VALUES ('market', 0, 'middle', 'pole-7', 'm', 1, 0, 3, 1, 60, 0, 0)")


def test_a_file_that_cannot_be_written_is_not_upgraded(tmp_path):
    path = Path(restore_database(str(tmp_path / "db")))
    stored = bytearray(path.read_bytes())
    stored[18] = 3  # SQLite only reads a file with this write version, even as root, whom permissions do not stop
    path.write_bytes(stored)
    with pytest.raises(FootfallError, match="needs an upgrade, and this user may not change it"):
        Database(str(path))


def test_an_administrators_upgrade_keeps_the_owner_the_readers_and_their_views(postgres):
    address = postgres.new_database()
    owner, reader = (f"{role}_{secrets.token_hex(4)}" for role in ("Owner", "Reader"))
    as_owner, as_reader = (address.replace("footfall@", f"{role}@") for role in (owner, reader))
    change(
        address,
        f'CREATE ROLE "{owner}" LOGIN',
        f'CREATE ROLE "{reader}" LOGIN',
        f'GRANT ALL ON SCHEMA public TO "{owner}"',
    )
    restore_database(as_owner)
    change(
        as_owner,
        "CREATE VIEW daily AS SELECT sum(people) FROM flows_15min",
        f'GRANT SELECT ON ALL TABLES IN SCHEMA public TO "{reader}"',
    )
    for read_only in (as_reader, f"{as_owner}?options=-cdefault_transaction_read_only%3Don"):
        with pytest.raises(FootfallError, match="needs an upgrade, and this user may not change it"):
            Database(read_only)
    Database(address).close()
    with Database(as_owner, create=True) as database:
        assert store(database, [record(doubted_s={"dark": 5})]) == 1
    with Database(as_reader) as database:
        assert query(database, "SELECT cause FROM doubt_quarters") == [("dark",)]
        assert (
            query(database, "SELECT sum(people) FROM flows_15min") == query(database, "SELECT * FROM daily") == [(64,)]
        )
        with pytest.raises(FootfallError, match="permission denied"):
            query(database, "DELETE FROM doubt_quarters")

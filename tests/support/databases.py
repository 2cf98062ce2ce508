"""A real PostgreSQL on loopback, and records to put in it."""

import os
import secrets
import shutil
import sqlite3
import subprocess
import tempfile
from contextlib import closing
from pathlib import Path

import msgspec
import psycopg
from sqlalchemy import text

from footfall.link.messages import timestamp
from footfall_tools.store.batch import Batch
from support.brokers import free_port

NOON_S = 1_803_902_400  # Monday 2027-03-01T12:00:00Z
MONDAY_S = NOON_S - 12 * 3600


class Postgres:
    def __init__(self):
        self.port = free_port()
        self._folder = Path(tempfile.mkdtemp())  # pytest's folders are closed to the server's user
        self._user = "postgres" if os.geteuid() == 0 else None  # it refuses to run as root
        if self._user:
            shutil.chown(self._folder, self._user)
        self._run("initdb", "--no-sync", "--auth=trust", "--username=footfall", "--encoding=UTF8", "--locale=C")

    def start(self):
        options = f"-p {self.port} -h 127.0.0.1 -k {self._folder}"
        self._run("pg_ctl", "start", "--wait", "--timeout=120", "--log=log", "-o", options)

    def crash(self):
        self._run("pg_ctl", "stop", "--wait", "--mode=immediate")

    def new_database(self):
        server, name = f"postgresql://footfall@127.0.0.1:{self.port}", f"fleet_{secrets.token_hex(4)}"
        with psycopg.connect(f"{server}/postgres", autocommit=True) as connection:
            connection.execute(f"CREATE DATABASE {name}")
        return f"{server}/{name}"

    def _run(self, name, *arguments):
        program = max(Path("/usr/lib/postgresql").glob(f"*/bin/{name}"), default=name)
        command = [program, "-D", self._folder / "data", *arguments]
        subprocess.run(command, user=self._user, cwd=self._folder, check=True, stdout=subprocess.DEVNULL)

    def __enter__(self):
        self.start()
        return self

    def __exit__(self, *_):
        self.crash()
        shutil.rmtree(self._folder)


def epoch_of(device):
    return "e1" if device == "pole-7" else f"e1{device}"


def class_counts(inward, outward):
    return {"in": inward, "out": outward, "total_in": 0, "total_out": 0}


def record(
    seq=1,
    *,
    at_s=None,
    length_s=60,
    people=(3, 1),
    cyclists=None,
    line="middle",
    device="pole-7",
    epoch=None,
    **changes,
):
    """A topic and a payload. By default the records follow one another from noon, a minute each, with no `cyclists`."""
    at_s, epoch = NOON_S + 60 * (seq - 1) if at_s is None else at_s, epoch or epoch_of(device)
    message = {
        "schema": 1,
        "device": device,
        "site": "market",
        "id": f"{epoch}-{seq}",
        "epoch": epoch,
        "seq": seq,
        "start": timestamp(at_s),
        "end": timestamp(at_s + length_s),
        "clock_synced": True,
        "observed": 1.0,
        "model": "street-1",
        "revision": 1,
        "lines": {line: class_counts(*people) | ({"cyclists": class_counts(*cyclists)} if cyclists else {})},
    }
    return f"footfall/{device}/counts", msgspec.json.encode(message | changes)


def hours(first, last, people=(60, 40), **options):
    """A record for each hour, counted from midnight on Monday."""
    return [
        record(hour + 1, at_s=MONDAY_S + 3600 * hour, length_s=3600, people=people, **options)
        for hour in range(first, last)
    ]


def mixed_records(rng, count):
    """Options of `record` for three days of a partly upgraded fleet, with merged, partly blind and doubted records."""
    for seq in range(1, count + 1):
        length_s, device = rng.choice([1, 60, 60, 60, 900, 4000]), rng.choice(["pole-7", "pole-8"])
        at_s = NOON_S + rng.choice([rng.randrange(200_000), 900 * rng.randrange(20)])
        people, cyclists = ((rng.choice([0, 0, 7]), rng.choice([0, rng.randrange(30)])) for _ in range(2))
        options = {"seq": seq, "at_s": at_s, "length_s": length_s, "people": people, "device": device}
        if rng.random() < 0.85:
            options |= {"cyclists": cyclists, "observed": rng.choice([0.5, 1]), "observed_only": True}
            if causes := rng.sample(["dark", "dense", "fog"], rng.randrange(3)):
                options["doubted_s"] = {cause: rng.choice([0.1, 0.5]) * length_s for cause in causes}
        yield options


def status(device="pole-7", *, at_s=NOON_S, seq=0, unsent=0, camera="ok", **changes):
    message = {
        "schema": 1,
        "device": device,
        "site": "market",
        "time": timestamp(at_s),
        "clock_synced": True,
        "uptime_s": 100,
        "version": "0.1.0",
        "model": "street-1",
        "geometry": {"revision": 1, "source": "site file", "perspective": "learned"},
        "camera": {"state": camera, "fps": 15.0, "dropped": 0},
        "in_view": 0,
        "memory_mb": 170.0,
        "temperature_c": None,
        "throttled": None,
        "certificate_expires": None,
        "outbox": {"epoch": epoch_of(device), "seq": seq, "unsent": unsent, "used_mb": 0.1},
        "problems": {},
    }
    return f"footfall/{device}/status", msgspec.json.encode(message | changes)


def track(number=1, device="pole-7", **changes):
    times = {"start": timestamp(NOON_S), "end": timestamp(NOON_S + 8), "clock_synced": True}
    message = {"schema": 1, "device": device, "site": "market", "run": "r1", "id": number, **times}
    return f"footfall/{device}/tracks", msgspec.json.encode(
        message | {"path": [[0, 0.1, 0.5], [8, 0.9, 0.5]]} | changes
    )


def drawn_line(name="middle", labels=("in", "out"), ends=((0.5, 0), (0.5, 1)), flipped=False):
    start, end = ends[::-1] if flipped else ends
    return {"name": name, "from": start, "to": end, "labels": {"in": labels[0], "out": labels[1]}}


def geometry(revision, *lines, device="pole-7", **changes):
    message = {"device": device, "site": "market", "revision": revision, "source": "page", "geometry": {"lines": lines}}
    return f"footfall/{device}/geometry", msgspec.json.encode(message | changes)


def check_count(at_s, **changes):
    tallies = {"installer": {"in": 30, "out": 20}, "device": {"in": 28, "out": 21}}
    made = {"time": timestamp(at_s), "line": "middle", "duration_s": 600, "model": "street-1", "revision": 1}
    return made | tallies | changes


def checks(*made, device="pole-7", site="market"):
    return f"footfall/{device}/checks", msgspec.json.encode({"device": device, "site": site, "checks": made})


def store(database, messages, now_s=NOON_S, sites=None):
    """Records that have to wait are stored too."""
    batch = Batch(now_s, sites)
    for topic, payload in messages:
        batch.add(topic, payload)
    stored, device = batch.store(database), ""
    while device is not None:
        device, more = Batch(now_s).store_waiting(database, device)
        stored += more
    return stored


def connect(address):
    """A connection without Footfall's code, as a dashboard has."""
    return closing((psycopg if address.startswith("postgresql://") else sqlite3).connect(address))


def select(address, statement):
    with connect(address) as connection:
        return connection.execute(statement).fetchall()


def change(address, *statements):
    with connect(address) as connection:
        for statement in statements:
            connection.execute(statement)
        connection.commit()


def query(database, statement, **parameters):
    with database.transaction() as connection:
        result = connection.execute(text(statement), parameters)
        return list(map(tuple, result)) if result.returns_rows else []

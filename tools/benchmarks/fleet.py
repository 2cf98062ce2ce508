"""Measures a collector whose database already holds a large fleet's records: idle, and while backlogs arrive.

Each simulated device has its own connection to mosquitto, keeps ten records in flight and answers requests to resend,
as a real one does. They build their own MQTT packets, because a client library would take processor time from the
collector. Each has lost one of its stored records for good, so the collector always has a gap to ask it for.
"""

import argparse
import json
import os
import resource
import selectors
import socket
import tempfile
import time
from collections import deque
from contextlib import ExitStack
from pathlib import Path

from footfall.link.delivery import WINDOW
from footfall_tools.store.database import Database
from footfall_tools.store.drivers import is_url
from support.brokers import Broker, Subscriber
from support.databases import NOON_S, Postgres, epoch_of, query, record, status
from support.workstation import collector_process, peak_memory_mb

CONNECT, PUBLISH, PUBACK, SUBSCRIBE = 0x10, 0x30, 0x40, 0x82
DEPLOYED = Path(__file__).parents[2] / "deploy/mosquitto/footfall.conf"
TIMEOUT_S = 300
IDLE_S = 30


def packet(kind, body):
    length = bytes([len(body)] if len(body) < 128 else [len(body) % 128 + 128, len(body) // 128])
    return bytes([kind]) + length + body


def text(value):
    return len(value).to_bytes(2) + value.encode()


def publication(number, topic, payload):
    return packet(PUBLISH | 2, text(topic) + number.to_bytes(2) + payload)


def minute(name, seq):
    counts = {"people": (seq % 5, 1), "cyclists": (1, seq % 5), "readings": [100 * seq - 100, 100 * seq]}
    return record(seq, device=name, site=name, **counts)


class SimulatedDevice:
    def __init__(self, name, port, records, stored=0):
        self.resent, self._stored = 0, stored
        self.packets = [publication(n, *minute(name, stored + n)) for n in range(1, records + 1)]
        self._waiting = deque([*self.packets, publication(records + 1, *status(name, seq=stored + records))])
        self._in_flight, self._unread = 0, b""
        self.link = socket.create_connection(("127.0.0.1", port))
        self.link.sendall(packet(CONNECT, text("MQTT") + b"\4\2\0\0" + text(name)))
        self.link.sendall(packet(SUBSCRIBE, b"\0\1" + text(f"footfall/{name}/counts/resend") + b"\0"))
        assert len(self.link.recv(9, socket.MSG_WAITALL)) == 9

    def send(self):
        count = min(WINDOW - self._in_flight, len(self._waiting))
        self._in_flight += count
        if count:
            self.link.sendall(b"".join(self._waiting.popleft() for _ in range(count)))

    def receive(self):
        data = self._unread + self.link.recv(65536)
        while len(data) > 1 and len(data) >= 2 + data[1]:  # packets to a device are under 128 bytes
            kind, body, data = data[0], data[2 : 2 + data[1]], data[2 + data[1] :]
            if kind == PUBACK:
                self._in_flight -= 1
            else:
                request = json.loads(body[2 + body[1] :])
                first, last = (max(0, seq - self._stored) for seq in (request["seq"] - 1, request["seq_last"]))
                self._waiting += self.packets[first:last]
                self.resent += last - first
        self._unread = data
        self.send()


def deployed_broker(folder):
    queue = next(line for line in DEPLOYED.read_text().splitlines() if line.startswith("max_queued_messages"))
    return Broker(folder, f"listener {{port}} 127.0.0.1\nallow_anonymous true\n{queue}")


def send_backlogs(fleet, count_stored):
    """Yield how many records are stored, a few times a second, until all are."""
    with ExitStack() as stack:
        ready = stack.enter_context(selectors.DefaultSelector())
        started_s = due_s = time.monotonic()
        for device in fleet:
            ready.register(stack.enter_context(device.link), selectors.EVENT_READ, device)
            device.send()
        stored, total = 0, sum(len(device.packets) for device in fleet)
        while stored < total:
            assert time.monotonic() < started_s + TIMEOUT_S, f"only {stored} records were stored"
            for key, _ in ready.select(0.05):
                key.data.receive()
            if time.monotonic() >= due_s:
                yield (stored := count_stored())
                due_s = time.monotonic() + 0.25


def check_sums(database, devices, seqs):
    sums = "SELECT sum(people), sum(cyclists) FROM flows_15min WHERE start_s >= :from_s GROUP BY direction"
    varying, steady = devices * sum(seq % 5 for seq in seqs), devices * len(seqs)
    from_s = (NOON_S + 60 * (seqs[0] - 1)) // 900 * 900
    assert query(database, f"{sums} ORDER BY direction", from_s=from_s) == [(varying, steady), (steady, varying)]


def deliver(folder, address, devices, records):
    """Two collectors share the backlogs, and one is killed halfway."""
    with ExitStack() as stack:
        broker = stack.enter_context(deployed_broker(folder))
        database = stack.enter_context(Database(address, create=True))
        options = ("--database", address, "--group", "city")
        collectors = [stack.enter_context(collector_process(broker.url, *options)) for _ in range(2)]
        fleet = [SimulatedDevice(f"pole-{number}", broker.port, records) for number in range(devices)]
        for stored in send_backlogs(fleet, lambda: query(database, "SELECT count(*) FROM records")[0][0]):
            if stored >= devices * records / 2:
                collectors[0].kill()
        streams = "SELECT count(*), count(DISTINCT seq), min(seq), max(seq) FROM records GROUP BY device"
        assert query(database, streams) == [(records, records, 1, records)] * devices
        check_sums(database, devices, range(1, records + 1))


def fill(database, names, stored):
    """Store each device's first records by SQL, with their quarters, but not the one in the middle."""
    numbers = f"WITH RECURSIVE numbers(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM numbers WHERE n < {stored})"
    for name in sorted(names):
        values = {"name": name, "epoch": epoch_of(name), "text": minute(name, stored)[1].decode()}
        records = f":name, :epoch, n, n, :name, {NOON_S} + 60 * (n - 1), {NOON_S} + 60 * n, :text, 0, NULL"
        query(
            database, f"{numbers} INSERT INTO records SELECT {records} FROM numbers WHERE n <> {stored // 2}", **values
        )
        start = f"{NOON_S} + 900 * (n - 1)"
        quarters = f":name, {start}, 'middle', :name, 'street-1', 1, {start}, 30, 15, 900, 0, 0, 15, 30, 0"
        query(
            database,
            f"{numbers} INSERT INTO quarters SELECT {quarters} FROM numbers WHERE n <= {stored // 15}",
            **values,
        )


def processor_s(pids):
    fields = [Path(f"/proc/{pid}/stat").read_text().rpartition(") ")[2].split() for pid in pids]
    return sum(int(one[11]) + int(one[12]) for one in fields) / os.sysconf("SC_CLK_TCK")


def measure(folder, address, devices, stored, records):
    """Processor time is the collector's, and in PostgreSQL that of the server's process for it too."""
    names = [f"pole-{number}" for number in range(devices)]
    with ExitStack() as stack:
        database = stack.enter_context(Database(address, create=True))
        fill(database, names, stored)
        broker = stack.enter_context(deployed_broker(folder))
        collector = stack.enter_context(collector_process(broker.url, "--database", address))
        pids = [collector.pid]
        if is_url(address):
            others = "datname = current_database() AND backend_type = 'client backend' AND pid <> pg_backend_pid()"
            pids += [pid for (pid,) in query(database, f"SELECT pid FROM pg_stat_activity WHERE {others}")]

        before_s = processor_s(pids)
        with Subscriber(broker.port) as announcer:
            for name in names:
                announcer.client.publish(*status(name, seq=stored))
            found = "SELECT count(*), sum(missing), min(requests) FROM gaps"
            while (gaps := query(database, found)[0])[:2] != (devices, devices) or not gaps[2]:
                time.sleep(0.5)
        print(f"  Finding each device's one gap took {processor_s(pids) - before_s:.1f} s of processor time.")

        before_s = processor_s(pids)
        time.sleep(IDLE_S)
        print(f"  Idle for the next {IDLE_S} s: {(processor_s(pids) - before_s) / IDLE_S:.1%} of a core.")

        fleet = [SimulatedDevice(name, broker.port, records, stored) for name in names]
        new = "SELECT coalesce(sum((SELECT count(*) FROM records r WHERE r.epoch = e.epoch AND seq_last > :n)), 0)"
        before_s, started_s = processor_s(pids), time.monotonic()
        deque(send_backlogs(fleet, lambda: query(database, f"{new} FROM epochs e", n=stored)[0][0]), 0)
        used_s, elapsed_s, total = processor_s(pids) - before_s, time.monotonic() - started_s, devices * records
        check_sums(database, devices, range(stored + 1, stored + records + 1))
        print(
            f"  {total} new records, of which {sum(device.resent for device in fleet)} were sent again: "
            f"{total / used_s:.0f} a second of processor time, and {total / elapsed_s:.0f} by the clock.\n"
            f"  The collector's peak resident memory was {peak_memory_mb(collector):.0f} MB."
        )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--devices", type=int, default=1000)
    parser.add_argument("--stored", type=int, default=10_000, help="records of each device; 10 million take 7 GB")
    parser.add_argument("--records", type=int, default=100, help="in each device's backlog")
    parser.add_argument("--database", choices=["sqlite", "postgresql"], help="default: one and then the other")
    options = parser.parse_args()
    resource.setrlimit(resource.RLIMIT_NOFILE, (resource.getrlimit(resource.RLIMIT_NOFILE)[1],) * 2)
    for kind in [options.database] if options.database else ["sqlite", "postgresql"]:
        print(f"{kind}, with {options.devices} devices of {options.stored} records:", flush=True)
        with ExitStack() as stack:
            folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
            address = str(folder / "db") if kind == "sqlite" else stack.enter_context(Postgres()).new_database()
            measure(folder, address, options.devices, options.stored, options.records)


if __name__ == "__main__":
    main()

"""Simulated devices deliver their backlogs through mosquitto and two collectors into PostgreSQL. One is killed midway.

Each device has its own connection, keeps ten records in flight and answers requests to resend, as a real one does.
They build their own MQTT packets, because a client library would take processor time from the collectors.
"""

import argparse
import json
import resource
import selectors
import socket
import sys
import tempfile
import time
from collections import deque
from contextlib import ExitStack
from pathlib import Path
from subprocess import PIPE

from footfall.link.delivery import WINDOW
from footfall_tools.store.database import Database
from support.appliance import running
from support.brokers import Broker
from support.databases import Postgres, query, record, status

CONNECT, PUBLISH, PUBACK, SUBSCRIBE = 0x10, 0x30, 0x40, 0x82
DEPLOYED = Path(__file__).parents[2] / "deploy/mosquitto/footfall.conf"
TIMEOUT_S = 300


def packet(kind, body):
    length = bytes([len(body)] if len(body) < 128 else [len(body) % 128 + 128, len(body) // 128])
    return bytes([kind]) + length + body


def text(value):
    return len(value).to_bytes(2) + value.encode()


def publication(number, topic, payload):
    return packet(PUBLISH | 2, text(topic) + number.to_bytes(2) + payload)


class SimulatedDevice:
    def __init__(self, name, port, records):
        self.resent = 0
        self.packets = [
            publication(seq, *record(seq, device=name, site=name, people=(seq % 5, 1), cyclists=(1, seq % 5)))
            for seq in range(1, records + 1)
        ]
        self._waiting = deque([*self.packets, publication(records + 1, *status(name, seq=records))])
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
                self._waiting += self.packets[request["seq"] - 1 : request["seq_last"]]
                self.resent += request["seq_last"] - request["seq"] + 1
        self._unread = data
        self.send()


def deliver(folder, address, devices, records):
    """Returns the seconds from the first record sent to the last stored, and how many were sent again."""
    queue = next(line for line in DEPLOYED.read_text().splitlines() if line.startswith("max_queued_messages"))
    with ExitStack() as stack:
        broker = stack.enter_context(Broker(folder, f"listener {{port}} 127.0.0.1\nallow_anonymous true\n{queue}"))
        database = stack.enter_context(Database(address, create=True))
        tools = Path(sys.executable).with_name("footfall-tools")
        command = [tools, "collect", "--broker", broker.url, "--database", address, "--group", "city"]
        collectors = [stack.enter_context(running(*command, stderr=PIPE)) for _ in range(2)]
        assert all(collector.stderr.readline().startswith(b"Collecting") for collector in collectors)
        fleet = [SimulatedDevice(f"pole-{number}", broker.port, records) for number in range(devices)]
        ready = stack.enter_context(selectors.DefaultSelector())
        started_s = due_s = time.monotonic()
        for device in fleet:
            ready.register(stack.enter_context(device.link), selectors.EVENT_READ, device)
            device.send()
        stored = 0
        while stored < devices * records:
            assert time.monotonic() < started_s + TIMEOUT_S, f"only {stored} records were stored"
            for key, _ in ready.select(0.05):
                key.data.receive()
            if time.monotonic() >= due_s:
                stored, due_s = query(database, "SELECT count(*) FROM records")[0][0], time.monotonic() + 0.25
            if stored >= devices * records / 2:
                collectors[0].kill()
        elapsed_s = time.monotonic() - started_s
        streams = "SELECT count(*), count(DISTINCT seq), min(seq), max(seq) FROM records GROUP BY device"
        assert query(database, streams) == [(records, records, 1, records)] * devices
        sums = "SELECT sum(people), sum(cyclists) FROM flows_15min GROUP BY direction ORDER BY direction"
        varying, steady = devices * sum(seq % 5 for seq in range(1, records + 1)), devices * records
        assert query(database, sums) == [(varying, steady), (steady, varying)]
        return elapsed_s, sum(device.resent for device in fleet)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--devices", type=int, default=1000)
    parser.add_argument("--records", type=int, default=120)
    options = parser.parse_args()
    resource.setrlimit(resource.RLIMIT_NOFILE, (resource.getrlimit(resource.RLIMIT_NOFILE)[1],) * 2)
    with tempfile.TemporaryDirectory() as scratch, Postgres() as server:
        seconds, resent = deliver(Path(scratch), server.new_database(), options.devices, options.records)
    total = options.devices * options.records
    print(
        f"{total} records, each stored once, in {seconds:.1f} s: {total / seconds:.0f} a second. {resent} were resent."
    )


if __name__ == "__main__":
    main()

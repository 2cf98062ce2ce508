"""The fleet that release 0.1.0 left in tests/stored, set up again in a temporary folder."""

import gzip
import json
import os
import re
import shutil
import sys
import tarfile
from contextlib import contextmanager
from datetime import datetime
from pathlib import Path

from support.appliance import running
from support.brokers import Broker, Subscriber, eventually
from support.databases import change, connect

STORED = Path(__file__).parents[1] / "stored/0.1.0"
STORED_URL = "mqtt://127.0.0.1:1883"
STORED_SERIAL = "0000000000000001"
STORED_EPOCH = "1c06ed5a"
PASSWORD_FILE = "footfall.mqtt-password"
# `footfall run`, with the board's serial number read from a file in the working folder.
RUN = """
import pathlib, footfall.cli, footfall.device.board
footfall.device.board.SERIAL = pathlib.Path("serial")
footfall.cli.main()
"""


def stored_message(name):
    return json.loads((STORED / f"messages/{name}.json").read_bytes())


def stored_records(name):
    return [json.loads(line) for line in (STORED / f"{name}.jsonl").read_bytes().splitlines()]


def restore_database(address):
    """Put the stored database at an address that holds nothing yet."""
    if address.startswith("postgresql://"):
        dump = gzip.decompress((STORED / "postgresql.sql.gz").read_bytes()).decode()
        change(address, re.sub(r"(?m)^\\.*", "", dump))  # without the commands that only psql knows
    else:
        Path(address).write_bytes(gzip.decompress((STORED / "footfall.sqlite.gz").read_bytes()))
    return address


def add_as_released(address, messages):
    """Add messages to the stored database as 0.1.0 kept them, with a sum that no upgrade should go on using."""
    rows = {"records": {}, "latest": {}, "quarters": {}}
    for number, (topic, payload) in enumerate(messages):
        sent, name = json.loads(payload), topic.split("/", 2)[2]
        device, site = sent["device"], sent["site"]
        if name == "counts":
            span = [datetime.fromisoformat(sent[end]).timestamp() for end in ("start", "end")]
            seq_last = sent.get("seq_last", sent["seq"])
            rows["records"][device, sent["epoch"], sent["seq"]] = (seq_last, site, *span, payload.decode())
            key = (site, int(span[0]) // 900 * 900, "middle", device, sent["model"], sent["revision"])
            rows["quarters"][key] = (span[0], 9999, 9999, 900, 0, 0)
        elif name != "tracks":
            rows["latest"][device, name] = (site, payload.decode(), number)
    with connect(address) as connection:
        mark = "%s" if address.startswith("postgresql://") else "?"
        for table, by_key in rows.items():
            if whole := [key + values for key, values in by_key.items()]:
                marks = ",".join([mark] * len(whole[0]))
                connection.cursor().executemany(f"INSERT INTO {table} VALUES ({marks})", whole)
        connection.commit()


def limited_to(stored, today):
    """Today's value without the fields that the stored one lacks, because a later release may add fields."""
    if isinstance(stored, dict) and isinstance(today, dict):
        return {key: limited_to(stored[key], today[key]) for key in stored if key in today}
    if isinstance(stored, list) and isinstance(today, list) and len(stored) == len(today):
        return [limited_to(*pair) for pair in zip(stored, today, strict=True)]
    return today


class StoredFleet:
    """A copy of the provisioned folder, and a broker that uses its ACL and passwords."""

    def __init__(self, folder):
        self.folder = shutil.copytree(STORED / "fleet", folder / "fleet")
        self.device = self.folder / "devices/pole-1"
        self.site_file = self.device / "site.toml"
        self.operator = self.folder / "operator/broker.toml"
        files = self.folder / "broker"
        access = f"acl_file {files}/footfall.acl\npassword_file {files}/footfall.passwords"
        self.broker = Broker(folder, "listener {port} 127.0.0.1\n" + access)
        for path in self.folder.rglob("*.toml"):
            path.write_text(path.read_text().replace(STORED_URL, self.broker.url))

    def restore_state(self):
        with tarfile.open(STORED / "state.tar.xz") as archive:
            archive.extraction_filter = getattr(tarfile, "data_filter", None)  # Python 3.11.2 has no filters
            archive.extractall(self.device)

    def log_in(self, role):
        """`role` is collector, operator or homeassistant."""
        password = (self.folder / role / PASSWORD_FILE).read_text().strip()
        return Subscriber(self.broker.port, lambda client: client.username_pw_set(f"footfall.{role}", password))

    @contextmanager
    def device_running(self, video, listener, speed="inf", serial=STORED_SERIAL):
        """On leaving, waits until the service has ended and the listener has heard all of its messages."""
        (self.device / "street.avi").symlink_to(video)
        (self.device / "serial").write_text(serial)
        self.site_file.write_text(self.site_file.read_text().replace("speed = 2.0", f"speed = {speed}"))
        command = (sys.executable, "-c", RUN, "run", "--config", self.site_file)
        environment = os.environ | {"CREDENTIALS_DIRECTORY": str(self.device)}
        with running(*command, cwd=self.device, env=environment) as service:
            yield service
            assert service.wait() == 0
        eventually(lambda: listener.payloads("availability")[-1:] == [b"offline"])

    def __enter__(self):
        self.broker.start()
        return self

    def __exit__(self, *_):
        self.broker.kill()

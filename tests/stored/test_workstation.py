"""A workstation that is upgraded from 0.1.0 keeps its database and its fleet, and understands devices that are not."""

import csv
import json
import shutil
from contextlib import contextmanager

import pytest

from support.brokers import eventually
from support.databases import select
from support.pages import words
from support.stored import STORED, STORED_EPOCH, STORED_URL, limited_to, restore_database, stored_message
from support.workstation import collector_process, tools

TOTALS = "SELECT line, direction, sum(people) FROM flows_15min GROUP BY line, direction ORDER BY line, direction"


@pytest.fixture
def stored_database(address):
    """The address of the stored database, in SQLite and then in PostgreSQL."""
    return restore_database(address)


def read_csv(path):
    return list(csv.DictReader(path.read_text("utf-8-sig").splitlines()))


def publish_stored(listener, name, retain=False):
    payload = (STORED / f"messages/{name.replace('/', '-')}.json").read_bytes()
    listener.client.publish(f"footfall/pole-1/{name}", payload, qos=1, retain=retain).wait_for_publish()


@contextmanager
def collecting(broker, address):
    with collector_process(broker.url, "--database", address, "--keep-tracks-days", "36500") as collector:
        yield
        collector.terminate()
        assert collector.wait() == 0


def test_the_report_has_the_same_figures(stored_database, tmp_path):
    table, page = tmp_path / "report.csv", tmp_path / "report.html"
    tools("report", table, page, "--database", stored_database, "--timezone", "Europe/London", "--every", "day")
    rows = read_csv(STORED / "report.csv")
    assert limited_to(rows, read_csv(table)) == rows
    assert list(read_csv(table)[0])[: len(rows[0])] == list(rows[0])
    assert {(row["cyclists_in"], row["cyclists_out"], row["doubt"]) for row in read_csv(table)} == {("", "", "")}
    text = words(page.read_text("utf-8"))
    for figures in (
        "Crossings 29 1 in, 1 out 12 eastbound, 15 westbound",
        "no drawing of revision 1",
        "Cyclists Crossings unknown",
        "plaza 30 2.29 4 5.4 s",
        "from middle 2 from right 7",
        "1.25 m/s over 382 s",
        "23 tracks",
        "middle 2027-01-02 17:40 12 s 3 / 1 2 / 4 80%",
    ):
        assert figures in text


def test_the_collector_adds_new_records_ignores_repeats_and_asks_only_for_the_gap(stored_database, broker, listener):
    sent, unsent = ((STORED / f"{name}.jsonl").read_bytes().splitlines() for name in ("sent", "unsent"))
    late = unsent.pop(3)
    with collecting(broker, stored_database):
        for payload in sent + unsent:
            listener.client.publish("footfall/pole-1/counts", payload, qos=1)
        request = eventually(lambda: listener.heard("counts/resend"))[0]
        assert (request["epoch"], request["seq"], request["seq_last"]) == (STORED_EPOCH, 15, 15)
        listener.client.publish("footfall/pole-1/counts", late, qos=1)
        eventually(lambda: select(stored_database, "SELECT count(*) FROM records") == [(20,)])
    totals = [("middle", "in", 26), ("middle", "out", 32), ("right", "in", 30), ("right", "out", 35)]
    assert select(stored_database, TOTALS) == totals


def test_a_new_collector_stores_an_old_devices_messages(broker, listener, tmp_path):
    address = str(tmp_path / "new.sqlite")
    with collecting(broker, address):
        for name in ("status", "geometry", "checks", "tracks", "counts"):
            publish_stored(listener, name)
        eventually(lambda: select(address, "SELECT seq FROM records") == [(11,)])
    assert select(address, "SELECT reason FROM set_aside") == []
    assert select(address, TOTALS) == [
        ("middle", "in", 2),
        ("middle", "out", 1),
        ("right", "in", 1),
        ("right", "out", 0),
    ]
    assert select(address, "SELECT id FROM tracks") == [(22,)]
    assert select(address, "SELECT topic FROM latest ORDER BY topic") == [("checks",), ("geometry",), ("status",)]


def test_fleet_shows_an_old_device(broker, listener):
    for name in ("status", "geometry", "update/state"):
        publish_stored(listener, name, retain=True)
    listener.client.publish("footfall/pole-1/availability", "online", qos=1, retain=True).wait_for_publish()
    (device,) = json.loads(tools("fleet", "--broker", broker.url, "--json", "--stale-after", 10**10))["devices"]
    expected = {
        "online": True,
        "faults": [],
        "status": stored_message("status"),
        "updates": stored_message("update-state"),
    }
    assert limited_to(expected, device) == expected


def test_provisioning_again_keeps_the_passwords_and_the_site_files(tmp_path):
    folder = shutil.copytree(STORED / "fleet", tmp_path / "fleet")
    keys = STORED / "throw-away-keys/public.toml"
    tools("provision", STORED / "devices.csv", "--url", STORED_URL, "--keys", keys, "--output", folder)
    kept = [path.relative_to(STORED / "fleet") for path in STORED.glob("fleet/**/*.*") if path.parent.name != "broker"]
    assert len(kept) == 10
    assert [name for name in kept if (folder / name).read_bytes() != (STORED / "fleet" / name).read_bytes()] == []
    rules = [set((root / "broker/footfall.acl").read_text().splitlines()) for root in (STORED / "fleet", folder)]
    assert rules[0] <= rules[1]

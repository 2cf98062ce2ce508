"""Upkeep that copies a state folder, rolls it back or changes an id, with the real service and broker."""

import os
import shutil
from contextlib import contextmanager

import pytest

from footfall.base.errors import Unwritable
from footfall.device import board
from footfall.link import echo, uplink
from footfall.service import diagnosis
from footfall.site import load_site
from footfall.storage import unstored
from footfall.storage.outbox import Outbox
from footfall_tools.store.database import Database
from support.appliance import DEVICE, NOON_S, Day, every, lasting, live_through, open_service, pass_time, write_site
from support.brokers import Subscriber, delivered, eventually, summed
from support.databases import query, store
from support.secured import log_in, secured_broker
from support.workstation import tools

DAY_S = 86_400
PEOPLE = "SELECT site, sum(people) FROM flows_15min GROUP BY site"


@pytest.fixture
def collected(tmp_path, listener):
    """Stores what the listener has heard, and returns the people by site."""

    def collected():
        with Database(str(tmp_path / "db"), create=True) as database:
            store(database, [message for message in list(listener.messages) if message[0].endswith("/counts")])
            assert query(database, "SELECT * FROM conflicts") == query(database, "SELECT * FROM set_aside") == []
            return dict(query(database, PEOPLE))

    return collected


def count_people(folder, url, people, start_s=0, device=DEVICE, mqtt=""):
    folder.mkdir(exist_ok=True)
    site = write_site(folder, url, interval_s=10, mqtt=f"tracks = false\n{mqtt}")
    site.write_text(site.read_text().replace(DEVICE, device))
    live_through(site, Day(lasting(people + 0.25), wall_s=NOON_S + start_s, boot=str(start_s)), every(1))


def copy_state(source, to):
    shutil.rmtree(to, ignore_errors=True)
    shutil.copytree(source, to, ignore=shutil.ignore_patterns("*.sock"))


def test_a_state_folder_that_is_put_back_reuses_no_id(tmp_path, broker, listener, collected):
    count_people(tmp_path, broker.url, 80)
    copy_state(tmp_path / "state", tmp_path / "backup")
    count_people(tmp_path, broker.url, 120, start_s=1000)
    copy_state(tmp_path / "backup", tmp_path / "state")
    count_people(tmp_path, broker.url, 120, start_s=2000)
    assert summed(delivered(listener, 3)) == (320, 0)
    assert collected() == {DEVICE: 320}


def test_a_backup_of_a_running_service_does_not_count_its_open_interval_twice(tmp_path, broker, listener, collected):
    with open_service(tmp_path, broker.url) as service:
        pass_time(service, 0.5)
        copy_state(tmp_path / "state", tmp_path / "backup")
        pass_time(service, 3)
    copy_state(tmp_path / "backup", tmp_path / "state")
    count_people(tmp_path, broker.url, 5, start_s=1000)
    eventually(lambda: listener.payloads("availability").count(b"offline") == 2)
    assert [summed([one]) for one in listener.heard("counts") if one.get("cut_short")] == [(1, 0)]
    assert collected() == {DEVICE: 7}


def test_a_kill_that_empties_the_head_and_the_outboxs_log_reuses_no_id(tmp_path, broker, listener, collected):
    count_people(tmp_path, broker.url, 30)
    with open_service(tmp_path, broker.url) as service:
        for _ in range(22):
            pass_time(service, 1)
        eventually(lambda: summed(listener.records()) == (52, 0))
        copy_state(tmp_path / "state", tmp_path / "killed")
    copy_state(tmp_path / "killed", tmp_path / "state")
    for name in ("head", "outbox.sqlite-wal"):
        os.truncate(tmp_path / "state" / name, 0)
    count_people(tmp_path, broker.url, 38, start_s=2000)
    assert summed(delivered(listener, 3)) == (90, 0)
    assert collected() == {DEVICE: 90}
    assert "head was damaged" in listener.last("status")["problems"]["state"]


def test_clones_that_cannot_be_told_apart_are_both_counted_and_reported(
    tmp_path, broker, listener, collected, monkeypatch
):
    for name in ("FIRST_RETRY_S", "LONGEST_RETRY_S"):
        monkeypatch.setattr(uplink, name, 0.4)
    count_people(tmp_path / "one", broker.url, 10)
    copy_state(tmp_path / "one/state", tmp_path / "two/state")
    with open_service(tmp_path / "one", broker.url) as one, open_service(tmp_path / "two", broker.url) as two:
        for _ in range(60):
            pass_time(one, 1)
            pass_time(two, 1)
        eventually(lambda: one.uplink.echo.clash and two.uplink.echo.clash and collected() == {DEVICE: 130})
        eventually(lambda: "identity" in listener.last("status")["problems"])
        assert "clash: another device has its id" in tools("fleet", "--broker", broker.url, "--check", exit_code=1)


def test_clones_of_a_card_with_unsent_records_count_them_once(tmp_path, broker, listener, collected, monkeypatch):
    monkeypatch.setattr(board, "SERIAL", tmp_path / "serial")
    count_people(tmp_path / DEVICE, None, 60)
    for number, name in enumerate(("clone-1", "clone-2", "clone-3"), 1):
        copy_state(tmp_path / DEVICE / "state", tmp_path / name / "state")
        board.SERIAL.write_text(name)
        count_people(tmp_path / name, broker.url, 10, start_s=1000, device=name)
        eventually(lambda number=number: listener.payloads("availability").count(b"offline") == number)
    assert collected() == {DEVICE: 60, "clone-1": 10, "clone-2": 10, "clone-3": 10}


@pytest.mark.parametrize("protocol", ["5", "3.1.1"])
def test_records_made_under_a_refused_id_arrive_once_it_is_corrected(
    tmp_path, broker, listener, collected, monkeypatch, caplog, protocol
):
    """No collector asks for them here, so the device must know that they were not taken."""
    monkeypatch.setattr(echo, "ECHO_WAIT_S", 0.5)
    broker.refuse("footfall/pole-77/#")
    site = write_site(tmp_path, broker.url, interval_s=60, mqtt=f'protocol = "{protocol}"\ntracks = false')
    site.write_text(site.read_text().replace(DEVICE, "pole-77"))

    def until_refused(day):
        yield from day.showing(600.25)
        eventually(lambda: "the broker's ACL" in caplog.text)

    live_through(site, Day(until_refused), every(1))
    findings = diagnosis.site_findings(load_site(site), diagnosis.Finding("camera", True, ""))
    assert [finding.ok for finding in findings if finding.part == "broker"] == [False]
    monkeypatch.undo()
    count_people(tmp_path, broker.url, 20, start_s=1000, mqtt=f'protocol = "{protocol}"')
    assert summed(delivered(listener)) == (620, 0)
    assert collected() == {DEVICE: 620}


def test_records_made_under_an_id_that_has_no_login_follow_its_correction(tmp_path):
    mqtt = 'ca_file = "ca.crt"\npassword_file = "password"\nprotocol = "3.1.1"'
    with secured_broker(tmp_path, [DEVICE]) as broker, Subscriber(broker.port, log_in(tmp_path)) as listener:
        count_people(tmp_path, broker.url, 30, device="pole-77", mqtt=mqtt)
        count_people(tmp_path, broker.url, 5, start_s=1000, mqtt=mqtt)
        records = delivered(listener)
    assert (summed(records), {record["site"] for record in records}) == ((35, 0), {DEVICE})
    assert summed([record for record in records if record.get("site_corrected")]) == (30, 0)
    assert "broker" not in listener.last("status")["problems"]


@pytest.mark.parametrize("connected", [True, False])
def test_forty_days_on_a_disk_that_takes_nothing_keep_every_count(
    tmp_path, broker, listener, collected, monkeypatch, connected
):
    """The service is killed at the end, so whatever it has not sent must come from its head."""

    monkeypatch.setattr(unstored, "MOST_RECORDS", 40)

    @contextmanager
    def refusing(_outbox):
        raise Unwritable("database or disk is full")
        yield

    with (
        monkeypatch.context() as patch,
        open_service(tmp_path, broker.url if connected else None, interval_s=7200) as service,
    ):
        patch.setattr(Outbox, "_writing", refusing)
        for _ in range(40 * 12):
            pass_time(service, 7200)
        if connected:
            eventually(lambda: collected() == {DEVICE: 480} and "disk" in listener.last("status")["problems"])
            check = ("fleet", "--broker", broker.url, "--check", "--stale-after", 10**10)
            assert "at risk: it cannot write its counts" in tools(*check, exit_code=1)
        copy_state(tmp_path / "state", tmp_path / "killed")
    copy_state(tmp_path / "killed", tmp_path / "state")
    count_people(tmp_path, broker.url, 10, start_s=41 * DAY_S)
    eventually(lambda: listener.payloads("availability").count(b"offline") == 1 + connected)
    assert collected() == {DEVICE: 490}

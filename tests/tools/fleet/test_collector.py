import shutil
import sqlite3
import threading
from contextlib import closing, contextmanager

import pytest

from benchmarks.fleet import deliver
from footfall.base.errors import FootfallError
from footfall.site.mqtt import MqttSettings
from footfall_tools.fleet import collector as collector_module
from footfall_tools.fleet.collector import Collector
from footfall_tools.store import drivers, gaps
from footfall_tools.store.database import Database
from support.appliance import NOON_S, Day, every, lasting, live_through, write_site
from support.brokers import eventually, free_port
from support.databases import class_counts, query, record, select, status, track
from support.workstation import collector_process, peak_memory_mb

DAY_S = 86_400


@contextmanager
def collecting(broker, address, caplog, protocol="5", device_list=None):
    caplog.set_level("INFO")
    before = caplog.text.count("Collecting from")
    collector = Collector(MqttSettings(broker.url, protocol=protocol), address, None, 30, device_list)
    thread = threading.Thread(target=collector.run)
    thread.start()
    try:
        eventually(lambda: caplog.text.count("Collecting from") > before)
        yield collector
    finally:
        collector.stopping.set()
        thread.join()


def publish(listener, *messages):
    for message in messages:
        listener.client.publish(*message, qos=1).wait_for_publish()


def count(database, table):
    return query(database, f"SELECT count(*) FROM {table}")[0][0]


def test_everything_is_stored_once_and_a_bad_message_stops_nothing(broker, listener, address, database, caplog):
    with collecting(broker, address, caplog):
        forged = ("footfall/pole-8/counts", record(9)[1])
        publish(listener, record(1), forged, record(1), ("footfall/pole-7/tracks", b"{"), track(), status(), record(2))
        eventually(lambda: count(database, "records") == 2 and count(database, "latest"))
    assert [count(database, table) for table in ("records", "tracks", "latest", "set_aside")] == [2, 1, 1, 2]
    assert "names another device" in caplog.text


def test_cyclists_and_a_newer_devices_doubt_reach_the_view(broker, listener, address, database, caplog):
    with collecting(broker, address, caplog):
        publish(listener, status(doubt="fog"), record(cyclists=(2, 5), doubted_s={"fog": 20}))
        eventually(lambda: count(database, "records") and count(database, "latest"))
    flows = query(database, "SELECT people, cyclists, doubted_s FROM flows_15min ORDER BY direction")
    assert flows == [(3, 2, 20), (1, 5, 20)]


@pytest.mark.parametrize("protocol", ["5", "3.1.1"])
def test_a_message_that_was_not_committed_is_delivered_again(broker, listener, tmp_path, caplog, monkeypatch, protocol):
    """A track, since no device would send that again."""
    monkeypatch.setattr(drivers, "TIMEOUT_S", 0.2)
    address = str(tmp_path / "db")
    with collecting(broker, address, caplog, protocol) as collector, closing(sqlite3.connect(address)) as rival:
        rival.execute("CREATE TRIGGER full BEFORE INSERT ON tracks BEGIN SELECT raise(ABORT, 'disk full'); END")
        publish(listener, track(1))
        eventually(lambda: "disk full" in caplog.text)
        collector.stopping.set()
        rival.execute("DROP TRIGGER full")
    publish(listener, track(2))
    with collecting(broker, address, caplog, protocol), Database(address) as database:
        eventually(lambda: count(database, "tracks") == 2)


def test_it_outlives_a_crash_of_the_database_and_of_the_broker(broker, listener, postgres, caplog):
    address = postgres.new_database()
    with collecting(broker, address, caplog) as collector:
        postgres.crash()
        publish(listener, record(1))
        postgres.start()
        eventually(lambda: collector.stored == 1)
        connections = caplog.text.count("Collecting from")
        broker.kill()
        eventually(lambda: not listener.ready.is_set())
        broker.start()
        eventually(lambda: caplog.text.count("Collecting from") > connections and listener.ready.is_set())
        publish(listener, record(2))
        eventually(lambda: collector.stored == 2)


def test_what_a_device_sent_before_there_was_a_collector_is_fetched(broker, tmp_path, caplog):
    site, address = write_site(tmp_path, broker.url, interval_s=60), str(tmp_path / "db")
    live_through(site, Day(lasting(300.25)), every(10))

    def until_fetched(day):
        yield from day.showing(1)
        eventually(lambda: collector.stored >= 5)

    with collecting(broker, address, caplog) as collector:
        live_through(site, Day(until_fetched, wall_s=NOON_S + 300, boot="second"))
    with Database(address) as database:
        assert query(database, "SELECT people FROM flows_15min WHERE direction = 'in'") == [(30,)]


def test_two_collectors_share_a_fleet_and_one_may_be_killed(tmp_path, address):
    deliver(tmp_path, address, devices=40, records=120)


def test_two_collectors_in_two_folders_with_the_default_name_each_get_everything(broker, listener, tmp_path):
    folders = [tmp_path / "one", tmp_path / "two"]
    folders[0].mkdir()
    Database(str(folders[0] / "footfall.sqlite"), create=True).close()
    shutil.copytree(*folders)
    with collector_process(broker.url, cwd=folders[0]), collector_process(broker.url, cwd=folders[1]):
        publish(listener, *(track(number) for number in range(20)))
        for folder in folders:
            eventually(lambda at=folder: select(str(at / "footfall.sqlite"), "SELECT count(*) FROM tracks") == [(20,)])


def test_the_heaviest_records_take_little_memory_and_hold_up_no_other_device(broker, listener, tmp_path):
    address, lines = str(tmp_path / "db"), dict.fromkeys(map(str, range(64)), class_counts(9999, 1))
    heavy = [record(seq, at_s=seq * 31 * DAY_S, length_s=31 * DAY_S, lines=lines) for seq in range(1, 9)]
    large = [record(seq, device="pole-9", padding="x" * 390_000) for seq in range(1, 101)]
    with collector_process(broker.url, "--database", address) as process:
        publish(listener, *heavy, record(device="pole-8"))
        eventually(lambda: select(address, "SELECT 1 FROM records WHERE device = 'pole-8'"))
        assert select(address, "SELECT count(*) FROM waiting")[0][0] >= 6
        publish(listener, *large)
        eventually(lambda: select(address, "SELECT count(*) FROM records WHERE device = 'pole-9'") == [(100,)])
        eventually(lambda: select(address, "SELECT 1 FROM records WHERE device = 'pole-7'"))
        assert peak_memory_mb(process) < 150


def test_with_a_device_list_only_listed_pairs_count_and_a_new_pair_needs_no_restart(broker, listener, tmp_path, caplog):
    address, path = str(tmp_path / "db"), tmp_path / "devices.csv"
    path.write_text("id,site,replaces\npole-7,market,\npole-8,station,\npole-9,,pole-7\n")
    with collecting(broker, address, caplog, device_list=path), Database(address) as database:
        forged = [record(device="pole-8"), track(device="pole-8"), status("pole-8"), record(device="stranger")]
        publish(listener, *forged, record(), record(device="pole-9"))
        eventually(lambda: count(database, "records") == 2 and count(database, "set_aside") == 4)
        path.write_text("no list")
        publish(listener, record(2))
        eventually(lambda: count(database, "records") == 3 and "Keeping the last device list" in caplog.text)
        assert count(database, "tracks") == count(database, "latest") == 0
        path.write_text("id,site\npole-8,station\npole-8,market\n")
        publish(listener, forged[0])
        eventually(lambda: count(database, "records") == 4)
    assert "does not have pole-8 at the site 'market'" in caplog.text


def test_a_conflict_and_a_gap_that_never_fills_are_logged(broker, listener, tmp_path, caplog, monkeypatch):
    for name in ("SETTLE_S", "LONGEST_RETRY_S"):
        monkeypatch.setattr(gaps, name, 0)
    monkeypatch.setattr(collector_module, "REQUESTS_BEFORE_WARNING", 2)
    with collecting(broker, str(tmp_path / "db"), caplog):
        publish(listener, record(3), record(3, people=(9, 9)))
        eventually(lambda: "pole-7 has not sent records 1 to 2 of epoch 'e1'" in caplog.text)
    assert "pole-7 sent two different records as 'e1-3'" in caplog.text


def test_a_broker_that_is_not_there_at_the_start_is_an_error(tmp_path):
    with pytest.raises(FootfallError, match="cannot reach the broker"):
        Collector(MqttSettings(f"mqtt://127.0.0.1:{free_port()}"), str(tmp_path / "db"), None, 30).run()

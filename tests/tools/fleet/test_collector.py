import sqlite3
import threading
from contextlib import closing, contextmanager

import pytest

from benchmarks.fleet import deliver
from footfall.base.errors import FootfallError
from footfall.site.mqtt import MqttSettings
from footfall_tools.fleet.collector import Collector
from footfall_tools.store import drivers
from footfall_tools.store.database import Database
from support.appliance import NOON_S, Day, every, lasting, live_through, write_site
from support.brokers import eventually, free_port
from support.databases import query, record, status, track


@contextmanager
def collecting(broker, address, caplog, protocol="5"):
    caplog.set_level("INFO")
    before = caplog.text.count("Collecting from")
    collector = Collector(MqttSettings(broker.url, protocol=protocol), address, None, 30)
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


def test_a_broker_that_is_not_there_at_the_start_is_an_error(tmp_path):
    with pytest.raises(FootfallError, match="cannot reach the broker"):
        Collector(MqttSettings(f"mqtt://127.0.0.1:{free_port()}"), str(tmp_path / "db"), None, 30).run()

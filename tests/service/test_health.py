import shutil
import time

import pytest

from footfall.base.errors import FootfallError
from footfall.device import board
from footfall.device.clock import SystemClock
from footfall.service import health
from support.appliance import Appliance, Day, lasting, live_through, write_site
from support.brokers import eventually
from support.records import open_journal


def test_heat_and_a_weak_supply_are_in_the_status(tmp_path, monkeypatch, broker, listener):
    for name, text in [
        ("class/thermal/thermal_zone0/temp", "81234\n"),
        ("class/hwmon/hwmon1/name", "rpi_volt\n"),
        ("class/hwmon/hwmon1/in0_lcrit_alarm", "1\n"),
    ]:
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)
    monkeypatch.setattr(board, "SYS", tmp_path)
    live_through(write_site(tmp_path, broker.url), Day(lasting(1)))
    status = eventually(lambda: listener.last("status"))
    assert (status["temperature_c"], status["throttled"]) == (81.2, ["under-voltage", "heat"])
    assert set(status["problems"]) == {"temperature", "throttled"}


def test_a_process_that_grows_too_large_ends_in_good_order(tmp_path, monkeypatch):
    monkeypatch.setattr(health, "SENSOR_PERIOD_S", 0)

    def script(day):
        monkeypatch.setattr(board, "memory_mb", lambda: 1e6)
        for picture in day.showing(2000):
            time.sleep(0.01)
            yield picture

    with pytest.raises(FootfallError, match="memory has grown past"):
        live_through(write_site(tmp_path), Day(script))


def test_the_system_clock_pairs_its_two_times():
    before = time.time(), time.monotonic()
    now = SystemClock().now()
    assert before[0] <= now.wall_s <= time.time()
    assert before[1] <= now.monotonic_s <= time.monotonic()


def test_crossings_reach_the_card_long_before_their_interval_ends(tmp_path):
    """Takes the card as a power cut would leave it: without the scratch file, which is in memory."""

    def counted_on_the_card():
        time.sleep(0.3)
        copy = shutil.copytree(
            tmp_path / "state", tmp_path / "copy", dirs_exist_ok=True, ignore=shutil.ignore_patterns("*.sock")
        )
        journal = open_journal(copy, board=board.board_id())
        journal.close()
        return sum(journal.latest.totals.get("middle", ()))

    (tmp_path / "memory").mkdir()
    site = write_site(tmp_path, interval_s=86_400)
    with Appliance(site, {"RUNTIME_DIRECTORY": str(tmp_path / "memory")}) as appliance:
        appliance.start()
        counted = eventually(lambda: sum(appliance.counted()) > 20 and sum(appliance.counted()))
        eventually(lambda: counted_on_the_card() >= counted)

"""Cyclists and doubt, from a scripted pipeline to the broker, the log and `footfall check`."""

import json
import logging
import shutil
from contextlib import closing
from typing import get_args

import pytest
from jinja2 import Template

from footfall.counting.crossings import Crossing
from footfall.counting.doubt import EXPLANATIONS, Cause
from footfall.counting.remedies import REMEDIES
from footfall.device.board import board_id
from footfall.service import background_writer, diagnosis
from support.appliance import DEVICE, NOON_S, Day, lasting, live_through, open_service, wait_for_writer, write_site
from support.brokers import delivered, eventually
from support.records import open_journal
from support.riders import MOUNTER, WALKER, RidersPipeline


def sensors(listener):
    """What Home Assistant shows, by each sensor's name."""
    retained = dict(listener.messages)
    parts = json.loads(retained[f"homeassistant/device/{DEVICE}/config"])["components"].values()
    return {
        part.get("name"): Template(part["value_template"]).render(value_json=json.loads(retained[part["state_topic"]]))
        for part in parts
    }


def test_cyclists_are_counted_apart_and_home_assistants_totals_outlive_a_restart(tmp_path, broker, listener):
    site = write_site(tmp_path, broker.url, interval_s=60, mqtt="home_assistant = true")
    live_through(site, Day(lasting(10.25)), RidersPipeline())
    live_through(site, Day(lasting(3.75), wall_s=NOON_S + 30, boot="second"), RidersPipeline())

    first, downtime, second = (record["lines"]["middle"] for record in delivered(listener, 2))
    assert first.pop("cyclists") == {"in": 1, "out": 1, "total_in": 1, "total_out": 1}
    assert downtime.pop("cyclists") == {"in": 0, "out": 0, "total_in": 0, "total_out": 0}
    assert second.pop("cyclists") == {"in": 0, "out": 1, "total_in": 0, "total_out": 1}
    assert second == {"in": 1, "out": 0, "total_in": 1, "total_out": 0}
    totals = {name: shown for name, shown in sensors(listener).items() if name and name.startswith("middle")}
    assert totals == {"middle in": "2", "middle out": "0", "middle in cyclists": "1", "middle out cyclists": "2"}


def test_nobody_is_on_the_live_topics_while_they_ride(tmp_path, broker, listener):
    """Guards against subscribers that were written for 0.1.0, and take every message for a pedestrian."""
    live_through(write_site(tmp_path, broker.url, mqtt="crossings = true"), Day(lasting(10)), RidersPipeline())
    delivered(listener)
    assert [crossing["track"] for crossing in listener.heard("crossings")] == [WALKER.track]
    walked_s = {track["id"]: track["path"][-1][0] for track in listener.heard("tracks")}
    assert walked_s == {WALKER.track: 5.75, MOUNTER.track: 1.75}


@pytest.mark.parametrize("fault", ["kill", "power cut"])
def test_a_lone_cyclist_is_kept_long_before_the_interval_ends(tmp_path, monkeypatch, fault):
    """A kill spares the scratch file, which is in memory. A power cut spares only the card."""
    (tmp_path / "memory").mkdir()
    monkeypatch.setenv("RUNTIME_DIRECTORY", str(tmp_path / "memory"))
    monkeypatch.setattr(background_writer, "COUNTS_AT_RISK_S", 0 if fault == "power cut" else 1e9)
    with open_service(tmp_path, None) as service:
        service.recorder.advance(0.1, True, cyclists=[Crossing("middle", "out", 0.1, 1)])
        wait_for_writer(tmp_path)
        for folder in ["state"] if fault == "power cut" else ["state", "memory"]:
            ignore = shutil.ignore_patterns("*.sock")
            shutil.copytree(tmp_path / folder, tmp_path / "copy", ignore=ignore, dirs_exist_ok=True)
    with closing(open_journal(tmp_path / "copy", board=board_id())) as journal:
        (record,) = journal.store()
    assert record.interval.cyclists.counts == {"middle": (0, 1)}


def test_a_doubt_is_reported_while_it_stands_and_recorded_for_as_long_as_it_stood(tmp_path, broker, listener):
    site, pipeline = write_site(tmp_path, broker.url, interval_s=60, mqtt="home_assistant = true"), RidersPipeline()
    checked = {}

    def script(day):
        for doubt, seconds in ((None, 70), ("dark", 30), ("dense", 40), (None, 100.25)):
            pipeline.doubt = doubt
            yield from day.showing(seconds)
            wait_for_writer(tmp_path)
            eventually(lambda doubt=doubt: listener.last("status").get("doubt", "unsent") == doubt)
            eventually(lambda: listener.heard("totals"))
            found = [str(finding) for finding in diagnosis.findings(site) if finding.part == "doubt"]
            checked[doubt] = (found, listener.last("status")["problems"].get("doubt"), sensors(listener)["Doubt"])

    live_through(site, Day(script), pipeline)

    advice = (
        "the counts are in doubt, because the picture seems to be too dark: light the street, or use an infrared camera"
    )
    assert checked["dark"] == ([f"FAULT doubt: {advice}"], advice, "dark")
    assert "too dense: look down more steeply" in checked["dense"][1]
    assert checked[None] == ([], None, "no doubt")
    doubted_s = [record.get("doubted_s") for record in delivered(listener)]
    assert doubted_s == [None, {"dark": 30, "dense": 20.25}, {"dense": 19.75}, None]


def test_without_a_broker_cyclists_and_doubt_are_logged(tmp_path, caplog):
    with caplog.at_level(logging.INFO):
        live_through(write_site(tmp_path, interval_s=60), Day(lasting(61)), RidersPipeline("small"))
    counts = "middle: 1 in, 0 out, cyclists 1 in, 1 out  (observed 100%, in doubt for 60 s: small)"
    assert f"2027-03-01T12:00:00Z to 2027-03-01T12:01:00Z  {counts}" in caplog.messages


def test_every_cause_has_an_explanation_and_a_remedy():
    assert set(get_args(Cause)) == EXPLANATIONS.keys() == REMEDIES.keys()

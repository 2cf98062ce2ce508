"""Zones in the service's records and on its occupancy topic, and the fixtures that are kept out of them."""

import json
import shutil

import numpy as np
import pytest
from jinja2 import Template

from footfall.service import control
from footfall.service.preview import PreviewUpdate
from footfall.site.geometry import Person
from support.appliance import FOOTFALL, Day, ScriptedPipeline, live_through, running, write_site
from support.brokers import Subscriber, eventually
from support.videos import ffmpeg
from support.walkers import Walker, film_street

SCENE = """
[scene]
people = [{ x = 0.5, y = 0.9, height = 0.3 }, { x = 0.5, y = 0.5, height = 0.2 }]
[[zones]]
name = "stop"
points = [[0.3, 0.7], [0.9, 0.7], [0.9, 1], [0.3, 1]]
"""


@pytest.fixture(scope="module")
def films(tmp_path_factory):
    """Someone walks into the zone and waits there; and the same street, empty."""
    folder = tmp_path_factory.mktemp("films")
    film_street(folder / "walk.mp4", [Walker(-0.3, 0.6, 0.9, 0.3, (40, 40, 130))], 50)
    for name, length in (
        ("waiting", "tpad=stop_mode=clone:stop=3000"),
        ("empty", "trim=end_frame=1,tpad=stop_mode=clone:stop=3000"),
    ):
        marks = "drawgrid=w=213:h=160:t=3:c=gray"  # or bare paving would pass for a covered lens
        ffmpeg("-i", folder / "walk.mp4", "-vf", f"{marks},{length}", "-preset", "ultrafast", folder / f"{name}.mp4")
    return folder


def occupancy(listener):
    return [now["zones"]["stop"] for now in listener.heard("occupancy")]


def video_s(folder):
    still = control.ask(folder / "state", control.GetPreview(), PreviewUpdate).still
    return still.time_s if still else 0


def test_a_wait_of_five_minutes_is_one_visit_in_the_records(films, tmp_path, broker, listener):
    site_file = write_site(
        tmp_path, broker.url, interval_s=60, source=films / "waiting.mp4", more=f"speed = inf{SCENE}"
    )
    with running(FOOTFALL, "run", "--config", site_file) as service:
        assert service.wait() == 0
    eventually(lambda: b"offline" in listener.payloads("availability"))
    zones = [record["zones"]["stop"] for record in listener.records()]
    assert [sum(zone[key] for zone in zones) for key in ("entered", "left")] == [1, 1]
    assert {(zone["mean_occupancy"], zone["max_occupancy"], zone["mean_dwell_s"]) for zone in zones[2:-1]} == {
        (1, 1, None)
    }
    assert zones[-1]["mean_dwell_s"] == pytest.approx(301.6, abs=0.5)
    assert np.sum([zone["watched_s"] for zone in zones]) == pytest.approx(305, abs=1.5)
    assert occupancy(listener)[-1] is None


def test_a_restart_onto_an_empty_street_publishes_an_occupancy_of_zero(films, tmp_path, broker, listener):
    """Guards against a retained figure that outlives the people in it. The entry also outlives the kill."""
    site_file = write_site(
        tmp_path,
        broker.url,
        interval_s=86_400,
        source="now.mp4",
        more=f"speed = 10{SCENE}",
        mqtt="home_assistant = true",
    )
    shutil.copy(films / "waiting.mp4", tmp_path / "now.mp4")
    with running(FOOTFALL, "run", "--config", site_file):
        eventually(lambda: occupancy(listener)[-1:] == [1], patience_s=300)
        then_s = eventually(lambda: video_s(tmp_path))
        eventually(lambda: video_s(tmp_path) > then_s + 10)
    shutil.copy(films / "empty.mp4", tmp_path / "now.mp4")
    with running(FOOTFALL, "run", "--config", site_file):
        eventually(lambda: occupancy(listener)[-1] == 0, patience_s=120)
        with Subscriber(broker.port) as newcomer:
            assert eventually(lambda: occupancy(newcomer)) == [0]
        eventually(lambda: sum(record["zones"]["stop"]["entered"] for record in listener.records()) == 1)
        (config,) = eventually(
            lambda: [payload for topic, payload in listener.messages if topic.endswith("/config")][-1:]
        )
    (sensor,) = (part for part in json.loads(config)["components"].values() if part.get("name") == "stop occupancy")
    assert Template(sensor["value_template"]).render(value_json={"zones": {"stop": 3}}) == "3"


def test_fixtures_outlast_a_restart_and_are_forgotten_with_the_camera(tmp_path):
    poster, finder = Person(0.3, 0.6, 0.2), ScriptedPipeline(lambda time_s: [])
    finder.fixtures = lambda: [poster]
    live_through(write_site(tmp_path), Day(lambda day: iter(day.showing(5))), finder)
    for source, remembered in (("picamera", [poster]), ("/dev/video0", [])):
        pipeline = ScriptedPipeline(lambda time_s: [])
        live_through(write_site(tmp_path, source=source), Day(lambda day: iter(day.showing(5))), pipeline)
        assert pipeline.remembered == remembered

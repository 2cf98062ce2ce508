import gc
import logging
import shutil
import signal
import subprocess
import sys

import msgspec
import numpy as np
import pytest

from footfall.base.errors import FootfallError
from footfall.base.token_bucket import TokenBucket
from footfall.link import uplink
from footfall.link.messages import BY_TOPIC
from footfall.service import control
from support.appliance import (
    DEVICE,
    FOOTFALL,
    LEARNED,
    NOON_S,
    TOWN,
    Appliance,
    Day,
    HoldingPipeline,
    ScriptedPipeline,
    every,
    lasting,
    live_through,
    running,
    town,
    wait_for_writer,
    write_site,
)
from support.brokers import PATIENCE_S, Subscriber, delivered, eventually, seqs, summed
from support.cameras import rtsp_server
from support.videos import make_video
from support.walkers import Walker, film_street


def spans(records):
    return [(record["start"][11:-1], record["end"][11:-1]) for record in records]


def test_counts_crossings_and_tracks_reach_the_broker(tmp_path, broker, listener):
    site = write_site(tmp_path, broker.url, interval_s=60, mqtt="crossings = true")
    live_through(site, Day(lasting(150.25), wall_s=NOON_S + 20), every(10))

    records = delivered(listener)
    assert spans(records) == [("12:00:20", "12:01:00"), ("12:01:00", "12:02:00"), ("12:02:00", "12:02:50")]
    nobody = {"in": 0, "out": 0, "total_in": 0, "total_out": 0}
    assert records[1] == {
        "schema": 1,
        "device": DEVICE,
        "site": DEVICE,
        "id": f"{records[0]['epoch']}-2",
        "epoch": records[0]["epoch"],
        "seq": 2,
        "readings": [records[0]["readings"][1], records[2]["readings"][0]],
        "start": "2027-03-01T12:01:00Z",
        "end": "2027-03-01T12:02:00Z",
        "clock_synced": True,
        "observed": 1.0,
        "model": "scripted",
        "revision": 1,
        "lines": {"middle": {"in": 6, "out": 0, "total_in": 10, "total_out": 0, "cyclists": nobody}},
    }
    assert listener.payloads("availability") == [b"online", b"offline"]
    crossings, tracks = listener.heard("crossings"), listener.heard("tracks")
    assert [crossing["track"] for crossing in crossings] == [track["id"] for track in tracks] == list(range(1, 16))
    assert crossings[1]["time"] == tracks[1]["end"] == "2027-03-01T12:00:30.500Z"
    assert tracks[1]["path"][0] == [0, 0.05, 0.7]
    assert listener.last("status")["outbox"]["seq"] == 3
    assert listener.last("status")["problems"] == {
        "frame_rate": "under 5 frames a second: raise fps, or lighten the board's load"
    }
    for name, kind in BY_TOPIC.items():
        for payload in listener.payloads(name):
            msgspec.json.decode(payload, type=kind)


def test_counts_only_sends_no_track_and_no_crossing(tmp_path, broker, listener):
    live_through(write_site(tmp_path, broker.url, mqtt="tracks = false"), Day(lasting(5)), every(1))
    assert summed(delivered(listener)) == (5, 0)
    assert {topic.split("/")[2] for topic, _ in listener.messages} == {
        "availability",
        "status",
        "counts",
        "geometry",
        "update",
    }


def test_without_a_broker_counts_are_logged(tmp_path, caplog):
    with caplog.at_level(logging.INFO):
        live_through(write_site(tmp_path, interval_s=60), Day(lasting(61)), every(10))
    assert "2027-03-01T12:00:00Z to 2027-03-01T12:01:00Z  middle: 6 in, 0 out  (observed 100%)" in caplog.messages


def test_a_restart_begins_an_epoch_keeps_the_perspective_and_shows_the_downtime(tmp_path, broker, listener):
    site = write_site(tmp_path, broker.url, interval_s=60)
    live_through(site, Day(lasting(30.25)), every(10))
    pipeline = every(10)
    live_through(site, Day(lasting(30.25), wall_s=NOON_S + 7200, boot="second"), pipeline)

    records = delivered(listener, 2)
    assert spans(records) == [("12:00:00", "12:00:30"), ("12:00:30", "14:00:00"), ("14:00:00", "14:00:30")]
    assert [(r["seq"], r["observed"], r["lines"]["middle"]["total_in"]) for r in records] == [
        (1, 1, 3),
        (1, 0, 0),
        (2, 1, 3),
    ]
    assert records[1]["previous"] == [{"epoch": records[0]["epoch"], "seq": 1}]
    assert pipeline.started_with == [LEARNED]


def test_moving_a_line_raises_the_revision_and_renaming_its_directions_does_not(tmp_path, broker, listener):
    line = '[[lines]]\nname = "middle"\nfrom = [0.5, 0]\nto = [{}, 1]\nlabels = {{ in = "{}" }}'
    for run, shape in enumerate([(0.5, "east"), (0.5, "uphill"), (0.6, "uphill")]):
        site = write_site(tmp_path, broker.url, interval_s=60, more=line.format(*shape))
        live_through(site, Day(lasting(10.25), wall_s=NOON_S + 10 * run, boot=str(run)))
    assert [record["revision"] for record in delivered(listener, 3)] == [1, 1, 2]


def test_a_restart_onto_an_empty_street_publishes_that_nobody_is_in_view(tmp_path, broker, listener):
    """Guards against a retained status that shows the last people seen for ever."""
    with Appliance(write_site(tmp_path, broker.url)) as appliance:
        appliance.start()
        eventually(lambda: listener.last("status").get("in_view"))
        appliance.kill()
        eventually(lambda: listener.payloads("availability")[-1] == b"offline")
        appliance.start(per_s=0)
        eventually(lambda: listener.payloads("availability")[-1] == b"online")
        eventually(lambda: listener.last("status")["in_view"] == 0)
        with Subscriber(broker.port) as latecomer:
            assert eventually(lambda: latecomer.last("status"))["in_view"] == 0


def test_every_interval_arrives_after_the_broker_stops_and_the_service_is_killed(tmp_path, broker, listener):
    """Guards against a queue that is only in memory."""
    with Appliance(write_site(tmp_path, broker.url)) as appliance:
        appliance.start()
        eventually(listener.records)
        broker.kill()
        before = sum(appliance.counted())
        eventually(lambda: sum(appliance.counted()) > before + 25)
        appliance.kill()
        broker.start()
        eventually(listener.ready.is_set)
        appliance.start(per_s=0)
        eventually(lambda: any(record["observed"] == 0 for record in listener.records()))
        epoch = listener.records()[0]["epoch"]
        listener.ask_again(DEVICE, 1, 1000, epoch=epoch)
        eventually(lambda: summed(listener.records()) == appliance.counted())
        eventually(lambda: len(listener.payloads("counts")) > len(listener.records()))
        appliance.stop()
    killed = [record for record in listener.records() if record["epoch"] == epoch]
    assert seqs(killed) == list(range(1, len(killed) + 1))


def test_times_are_repaired_when_the_clock_jumps_two_weeks_into_sync(tmp_path, broker, listener):
    """Guards against a board that boots with the time at which it was last on."""

    def script(day):
        yield from day.showing(150)
        day.offset_s, day.synced = NOON_S + 10, True
        yield from day.showing(110.25)

    site = write_site(tmp_path, broker.url, interval_s=60)
    broker.kill()
    live_through(site, Day(script, wall_s=NOON_S - 14 * 86_400, synced=False), every(10))
    broker.start()
    eventually(listener.ready.is_set)
    live_through(site, Day(lasting(0), wall_s=NOON_S + 270, boot="second"))

    records = delivered(listener)
    assert spans(records) == [
        ("12:00:10", "12:01:10"),
        ("12:01:10", "12:02:10"),
        ("12:02:10", "12:02:40"),
        ("12:02:40", "12:03:00"),
        ("12:03:00", "12:04:00"),
        ("12:04:00", "12:04:30"),
    ]
    assert {(r["start"][:10], r["clock_synced"], r["observed"]) for r in records} == {("2027-03-01", True, 1)}
    assert summed(records) == (26, 0)
    assert {round(track["path"][-1][0]) for track in listener.heard("tracks")} == {8}


def test_a_clock_set_back_an_hour_overwrites_nothing_and_is_flagged(tmp_path, broker, listener):
    def script(day):
        yield from day.showing(90)
        day.offset_s, day.synced = NOON_S - 3600, False
        yield from day.showing(90.25)

    live_through(write_site(tmp_path, broker.url, interval_s=60), Day(script), every(10))

    records = delivered(listener)
    assert spans(records) == [
        ("12:00:00", "12:01:00"),
        ("12:01:00", "12:01:30"),
        ("11:01:30", "11:02:00"),
        ("11:02:00", "11:03:00"),
    ]
    assert [(r["clock_synced"], r["lines"]["middle"]["in"]) for r in records] == [
        (True, 6),
        (True, 3),
        (False, 3),
        (False, 6),
    ]
    assert [track["path"][-1][0] for track in listener.heard("tracks")] == [8] * 18


def test_a_backlog_waits_for_the_clock_when_the_network_has_just_come(tmp_path, broker, listener):
    def script(day):
        yield from day.showing(125)
        wait_for_writer(tmp_path)
        broker.start()
        eventually(lambda: listener.heard("status"))
        day.offset_s, day.synced = NOON_S, True
        yield from day.showing(5)
        eventually(lambda: len(listener.records()) == 3)

    broker.kill()
    day = Day(script, wall_s=NOON_S - 86_400, synced=False)
    live_through(write_site(tmp_path, broker.url, interval_s=60), day)
    assert {(record["start"][:13], record["clock_synced"]) for record in delivered(listener)} == {
        ("2027-03-01T12", True)
    }


@pytest.mark.parametrize(
    ("picture", "state", "noticed_s"),
    [
        (None, "lost", 0),
        (np.full_like(TOWN, 150), "covered", 3),
        (np.full_like(TOWN, 18), "dark", 3),
        (town(seed=1), "turned", 20),
    ],
    ids=["lost", "covered", "dark", "turned"],
)
def test_a_blind_or_turned_camera_is_not_an_empty_street(tmp_path, broker, listener, picture, state, noticed_s):
    def script(day):
        yield from day.showing(60)
        yield from day.showing(120, picture)
        eventually(lambda: listener.last("status").get("camera", {}).get("state") == state)
        yield from day.showing(120.25)

    live_through(write_site(tmp_path, broker.url, interval_s=60), Day(script), every(1))

    records = delivered(listener)
    observed = [record["observed"] for record in records]
    assert observed == pytest.approx([1, noticed_s / 60, 0, 1, 1], abs=0.06)
    counted = [record["lines"]["middle"]["in"] for record in records]
    assert counted == pytest.approx([60 * share for share in observed], abs=1)
    assert records[-1]["lines"]["middle"]["total_in"] == sum(counted)
    assert [record.get("observed_only", False) for record in records] == [share < 1 for share in observed]
    assert listener.last("status")["camera"]["state"] == "ok"


@pytest.mark.parametrize("returns", [True, False])
@pytest.mark.parametrize("picture", [None, np.full_like(TOWN, 150)], ids=["lost", "covered"])
def test_crossings_that_are_held_back_count_if_they_were_made_in_sight(tmp_path, broker, listener, picture, returns):
    """Guards against losing them in a record that was not observed, and against counting a blind camera's."""
    blind_from_s = 59 if picture is None else 55

    def script(day):
        yield from day.showing(blind_from_s)
        yield from day.showing(130 - blind_from_s, picture)
        yield from day.showing(20.25 * returns)

    pipeline = HoldingPipeline(lambda time_s: ["in"] * (time_s in (50, 54, 128, 140)))
    live_through(write_site(tmp_path, broker.url, interval_s=60), Day(script), pipeline)
    records = delivered(listener)
    assert [record["lines"]["middle"]["in"] for record in records] == [2, 0, returns]
    assert [record["observed"] > 0 for record in records] == [True, False, returns]
    assert len(pipeline.started_with) == 1


def test_a_turned_camera_stays_turned_through_a_restart_until_its_view_is_confirmed(tmp_path, broker, listener):
    site, other_street = write_site(tmp_path, broker.url, interval_s=60), town(seed=1)
    live_through(site, Day(lambda day: iter(day.showing(20) + day.showing(40.25, other_street))), every(10))

    def script(day):
        yield from day.showing(59.75, other_street)
        control.ask(tmp_path / "state", control.ConfirmView(unmoved=False))
        wait_for_writer(tmp_path)
        yield from day.showing(120.5, other_street)

    pipeline = every(10)
    live_through(site, Day(script, wall_s=NOON_S + 60, boot="second"), pipeline)
    records = delivered(listener, 2)
    assert (records[1]["observed"], records[1]["revision"]) == (0, 1)
    assert [(record["observed"], record["revision"]) for record in records[-2:]] == [(1, 2), (1, 2)]
    drawn = listener.last("geometry")
    assert (drawn["revision"], drawn["views_confirmed"], drawn["earlier"][0]["views_confirmed"]) == (2, 1, 0)
    assert pipeline.started_with == [LEARNED, []]


def test_a_confirmed_view_is_reported_at_once_however_many_changes_came_before(tmp_path, broker, listener, monkeypatch):
    monkeypatch.setattr(uplink, "CHANGES_PER_S", 0)
    other_street = town(seed=1)

    def reported(state):
        return eventually(lambda: listener.last("status").get("camera", {}).get("state") == state)

    def script(day):
        yield from day.showing(20) + day.showing(30, other_street)
        reported("turned")
        while limits[-1].spend():
            pass
        control.ask(tmp_path / "state", control.ConfirmView(unmoved=False))
        yield from day.showing(2, other_street)
        assert reported("ok")

    limits = []
    monkeypatch.setattr(uplink, "TokenBucket", lambda *rate: limits.append(TokenBucket(*rate)) or limits[-1])
    live_through(write_site(tmp_path, broker.url, interval_s=60), Day(script))


def test_two_services_cannot_share_a_state_folder(tmp_path):
    site = write_site(tmp_path)

    def script(day):
        with pytest.raises(FootfallError, match="another Footfall is using"):
            live_through(site, Day(lasting(1)))
        yield from day.showing(1)

    live_through(site, Day(script))


def test_a_hundred_thousand_people_leave_nothing_behind(tmp_path, broker):
    """Guards against state that is kept for each person. Work for each frame can only grow with what is kept."""
    held = []

    def script(day):
        for _ in range(10):
            yield from day.showing(125)
            wait_for_writer(tmp_path)
            gc.collect()
            held.append(sys.getallocatedblocks())

    site = write_site(tmp_path, broker.url, interval_s=60, mqtt="crossings = true\ntracks = false")
    live_through(site, Day(script), ScriptedPipeline(lambda _: ["in", "out"] * 10))
    assert min(held[5:]) - min(held[:3]) < 2000
    with Subscriber(broker.port) as listener:
        status = eventually(lambda: listener.last("status"))
    assert (status["outbox"]["seq"], status["outbox"]["unsent"]) == (21, 0)


def test_footfall_run_counts_a_video_with_the_real_pipeline_and_ends(tmp_path, broker, listener):
    film_street(tmp_path / "street.mp4", [Walker(-0.1, 1.1, y=0.9, height=0.3, coat=(40, 40, 130))], frames=60)
    site = write_site(
        tmp_path, broker.url, interval_s=2, source="street.mp4", more="speed = inf", mqtt="crossings = true"
    )
    subprocess.run([FOOTFALL, "run", "--config", site], check=True)

    assert summed(delivered(listener)) == (1, 0)
    (crossing,), (track,) = listener.heard("crossings"), listener.heard("tracks")
    assert (crossing["run"], crossing["track"]) == (track["run"], track["id"])
    assert track["start"] < crossing["time"] < track["end"]
    assert track["path"][0][1] < 0.4 < 0.6 < track["path"][-1][1]


@pytest.mark.skipif(not shutil.which("dpkg"), reason="the RTSP server comes from Debian")
def test_a_silent_rtsp_stream_shows_as_a_gap_and_is_rejoined(tmp_path, broker, listener):
    """Guards against a stream that stays open and sends nothing, and so looks like an empty street."""

    def observed():
        return "".join("?" if 0 < (share := r["observed"]) < 1 else str(int(share)) for r in listener.records())

    video = make_video(tmp_path / "street.mp4", "-g", 5, "-preset", "ultrafast", seconds=180, picture="smptebars=")
    with rtsp_server(video) as server:
        site = write_site(tmp_path, broker.url, source=f"rtsp://admin:hunter2@{server.address}/street")
        with running(FOOTFALL, "run", "--config", site, stderr=subprocess.PIPE) as service:
            eventually(lambda: observed().endswith("1"), 10 * PATIENCE_S)
            server.send_signal(signal.SIGSTOP)
            eventually(lambda: listener.last("status")["camera"]["state"] == "lost" and observed().endswith("00"))
            server.send_signal(signal.SIGCONT)
            eventually(lambda: listener.last("status")["camera"]["state"] == "ok" and observed().endswith("1"))
            service.terminate()
            assert b"hunter2" not in service.communicate()[1] + b"".join(listener.payloads("status"))

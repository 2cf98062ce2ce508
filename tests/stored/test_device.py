"""A device that is upgraded from 0.1.0 keeps its state folder, its site file and its login."""

import json
import subprocess
import tomllib

import pytest

from footfall.link.home_assistant import sensor_key
from support.appliance import FOOTFALL
from support.brokers import eventually, seqs, summed, summed_cyclists
from support.pets import MOST_COUNT_ERROR, count_error
from support.stored import STORED, STORED_EPOCH, StoredFleet, limited_to, stored_message, stored_records
from support.videos import ffmpeg
from support.workstation import tools

PUSHED_MODEL = "street-1+17d213"
NEWEST_SEQ = 20
STORED_RUN = "8c56142b"  # of the unsent tracks
COMPILING_S = 300


@pytest.fixture
def fleet(tmp_path):
    with StoredFleet(tmp_path) as fleet:
        yield fleet


@pytest.fixture(scope="module")
def upgraded(tmp_path_factory, pets):
    """A listener that has heard the stored device count the whole clip."""
    with StoredFleet(tmp_path_factory.mktemp("upgraded")) as fleet, fleet.log_in("homeassistant") as listener:
        fleet.restore_state()
        with fleet.device_running(pets, listener, speed=20):
            pass
    return listener


def new_records(listener):
    return [record for record in listener.records() if record["epoch"] != STORED_EPOCH]


def field_names(message, prefix=""):
    names = {prefix + key for key in message}
    return names.union(*(field_names(v, f"{prefix}{key}.") for key, v in message.items() if isinstance(v, dict)))


def test_every_unsent_record_is_delivered_with_its_counts(upgraded):
    unsent = stored_records("unsent")
    delivered = [record for record in upgraded.records() if record["epoch"] == STORED_EPOCH]
    assert limited_to(unsent, delivered) == unsent
    assert (seqs(delivered), summed(delivered), summed(delivered, "right")) == (list(range(12, 21)), (13, 16), (15, 19))


def test_the_unsent_tracks_are_delivered(upgraded):
    tracks = {track["id"]: track for track in upgraded.heard("tracks") if track["run"] == STORED_RUN}
    assert len(tracks) == 23
    assert (tracks[3]["start"], tracks[3]["path"][-1]) == ("2027-01-02T17:41:43.733Z", [9.3, 0.537, 0.452])


def test_a_new_epoch_follows_on_from_the_stored_one_and_home_assistants_totals_continue(upgraded):
    records = new_records(upgraded)
    assert records[0]["previous"] == [{"epoch": STORED_EPOCH, "seq": NEWEST_SEQ}]
    assert seqs(records) == list(range(1, len(records) + 1))
    inward, outward = summed(records)
    totals = upgraded.last("totals")["totals"]
    assert [totals[sensor_key("middle", way)] for way in ("in", "out")] == [26 + inward, 32 + outward]


def test_cyclists_are_unknown_until_the_upgrade_and_their_totals_start_there(upgraded):
    downtime, *counted = new_records(upgraded)
    old = [downtime, *(record for record in upgraded.records() if record["epoch"] == STORED_EPOCH)]
    assert not any("cyclists" in line for record in old for line in record["lines"].values())
    last = counted[-1]["lines"]["middle"]["cyclists"]
    assert (last["total_in"], last["total_out"]) == summed_cyclists(counted)


def test_the_pushed_model_counts_on_the_pushed_lines(upgraded):
    records, geometry = new_records(upgraded), stored_message("geometry")
    assert {(record["model"], record["revision"]) for record in records} == {(PUSHED_MODEL, 2)}
    assert limited_to(geometry, upgraded.last("geometry")) == geometry
    assert count_error({line: summed(records, line) for line in ("middle", "right")}) <= MOST_COUNT_ERROR


def test_the_lines_of_its_earlier_revision_are_published(upgraded):
    (earlier,) = upgraded.last("geometry")["earlier"]
    assert (earlier["revision"], [line["name"] for line in earlier["lines"]]) == (1, ["middle"])


def test_the_model_in_shadow_keeps_its_progress(upgraded):
    state = upgraded.heard("update/state")[0]
    assert (state["model"]["model"], state["model"]["state"]) == ("thesis", "shadow")
    assert state["model"]["comparison"]["people"] >= 31
    assert upgraded.last("update/state")["model"]["comparison"]["people"] > 31
    assert (state["site"]["state"], state["site"]["counter"]) == ("applied", 1798911629687)


def test_the_check_count_is_published_again(upgraded):
    checks = stored_message("checks")
    assert limited_to(checks, upgraded.last("checks")) == checks


def test_nothing_is_reported_as_damaged_or_refused(upgraded):
    problems = {name for status in upgraded.heard("status") for name in status["problems"]}
    assert not problems & {"state", "outbox", "updates", "geometry", "broker", "camera"}


@pytest.mark.parametrize(
    "name", ["counts", "tracks", "crossings", "occupancy", "status", "totals", "checks", "geometry", "update/state"]
)
def test_each_message_still_has_every_field(upgraded, name):
    published = set().union(*map(field_names, upgraded.heard(name)))
    assert field_names(stored_message(name.replace("/", "-"))) <= published


def test_home_assistant_keeps_its_sensors(upgraded):
    sensors = stored_message("home-assistant")["components"]
    announced = json.loads(dict(upgraded.messages)["homeassistant/device/pole-1/config"])
    for key, sensor in sensors.items():
        if key.startswith("zone_"):  # it picked its zone by position, and now does so by name
            del sensor["value_template"]
    assert limited_to(sensors, announced["components"]) == sensors


def test_a_card_on_another_board_delivers_its_records_and_remembers_its_street(fleet, pets, tmp_path):
    """The picture is upside down and nobody moves, so only the stored scene can explain the status."""
    video = tmp_path / "turned.avi"
    ffmpeg("-i", pets, "-vf", "trim=end_frame=1,vflip,hflip,loop=-1:1,setpts=N/2/TB", "-r", 2, "-t", 30, video)
    fleet.restore_state()
    with fleet.log_in("collector") as listener, fleet.device_running(video, listener, serial="another"):
        pass
    status, unsent = listener.last("status"), stored_records("unsent")
    assert limited_to(unsent, [record for record in listener.records() if record["epoch"] == STORED_EPOCH]) == unsent
    assert status["outbox"]["epoch"] != STORED_EPOCH
    assert (status["camera"]["state"], status["geometry"]["perspective"]) == ("turned", "learned")


def test_it_resends_old_records_refuses_an_old_update_and_takes_a_push_with_the_stored_key(fleet, pets):
    fleet.restore_state()
    with (
        fleet.log_in("collector") as collector,
        fleet.log_in("operator") as operator,
        fleet.device_running(pets, collector, speed=0.2) as service,
    ):
        eventually(collector.records, COMPILING_S)
        request = (STORED / "messages/counts-resend.json").read_bytes()
        collector.client.publish("footfall/pole-1/counts/resend", request, qos=1)
        eventually(lambda: set((STORED / "sent.jsonl").read_bytes().splitlines()) <= set(collector.payloads("counts")))

        old_update = (STORED / "messages/update-model-set.bin").read_bytes()
        operator.client.publish("footfall/pole-1/update/model/set", old_update, qos=1)
        assert "replay" in eventually(lambda: operator.last("update/state").get("refused"))["reason"]

        push = ("push", STORED / "junction.toml", "--broker", fleet.operator, "--device", "pole-1")
        printed = tools(*push, "--key", STORED / "throw-away-keys/signing.key")
        assert "applied: revision 3 replaces revision 2 (push)" in printed
        service.terminate()


def test_signed_updates_that_waited_at_the_broker_are_put_in_force(fleet, pets):
    with fleet.log_in("operator") as operator:
        for kind in ("model", "site"):
            update = (STORED / f"messages/update-{kind}-set.bin").read_bytes()
            operator.client.publish(f"footfall/pole-1/update/{kind}/set", update, qos=1, retain=True).wait_for_publish()
        with fleet.device_running(pets, operator, speed=0.2) as service:
            eventually(lambda: operator.heard("status"), COMPILING_S)
            eventually(lambda: operator.last("geometry").get("revision") == 2)
            eventually(lambda: (operator.last("update/state").get("model") or {}).get("state") == "promoted")
            service.terminate()
    geometry = stored_message("geometry")
    assert limited_to(geometry, operator.last("geometry")) == geometry
    assert operator.last("status")["model"] == "street-1"


@pytest.mark.parametrize(("revision", "source"), [(1, "junction.toml"), (2, "pushed.toml")])
def test_each_revision_can_be_printed(tmp_path, revision, source):
    fleet = StoredFleet(tmp_path)
    fleet.restore_state()
    command = [FOOTFALL, "geometry", "--config", fleet.site_file, "--revision", str(revision)]
    printed, written = subprocess.check_output(command, text=True), tomllib.loads((STORED / source).read_text())
    assert limited_to(written, tomllib.loads(printed)) == written

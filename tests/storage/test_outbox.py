import json
import os
import sqlite3
from contextlib import closing

import pytest
from msgspec.structs import replace

from footfall.base.errors import FootfallError, Unwritable
from footfall.base.moment import Moment
from footfall.link.delivery import Resends
from footfall.site.device import CountsSettings
from footfall.site.geometry import MOST_LINES
from footfall.storage.outbox import MB
from footfall.storage.quota import make_room
from footfall.storage.records import Record
from footfall_tools.store.validation import read_record
from support.appliance import DEVICE, NOON_S
from support.brokers import seqs, summed, summed_cyclists
from support.disks import fill, free, small_disk
from support.records import EPOCH, add_minutes, drain, minute, open_outbox

DAY_S = 86_400


@pytest.fixture
def outbox(tmp_path):
    with closing(open_outbox(tmp_path)) as outbox:
        yield outbox


def kept(outbox):
    """The `seq` of each sent record that can be sent again."""
    numbers, seq = [], 1
    while seq <= outbox.newest:
        taken, seq = outbox.take_again(EPOCH, seq, outbox.newest)
        numbers += [message.number for message in taken]
    return numbers


def test_a_record_is_handed_out_unchanged_until_it_is_acknowledged(tmp_path):
    with closing(open_outbox(tmp_path)) as outbox:
        add_minutes(outbox, 3)
        first = outbox.take(0, 3)
        outbox.acknowledge(2)
    with closing(open_outbox(tmp_path)) as outbox:
        assert outbox.take(0, 3) == [first[0], first[2]]
        assert outbox.unsent() == 2
        assert outbox.take_again(EPOCH, 2, 2)[0] == [first[1]]
        assert outbox.take_again("another", 1, 3)[0] == []


def test_a_full_outbox_sheds_tracks_then_acknowledged_records_then_detail(outbox):
    """Guards against a full store that stops the counting, or drops counts."""
    add_minutes(outbox, 500, tracks=[os.urandom(300)] * 200)
    sent = drain(outbox)
    add_minutes(outbox, 20)
    sent += drain(outbox, acknowledge=False)
    order = []
    for _ in range(300):
        add_minutes(outbox, 100)
        assert outbox.used_mb() <= 1
        if outbox.given_up and outbox.given_up not in order:
            order.append(outbox.given_up)
            assert outbox.given_up != "tracks" or kept(outbox) == list(range(1, 521))
            assert outbox.given_up == "tracks" or not outbox.take_tracks(0)
    assert order == ["tracks", "acknowledged records", "short intervals"]

    rest = drain(outbox)
    assert rest[:20] == sent[500:]
    records = sent[:500] + rest
    assert seqs(records) == list(range(1, 30_521))
    assert summed(records) == summed_cyclists(records)[::-1] == (61_040, 30_520)
    assert records[-1]["lines"]["middle"]["cyclists"]["total_out"] == 61_040
    assert records[-1]["lines"]["middle"]["total_in"] == 61_040
    assert all(record["observed"] == 0.5 for record in records)
    assert [record["start"] for record in records[1:]] == [record["end"] for record in records[:-1]]
    assert max(record.get("seq_last", 0) - record["seq"] for record in records) < 64


def test_merging_leaves_a_reboot_s_gap_alone_and_makes_no_record_too_long_to_collect(outbox):
    """The device is off for two months, and learns that only after its records were merged."""
    start, records = Moment(NOON_S, True, "autumn", 0.0), {}
    for seq in range(1, 101):
        end = Moment(start.wall_s + 1, False, "spring", 0.0) if seq == 50 else start.at(start.monotonic_s + DAY_S)
        interval = replace(minute(seq).interval, start=start, end=end)
        interval = (
            replace(interval, observed_s=0.0, counts={"middle": (0, 0)}, cyclists=None) if seq == 50 else interval
        )
        records[seq], start = Record(EPOCH, seq, seq, interval), end
    outbox.add(records, (), {})
    with outbox._database as database:
        make_room(database, 0)
    outbox.syncs = {"spring": replace(start, wall_s=start.wall_s + 60 * DAY_S, synced=True)}
    collected = [read_record(message.payload, DEVICE) for message in outbox.take(0, 100)]
    assert len(collected) < 10
    assert [(one.counts.seq, one.seq_last) for one in collected if one.blank] == [(50, 50)]
    assert sum(one.counts.lines["middle"].inward for one in collected) == 198


def test_no_record_is_stretched_over_a_step_that_leaves_the_clock_wrong(outbox):
    """Neither by merging, nor by correcting the start that coincides with the last synchronised moment."""
    records = {seq: minute(seq) for seq in range(1, 5)}
    outbox.syncs = {"1234abcd": records[2].interval.end}
    for seq in (3, 4):
        interval = records[seq].interval
        start, end = (replace(at, wall_s=at.wall_s + DAY_S, synced=False) for at in (interval.start, interval.end))
        records[seq] = replace(records[seq], interval=replace(interval, start=start, end=end))
    outbox.add(records, (), {})
    with outbox._database as database:
        make_room(database, 0)
    collected = [read_record(message.payload, DEVICE) for message in outbox.take(0, 4)]
    assert [(one.end_s - one.start_s, one.counts.clock_synced) for one in collected] == [(120, True), (120, False)]


def test_records_that_did_not_count_cyclists_are_merged_only_with_each_other(outbox):
    old = {seq: Record(EPOCH, seq, seq, replace(minute(seq).interval, cyclists=None)) for seq in range(1, 7)}
    outbox.add(old, (), {})
    add_minutes(outbox, 5)
    with outbox._database as database:
        make_room(database, 0)
    before, after = drain(outbox)
    assert (seqs([before]), "cyclists" in before["lines"]["middle"]) == ([1, 2, 3, 4, 5, 6], False)
    assert after["lines"]["middle"]["cyclists"] == {"in": 5, "out": 10, "total_in": 11, "total_out": 22}


def test_what_was_sent_under_another_id_is_sent_again_under_the_new_one_with_its_site(tmp_path):
    with closing(open_outbox(tmp_path, device="pole-70")) as outbox:
        add_minutes(outbox, 250)
        before = drain(outbox, device="pole-70")
    with closing(open_outbox(tmp_path)) as outbox:
        resends = Resends(outbox, EPOCH)
        resends.ask(b'{"seq": 1, "seq_last": 250}')
        again = [json.loads(message.payload) for message in iter(resends.pop, None)]
    assert again == [record | {"device": DEVICE} for record in before]


@pytest.mark.parametrize(("accepted", "site"), [(False, DEVICE), (True, "high-street-north")])
def test_a_site_that_was_only_an_id_follows_its_correction_unless_the_broker_took_that_id(tmp_path, accepted, site):
    with closing(open_outbox(tmp_path, device="high-street-north")) as outbox:
        add_minutes(outbox, 1)
        if accepted:
            outbox.note_acceptance()
        outbox.note_refusal()
    with closing(open_outbox(tmp_path)) as outbox:
        assert [record["site"] for record in drain(outbox)] == [site]


def test_ninety_days_of_the_most_lines_fit_the_default_quota(tmp_path):
    with closing(open_outbox(tmp_path, 100)) as outbox:
        add_minutes(outbox, 1440, lines=tuple(f"entrance-{number}" for number in range(MOST_LINES)))
        waiting_mb = outbox.used_mb()
        drain(outbox)
        assert 90 * max(waiting_mb, outbox.used_mb()) < CountsSettings().outbox_mb


def test_acknowledged_records_last_ninety_days_from_their_sending_and_tracks_one(outbox):
    add_minutes(outbox, 2, tracks=[b"{}"])
    outbox.running_s = 100 * DAY_S
    outbox.acknowledge(outbox.take(0, 2)[0].number)
    assert outbox.take_tracks(0) == []
    for days, expected in ((189, [1, 2]), (191, [2])):
        outbox.running_s = days * DAY_S
        add_minutes(outbox, 1)
        assert kept(outbox) == expected


def test_on_a_full_disk_the_outbox_lives_within_the_space_it_has(tmp_path):
    with small_disk(tmp_path / "disk") as disk, closing(open_outbox(disk, 256)) as outbox:
        add_minutes(outbox, 100)
        failures, stored = 0, 100
        while stored < 10_000:
            fill(disk)
            first = stored + 1
            try:
                outbox.add({seq: minute(seq) for seq in range(first, first + 50)}, (), {})
                stored += 50
            except Unwritable:
                failures += 1
                assert failures < 5
        assert outbox.given_up == "short intervals"
        free(disk)
        records = drain(outbox)
        assert (disk / "reserve").stat().st_size == 2 * MB
    assert seqs(records) == list(range(1, 10_001))
    assert summed(records) == (20_000, 10_000)


@pytest.mark.parametrize("sent", [False, True])
def test_a_record_with_a_flipped_bit_is_never_sent(tmp_path, sent):
    with closing(open_outbox(tmp_path)) as outbox:
        add_minutes(outbox, 3)
        if sent:
            drain(outbox, acknowledge=False)
    with closing(sqlite3.connect(tmp_path / "outbox.sqlite")) as database, database:
        (body,) = database.execute("SELECT body FROM records WHERE seq = 2").fetchone()
        database.execute("UPDATE records SET body = ? WHERE seq = 2", [body[:-4] + bytes([body[-4] ^ 1]) + body[-3:]])
    with closing(open_outbox(tmp_path)) as outbox:
        assert seqs(drain(outbox)) == [1, 3]
        assert outbox.unsent() == 0


def test_a_damaged_outbox_is_kept_no_longer_than_the_tracks_in_it(tmp_path):
    (tmp_path / "outbox.sqlite").write_bytes(b"not a database" * 100)
    for hours, kept_aside in ((100, True), (123, True), (124, False)):
        with closing(open_outbox(tmp_path)) as outbox:
            outbox.running_s = hours * 3600
        assert (tmp_path / "outbox.damaged").exists() == kept_aside


def test_an_outbox_from_a_newer_version_is_left_alone(tmp_path):
    with closing(sqlite3.connect(tmp_path / "outbox.sqlite")) as database:
        database.execute("PRAGMA user_version = 2")
    with pytest.raises(FootfallError, match="newer Footfall"):
        open_outbox(tmp_path)


@pytest.mark.parametrize("observed_s", [600.0, 0.0])
def test_a_record_that_counted_with_little_or_no_observed_time_does_not_look_blind(observed_s):
    """The collector leaves out the counts of a record whose `observed` is 0."""
    first = minute(1)
    interval = replace(first.interval, end=first.interval.start.at(30.0 * DAY_S), observed_s=observed_s)
    assert replace(first, interval=interval).message(DEVICE, {}).observed == 0.001
    assert replace(first, interval=replace(interval, cyclists=None)).message(DEVICE, {}).observed == 0  # as of 0.1.0

import json
import os
import random
import stat
from concurrent.futures import ThreadPoolExecutor
from typing import get_args

import msgspec
import pytest

from footfall.base.errors import FootfallError
from footfall.base.moment import Moment
from footfall.counting.activity import Activity, ZoneUse
from footfall.counting.doubt import Cause
from footfall.counting.in_force import InForceSummary
from footfall.counting.intervals import MOST_TOTALS, Cyclists, Interval
from footfall.link.messages import EpochEnd
from footfall.site.device import LONGEST_SITE_NAME
from footfall.site.geometry import MOST_LINES, MOST_ZONES
from footfall.storage.records import Record
from footfall_tools.store import summing
from footfall_tools.store.batch import expire
from footfall_tools.store.database import Database
from footfall_tools.store.rebuilding import SUMS
from footfall_tools.store.validation import LARGEST_COUNT
from support.databases import NOON_S, class_counts, query, record, status, store, track
from support.records import longest_name
from support.stored import STORED

DAY_S = 86_400
FLOWS = "SELECT start_s - :noon_s, direction, people, coverage, spread FROM flows_15min ORDER BY 1, 2"


def test_the_view_has_quarter_hours_with_coverage_and_no_row_for_downtime(database):
    messages = [record(seq) for seq in range(1, 19)]
    messages.append(record(19, length_s=2520, people=(0, 0), observed=0.0))
    messages.append(record(20, at_s=NOON_S + 3600, length_s=900, people=(0, 0), observed=0.5, observed_only=True))
    assert store(database, messages) == 20
    assert store(database, messages) == 0
    assert query(database, FLOWS, noon_s=NOON_S) == [
        (0, "in", 45, 1.0, 0),
        (0, "out", 15, 1.0, 0),
        (900, "in", 9, 0.2, 0),
        (900, "out", 3, 0.2, 0),
        (3600, "in", 0, 0.5, 0),
        (3600, "out", 0, 0.5, 0),
    ]
    assert query(database, "SELECT count(*) FROM flows_15min WHERE time = '2027-03-01T12:15:00Z'") == [(2,)]


def test_a_long_record_is_spread_in_whole_people(database):
    store(database, [record(at_s=NOON_S + 450, length_s=1800, people=(7, 0), seq_last=30)])
    assert query(database, FLOWS, noon_s=NOON_S)[::2] == [
        (0, "in", 2, 0.5, 1),
        (900, "in", 3, 1, 1),
        (1800, "in", 2, 0.5, 1),
    ]


def test_writers_that_race_with_repeats_in_any_order_count_everyone_once(address, database):
    rng = random.Random(1)
    people = [(rng.randrange(30), rng.randrange(30)) for _ in range(900)]
    messages = [
        record(n + 1, at_s=NOON_S + rng.uniform(0, 9000), length_s=rng.choice([0, 1, 60, 4000]), people=people[n],
               device=f"pole-{n % 7}")
        for n in range(900)
    ]  # fmt: skip

    def write(seed):
        shuffled = random.Random(seed).sample(messages, len(messages))
        with Database(address, create=True) as own:
            return sum(store(own, shuffled[first : first + 300]) for first in range(0, 900, 300))

    with ThreadPoolExecutor() as threads:
        assert sum(threads.map(write, range(3))) == 900
    totals = query(database, "SELECT sum(people) FROM flows_15min GROUP BY direction ORDER BY direction")
    assert totals == [(sum(column),) for column in zip(*people, strict=True)]


def test_bad_messages_are_set_aside_and_the_rest_of_the_batch_is_stored(database):
    topic, good = record()
    bad = [
        (("footfall/pole-8/counts", good), "another device"),
        (("footfall/a b/counts", good), "device's id"),
        ((topic, b"\xff\x00"), "malformed"),
        ((topic, good[:-9]), "truncated"),
        ((topic, b'{"x":' + b"[" * 100_000), "nested"),
        ((topic, good + b" " * 400_000), "larger"),
        ((topic, good[:-1] + b',"x":"\xff"}'), "utf-8"),
        (record(schema=2), "schema"),
        (record(site="a\0b"), "printable"),
        (record(line="x" * 3000), "longer"),
        (record(people=(2**63, 0)), "range"),
        (record(cyclists=(0, 2**31)), "range"),
        (record(cyclists=(-1, 0)), "cyclists"),
        (record(doubted_s={"dark": -1}), "doubted_s"),
        (record(doubted_s={"dark": 1e300}), "doubted_s"),
        (record(doubted_s={"a\0": 1}), "printable"),
        (record(doubted_s={"x" * 3000: 1}), "longer"),
        (record(doubted_s={str(number): 1 for number in range(33)}), "causes"),
        (record(length_s=400 * DAY_S, observed=0, people=(0, 0), cyclists=(1, 0)), "days"),
        (record(start="2027-03-01T12:00:00"), "zone"),
        (record(start="9999-12-31T23:59:59Z"), "order"),
        (record(5, seq_last=4), "agree"),
        (record(length_s=400 * DAY_S), "days"),
        (record(length_s=100 * DAY_S, lines=dict.fromkeys(map(str, range(32)), class_counts(1, 1))), "days"),
        (record(seq_last=2**31), "range"),
        (record(readings=[5, 5]), "readings"),
        (record(readings=[5, 2**63]), "readings"),
        (record(previous=[{"epoch": "a\0", "seq": 1}]), "printable"),
        (record(previous=[{"epoch": "e0", "seq": 2**40}]), "range"),
        (record(previous=[{"epoch": "e0", "seq": 1, "cut_at": 2**63}]), "range"),
        (track(2**70), "range"),
        (status(site="\0"), "printable"),
    ]
    assert store(database, [*(message for message, _ in bad), record(2), track(), status()]) == 1
    reasons = [reason for (reason,) in query(database, "SELECT reason FROM set_aside")]
    assert [(word, reason) for (_, word), reason in zip(bad, reasons, strict=True) if word not in reason] == []
    assert query(database, "SELECT seq FROM records") == [(2,)]
    assert query(database, "SELECT id, path FROM tracks") == [(1, "[[0.0,0.1,0.5],[8.0,0.9,0.5]]")]


def test_no_mutation_of_a_message_makes_the_database_refuse_a_batch(database):
    rng, messages, newer = random.Random(2), [], {"cyclists": (1, 2), "doubted_s": {"dark": 1.5}}
    for number in range(1, 3001):
        topic, payload = rng.choice([record(number), record(number, **newer), track(number), status()])
        at = rng.randrange(len(payload))
        insert = rng.choice([b"\\u0000", b"\\ud800", b"9" * 25, b"-", b"e999", b"'", rng.randbytes(1)])
        messages.append((topic, payload[:at] + insert + payload[at + rng.randrange(2) :]))
    assert store(database, messages) > 10
    assert query(database, "SELECT count(*) FROM set_aside")[0][0] > 2000


@pytest.mark.parametrize(("depth", "stored"), [(31, 1), (32, 0), (975, 0)])
def test_a_message_that_a_report_might_fail_to_read_is_set_aside(database, depth, stored):
    payload = (STORED / "messages/geometry.json").read_bytes().rstrip()[:-1]
    payload += b',"text":"[[\\"[{","more":' + b"[" * depth + b"]" * depth + b"}"
    store(database, [("footfall/pole-1/geometry", payload)])
    assert query(database, "SELECT count(*) FROM latest") == [(stored,)]
    assert query(database, "SELECT reason FROM set_aside") == [("it is nested too deeply",)] * (1 - stored)


def test_the_largest_record_that_a_device_can_make_is_stored(database):
    rng, most = random.Random(1), LARGEST_COUNT - 1
    names, zones = ([longest_name(rng) for _ in range(count)] for count in (MOST_TOTALS, MOST_ZONES))
    counts = dict.fromkeys(names, (most, most))
    flows = {origin: dict.fromkeys(names[:MOST_LINES], most) for origin in names[:MOST_LINES]}
    doubts = dict.fromkeys(get_args(Cause), 1234)
    activity = Activity(dict.fromkeys(zones, ZoneUse(most, most, most, (7, 11, 13))), flows, most, most, doubts)
    in_force = InForceSummary("\U00020000" * LONGEST_SITE_NAME, names[0], most)
    times = Moment(NOON_S + 0.123), Moment(NOON_S + 60.123, monotonic_s=60)
    interval = Interval(*times, in_force, 60, counts, counts, activity, Cyclists(counts, counts))
    previous = (EpochEnd("f" * 16, most, 2**52),) * EpochEnd.MOST
    message = Record("f" * 16, most - 1, most, interval, (2**51, 2**52), True, previous).message("d" * 64, {})
    payload = msgspec.json.encode(message)
    assert len(payload) > 320_000
    assert store(database, [(f"footfall/{message.device}/counts", payload)]) == 1
    assert query(database, "SELECT count(*) FROM trip_quarters") == [(MOST_LINES**2,)]


def test_the_record_that_a_released_device_makes_of_forty_days_on_a_full_disk_is_stored(database):
    assert store(database, [record(length_s=40 * DAY_S, people=(115_200, 0))]) == 1
    assert query(database, "SELECT sum(people) FROM flows_15min") == [(115_200,)]


def test_a_record_that_is_summed_in_slices_has_the_same_sums(tmp_path, monkeypatch):
    zone = {"entered": 5, "left": 4, "watched_s": 9, "mean_occupancy": 1, "max_occupancy": 2, "mean_dwell_s": 3}
    more = {"lines": dict.fromkeys("ab", class_counts(7, 2)), "zones": dict.fromkeys("yz", zone)}
    more |= {"flows": {"a": {"b": 3}}, "speed": {"mean_m_s": 1, "walking_s": 8, "basis": "lens"}}
    tables, found = [table.name for table in SUMS], []
    for rows in (summing.ROWS_AT_ONCE, 1):
        monkeypatch.setattr(summing, "ROWS_AT_ONCE", rows)
        with Database(str(tmp_path / str(rows)), create=True) as database:
            store(database, [record(length_s=4000, doubted_s={"dark": 30}, **more)])
            found.append([sorted(query(database, f"SELECT * FROM {table}")) for table in tables])
    assert found[0] == found[1]
    assert all(found[0])


@pytest.mark.parametrize(("before", "after"), [(None, 0o600), (0o644, 0o600), (0o640, 0o640)])
def test_other_users_cannot_read_a_database_file_unless_its_group_was_let_in(tmp_path, before, after):
    path, mask = tmp_path / "db", os.umask(0o022)
    if before:
        path.touch(before)
    with Database(str(path), create=True):
        os.umask(mask)
        modes = {file.name: stat.S_IMODE(file.stat().st_mode) for file in tmp_path.iterdir()}
    assert modes == dict.fromkeys(("db", "db-wal", "db-shm"), after)


def test_names_stay_text_and_unknown_fields_are_kept(database):
    name = "'); DROP TABLE records; -- $1 ? %s 市場"
    store(database, [record(site=name, line=name, weather="fine")])
    assert query(database, "SELECT DISTINCT site, line FROM flows_15min") == [(name, name)]
    assert json.loads(query(database, "SELECT message FROM records")[0][0])["weather"] == "fine"


def test_only_the_latest_status_is_kept(database):
    store(database, [status(model="old")])
    store(database, [status(model="newer"), status(model="newest"), ("footfall/pole-8/status", b"")])
    assert [json.loads(text)["model"] for (text,) in query(database, "SELECT message FROM latest")] == ["newest"]


def test_tracks_expire_and_counts_do_not(database):
    store(database, [track(1), record(), ("footfall/x/counts", b"?")], NOON_S)
    store(database, [track(1), track(2)], NOON_S + 35 * DAY_S)
    store(database, [track(-1)], NOON_S + 30 * DAY_S)
    expire(database, NOON_S + 40 * DAY_S, keep_tracks_days=7)
    assert query(database, "SELECT id FROM tracks") == [(2,)]
    assert query(database, "SELECT (SELECT count(*) FROM records), (SELECT count(*) FROM set_aside)") == [(1, 0)]


@pytest.mark.parametrize(
    "url",
    ["mysql://u:secret@127.0.0.1/x", "postgresql://u:%zzsecret@127.0.0.1/x", "postgresql://u:a@secret@127.0.0.1/x"],
)
def test_a_wrong_url_is_not_repeated(url):
    with pytest.raises(FootfallError, match="postgresql://") as error:
        Database(url)
    assert "secret" not in str(error.value)

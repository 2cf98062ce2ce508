import json
import random
from concurrent.futures import ThreadPoolExecutor

import pytest

from footfall.base.errors import FootfallError
from footfall_tools.store.batch import expire
from footfall_tools.store.database import Database
from support.databases import NOON_S, query, record, status, store, track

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
        ((topic, good + b" " * 300_000), "larger"),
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

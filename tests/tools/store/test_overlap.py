"""Records that share an id: repeats, other accounts of the same time, and records that differ."""

import json
import random
import re
from itertools import accumulate, pairwise

import pytest

from footfall_tools.store import admission
from support.databases import NOON_S, query, record, store

SUMS = "SELECT sum(people), sum(cyclists) FROM flows_15min WHERE direction = 'in'"


def told(first, last, *, seq=1, people=lambda reading: reading, cyclists=lambda reading: reading // 3, **changes):
    """A record from one reading to another. Readings are a second apart, and `people(reading)` is the total there."""

    def counts(total):
        return {"in": total(last) - total(first), "out": 0, "total_in": total(last), "total_out": 0}

    line = counts(people) | {"cyclists": counts(cyclists)}
    options = {"at_s": NOON_S + first, "length_s": last - first, "epoch": "e1", "readings": [first, last]}
    message = record(seq, lines={"middle": line}, **options | changes)
    return message[0], message[1].replace(b',"readings":null', b"")


def conflicts(database):
    return query(database, "SELECT device, seq, part FROM conflicts")


@pytest.mark.parametrize("corrected", [False, True], ids=["one site", "corrected sites"])
@pytest.mark.parametrize("seed", range(4))
def test_any_mixture_of_whole_merged_and_cut_records_counts_everyone_once(database, seed, corrected):
    rng, messages = random.Random(seed), []
    people, cyclists = (list(accumulate(rng.choice([0, 0, 1, 5]) for _ in range(401))) for _ in range(2))
    for device in ("pole-7", "clone-1", "clone-2", "clone-3"):
        end = 400 if device == "pole-7" else rng.randrange(1, 400)
        ends = [0, *sorted(rng.sample(range(10, end, 10), (end - 1) // 10 * 2 // 3)), end]
        for first, last in pairwise(ends):
            more = {"seq_last": (last + 9) // 10, "cut_short": last % 10 > 0, "device": device}
            more |= {"site": device, "site_corrected": True} if corrected else {}
            totals = {"people": people.__getitem__, "cyclists": cyclists.__getitem__}
            messages.append(told(first, last, seq=first // 10 + 1, **totals, **more))
    messages = rng.sample(messages * 2, 2 * len(messages))
    for first in range(0, len(messages), 30):
        store(database, messages[first : first + 30])
    assert query(database, SUMS) == [(people[400] - people[0], cyclists[400] - cyclists[0])]
    assert query(database, "SELECT sum(observed_s) FROM quarters") == [(400,)]
    assert conflicts(database) == query(database, "SELECT * FROM set_aside") == []


@pytest.mark.parametrize("readings", [True, False], ids=["today", "0.1.0"])
def test_the_rest_of_a_record_that_was_cut_short_has_the_rest_of_its_zones_and_flows(database, readings):
    def account(last, people):
        zone = {"entered": people, "left": 0, "watched_s": last, "mean_occupancy": 1, "max_occupancy": 1}
        more = {"zones": {"stop": zone | {"mean_dwell_s": None}}, "flows": {"middle": {"door": people}}}
        return told(0, last, **more, doubted_s={"dark": people}, **{} if readings else {"readings": None})

    assert [store(database, [account(*end)]) for end in ((20, 2), (60, 7), (60, 7), (30, 3))] == [1, 1, 0, 0]
    assert query(database, SUMS) == [(60, 20)]
    assert query(database, "SELECT entered, watched_s FROM zone_quarters") == [(7, 60)]
    assert query(database, "SELECT people, doubted_s FROM trip_quarters, doubt_quarters") == [(7, 7)]
    assert conflicts(database) == []


@pytest.mark.parametrize("readings", [{}, {"readings": None}], ids=["today", "0.1.0"])
@pytest.mark.parametrize(
    "changes",
    [{"device": "clone"}, {"site": "clone", "site_corrected": True}, {"at_s": NOON_S - 86_400, "clock_synced": False}],
    ids=str,
)
def test_a_record_with_another_device_site_or_correction_of_its_time_is_a_repeat(database, readings, changes):
    assert store(database, [told(0, 60, **readings), told(0, 60, **readings, **changes)]) == 1


@pytest.mark.parametrize(
    ("both", "second"),
    [
        ({}, {"people": lambda reading: 2 * reading}),
        ({}, {"cyclists": lambda reading: reading}),
        ({}, {"model": "another"}),
        ({"readings": None}, {"at_s": NOON_S + 3600}),
        ({"readings": None}, {"people": lambda reading: 2 * reading}),
        ({"readings": None}, {"at_s": NOON_S + 20, "length_s": 40}),
    ],
    ids=["people", "cyclists", "model", "0.1.0 restored", "0.1.0 cloned", "0.1.0 clone started later"],
)
def test_records_that_differ_are_both_counted_and_listed(database, both, second):
    messages = [told(0, 60, **both), told(0, 60, **both | second)]
    assert [store(database, batch) for batch in (messages[:1], messages, messages)] == [1, 1, 0]
    lines = [json.loads(payload)["lines"]["middle"] for _, payload in messages]
    assert query(database, SUMS) == [(sum(one["in"] for one in lines), sum(one["cyclists"]["in"] for one in lines))]
    assert conflicts(database) == [("pole-7", 1, 1)]


@pytest.mark.parametrize("site", ["market", "pole-7"])
@pytest.mark.parametrize("corrected", [False, True])
def test_a_device_that_claims_anothers_epoch_takes_none_of_its_counts(database, corrected, site):
    store(database, [told(0, 60, site=site)])
    for first, more in ((60, {"seq": 2}), (120, {"seq": 3, "cut_short": True}), (0, {"seq_last": 100})):
        store(database, [told(first, 6000, device="pole-8", site="mall", site_corrected=corrected, **more)])
    store(database, [told(60 * seq - 60, 60 * seq, seq=seq, site=site) for seq in (2, 3, 4)])
    assert query(database, f"{SUMS} AND site = '{site}'") == [(240, 80)]


def test_copies_that_were_given_different_sites_count_their_last_interval_once(database):
    for number, last in enumerate((20, 60, 30, 60, 20)):
        store(database, [told(0, last, cut_short=last < 60, device=f"pole-{number}", site=f"pole-{number}")])
    assert query(database, SUMS) == [(60, 20)]


def test_no_mutation_of_a_record_that_overlaps_others_stops_the_collector(database):
    rng, more = random.Random(1), {"flows": {"a": {"b": 3}}, "doubted_s": {"dark": 2}, "later": 1}
    for number in range(150):
        messages, both = [], more | {"epoch": f"e{number}"} | rng.choice([{}, {"readings": None}])
        for topic, payload in (
            told(0, 20, cut_short=True, **both),
            told(0, 60, **both),
            told(0, 120, seq_last=2, **both),
        ):
            at = rng.choice([match.end() for match in re.finditer(rb"\d", payload)])
            messages += [
                (topic, payload),
                (topic, payload[:at] + rng.choice([b"e999", b"9" * 25, b"7"]) + payload[at:]),
            ]
        assert store(database, rng.sample(messages, len(messages))) > 0
    assert conflicts(database)
    assert query(database, "SELECT 1 FROM set_aside WHERE reason LIKE 'it cannot be compared%'")


def test_a_record_that_overlaps_too_many_to_compare_is_set_aside(database, monkeypatch):
    monkeypatch.setattr(admission, "MOST_COMPARED", 20)
    store(database, [told(seq - 1, seq, seq=seq) for seq in range(1, 41)])
    assert [store(database, [told(0, last, seq_last=last)]) for last in (20, 40)] == [0, 0]
    assert [reason[-20:] for (reason,) in query(database, "SELECT reason FROM set_aside")] == ["it overlaps too many"]

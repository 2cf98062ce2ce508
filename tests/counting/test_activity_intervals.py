"""Zones, flows and speed on their way from the interval counter to a record."""

import functools
import itertools
import json
import random

import msgspec
from msgspec.structs import replace

from footfall.base.moment import Moment
from footfall.counting.activity import Activity, ZoneUse
from footfall.counting.doubt import EXPLANATIONS
from footfall.counting.in_force import InForceSummary
from footfall.counting.intervals import Interval, IntervalCounter, Reading, interval_between
from footfall.counting.zones import MOST_VISITORS
from footfall.site.geometry import LONGEST_NAME, MOST_LINES, MOST_ZONES
from footfall.storage.journal import MOST_BOOTS, Head
from footfall.storage.records import Record
from footfall.storage.two_slot_file import TwoSlotFile

IN_FORCE = InForceSummary("site", "model", 1, ("a", "b"), ("stop",), "lens")
NOW = Moment(1020.0, True, "boot", 0.0)


def sent(first, second):
    return json.loads(msgspec.json.encode(Record("e", 1, 1, interval_between(first, second)).message("pole", {})))


def test_a_record_has_the_interval_s_own_peak_and_means():
    counter = IntervalCounter(Reading(), IN_FORCE, NOW, 60)
    counter.add(Activity({"stop": ZoneUse(9, 9, 900, (0, 0, 0, 0, 600))}, {"b": {"a": 2}}, 9000, 1000))
    (first,) = counter.advance(60, observed=True)
    counter.add(Activity({"stop": ZoneUse(3, 2, 820, (100, 200, 300))}, {"a": {"b": 4}}, 13_100, 10_000))
    second, third = counter.advance(180, observed=True)
    record, quiet = sent(first, second), sent(second, third)
    assert list(record["zones"]["stop"].values()) == [3, 2, 60, 1.333, 2, 41]
    assert (record["flows"], record["speed"]) == ({"a": {"b": 4}}, {"mean_m_s": 1.31, "walking_s": 10, "basis": "lens"})
    assert list(quiet["zones"]["stop"].values()) == [0, 0, 0, None, None, None]
    assert not {"flows", "speed", "doubted_s"} & set(quiet)


def test_merged_intervals_are_the_same_as_one_long_one_and_a_restart_repeats_nothing():
    rng, counter = random.Random(4), IntervalCounter(Reading(), IN_FORCE, NOW, 60)
    readings, whole = [counter.read()], Activity()
    for second in range(1, 601):
        use = ZoneUse(*rng.choices(range(3), k=3), (0,) * rng.randrange(second // 100 + 1) + (10,))
        activity = Activity({"stop": use}, rng.choice([{}, {"a": {"b": 1}}, {"b": {"a": 1}}]), 1300, 1000)
        counter.add(activity)
        whole = whole.plus(activity)
        readings += counter.advance(second, observed=True)
    merged = functools.reduce(Interval.joined, itertools.starmap(interval_between, itertools.pairwise(readings)))
    assert merged.activity == interval_between(readings[0], readings[-1]).activity == whole
    restarted = IntervalCounter(
        readings[-1], replace(IN_FORCE, zones=("new", "stop")), Moment(9000.0, True, "next", 0.0), 60
    )
    assert interval_between(readings[-1], restarted.read()).activity == Activity({"new": ZoneUse(), "stop": ZoneUse()})


def test_the_largest_possible_head_fits_its_slot(tmp_path):
    names = [chr(0x1F600 + number) * LONGEST_NAME for number in range(2 * MOST_LINES)]
    lines, zones, many = tuple(names[:MOST_LINES]), tuple(names[:MOST_ZONES]), 2**31
    totals = dict.fromkeys(names, (many, many))
    before = Reading(totals=totals, cyclists=tuple(totals.values()))
    counter = IntervalCounter(before, InForceSummary(names[0], names[0], many, lines, zones), NOW, 60)
    uses = dict.fromkeys(zones, ZoneUse(many, many, many, (many,) * (MOST_VISITORS + 1)))
    doubts = dict.fromkeys(EXPLANATIONS, many**2)
    counter.add(Activity(uses, dict.fromkeys(lines, dict.fromkeys(lines, many)), many**2, many**2, doubts))
    syncs = {f"{boot:032}": NOW for boot in range(MOST_BOOTS)}
    head = msgspec.msgpack.encode(Head("board", "epoch", closed=counter.read(), latest=counter.read(), syncs=syncs))
    TwoSlotFile(tmp_path / "head").write(head)
    assert TwoSlotFile(tmp_path / "head").found == head

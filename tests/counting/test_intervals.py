import functools
import itertools

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from msgspec.structs import replace

from footfall.base.moment import Moment
from footfall.counting.in_force import InForceSummary
from footfall.counting.intervals import Interval, IntervalCounter, Reading, interval_between

IN_FORCE = InForceSummary("site", "model", 1, ("a", "b"))


def started(wall_s=1000.0, previous=None, in_force=IN_FORCE):
    counter = IntervalCounter(previous or Reading(), in_force, Moment(wall_s, True, "boot", 5.0), 60)
    return counter, [counter.read()]


def intervals(readings):
    return list(filter(None, itertools.starmap(interval_between, itertools.pairwise(readings))))


def test_intervals_end_on_round_wall_times_and_empty_ones_are_kept():
    counter, readings = started(wall_s=1000.25)
    counter.count("a", "in")
    readings += counter.advance(150.0, observed=True)
    assert [(found.end.wall_s, found.observed_s, found.counts) for found in intervals(readings)] == [
        (1020, 19.75, {"a": (1, 0), "b": (0, 0)}),
        (1080, 60, {"a": (0, 0), "b": (0, 0)}),
        (1140, 60, {"a": (0, 0), "b": (0, 0)}),
    ]


def test_a_stall_of_days_is_one_unobserved_interval():
    counter, readings = started(wall_s=60.0)
    readings += counter.advance(5.0 + 10 * 86_400 + 30, observed=False)
    (found,) = intervals(readings)
    assert (found.end.wall_s, found.observed_s) == (60 + 10 * 86_400, 0)


def test_a_line_that_is_removed_and_put_back_keeps_its_total():
    counter, _ = started()
    counter.count("b", "out")
    counter.count_cyclist("b", "in")
    without, readings = started(previous=counter.read(), in_force=InForceSummary(lines=("a",)))
    readings += without.advance(30.0, observed=True)
    assert intervals(readings)[0].totals == {"a": (0, 0)}
    put_back = started(previous=without.read())[0].read()
    assert (put_back.totals["b"], put_back.cyclist_totals["b"]) == ((0, 1), (1, 0))


def test_cyclists_are_unknown_in_any_interval_of_which_a_part_did_not_count_them():
    counter, readings = started()
    readings += counter.advance(30.0, observed=True)
    old = [replace(reading, cyclists=None) for reading in readings]
    counter = IntervalCounter(old[-1], IN_FORCE, Moment(1050.0, True, "next", 5.0), 60)
    new = counter.read()
    counter.count_cyclist("a", "in")
    before, downtime, after = intervals([*old, new, *counter.advance(50.0, observed=True)])
    assert before.cyclists is downtime.cyclists is downtime.joined(after).cyclists is None
    assert after.cyclists.counts == after.cyclists.totals == {"a": (1, 0), "b": (0, 0)}


EVENTS = st.one_of(
    st.tuples(st.sampled_from(["walk", "ride"]), st.sampled_from("ab"), st.sampled_from(["in", "out"])),
    st.tuples(st.just("wait"), st.floats(-1, 200), st.booleans()),
    st.tuples(st.just("step"), st.floats(0, 2e9), st.booleans()),
)


@settings(derandomize=True, deadline=None)
@given(st.lists(EVENTS, max_size=40), st.randoms())
def test_no_step_of_the_clock_and_no_lost_reading_changes_a_count(events, random):
    counter, readings = started()
    seen_s = 0.0
    for kind, first, second in events:
        if kind == "walk":
            counter.count(first, second)
        elif kind == "ride":
            counter.count_cyclist(first, second)
        elif kind == "wait":
            seen_s += max(first, 0) * second
            readings += counter.advance(counter.time_s + first, observed=second)
        else:
            readings += counter.set_clock(Moment(first, second, "boot", counter.time_s))
    counter.advance(counter.time_s + 1e-6, observed=False)
    last = counter.read()
    for found in intervals(readings):
        assert found.end.wall_s - found.start.wall_s == pytest.approx(
            found.end.monotonic_s - found.start.monotonic_s, abs=1e-3
        )
    kept = [readings[0], *(reading for reading in readings[1:] if random.random() < 0.5), last]
    whole = functools.reduce(Interval.joined, intervals(kept))
    for kind, found in (("walk", whole), ("ride", whole.cyclists)):
        expected = {line: tuple(events.count((kind, line, way)) for way in ("in", "out")) for line in "ab"}
        assert found.counts == found.totals == expected
    assert whole.observed_s == pytest.approx(seen_s, abs=1e-6)

import random

import pytest

from footfall_tools.store.gaps import FIRST_RETRY_S, MOST_READ_FOR_GAP, retry_soon, sweep
from support.databases import query, record, status, store

STREAM = ("pole-7", "e1")


def asked(database, now_s, newest=None):
    if newest:
        store(database, [status(seq=newest)], now_s)
    gaps = sweep(database, now_s)
    assert all((gap.device, gap.epoch) == STREAM for gap in gaps)
    return [(gap.resend.seq, gap.resend.seq_last) for gap in gaps]


def test_gaps_at_the_start_middle_and_end_are_asked_for_once_they_stop_filling(database):
    store(database, [record(3), record(4, seq_last=7), record(10)], 0)
    assert asked(database, 0) == asked(database, 1) == []
    store(database, [record(1), status(seq=12)], 1)
    assert asked(database, 2) == [(8, 9), (11, 12)]
    assert asked(database, 3) == [(2, 2)]
    store(database, [record(2), record(8), record(9), record(11, seq_last=12)])
    assert asked(database, 100, newest=12) == []
    assert query(database, "SELECT * FROM gaps") == []


def test_a_silent_device_is_asked_less_and_less_often_until_it_returns(database):
    asked(database, 0, newest=1)
    times = [now_s for now_s in range(1, 200) if asked(database, now_s)]
    assert times == [1, 1 + FIRST_RETRY_S, 1 + 4 * FIRST_RETRY_S, 1 + 13 * FIRST_RETRY_S]
    retry_soon(database, ["pole-7"], 200)
    assert asked(database, 201) == [(1, 1)]


def test_a_link_that_loses_half_of_everything_ends_with_every_record(database):
    rng = random.Random(3)
    for turn in range(60):
        fresh = range(100 * turn + 1, 100 * turn + 101) if turn < 6 else []
        wanted = [
            seq for first, last in asked(database, 1e5 * turn, max(fresh, default=0)) for seq in range(first, last + 1)
        ]
        store(database, [record(seq) for seq in [*fresh, *wanted] if rng.random() < 0.5], 1e5 * turn)
    assert query(database, "SELECT count(*), max(seq) FROM records") == [(600, 600)]
    assert query(database, "SELECT * FROM gaps") == []


def test_the_end_of_an_earlier_epoch_is_asked_for_and_another_device_may_fill_it(database):
    store(database, [record(1), record(1, epoch="e2", previous=[{"epoch": "e1", "seq": 3}])], 0)
    assert asked(database, 1) + asked(database, 2) == [(2, 3)]
    store(database, [record(seq, device="clone", epoch="e1") for seq in (2, 3)], 2)
    assert asked(database, 100) == asked(database, 200) == []
    assert query(database, "SELECT * FROM gaps") == []


@pytest.mark.parametrize(
    ("claim", "wanted"), [({"cut_at": 15}, []), ({"cut_at": 16}, [(2, 2)]), ({}, [(2, 2)])], ids=str
)
def test_a_record_that_was_cut_short_fills_a_gap_only_as_far_as_it_reaches(database, claim, wanted):
    later = record(1, epoch="e2", previous=[{"epoch": "e1", "seq": 2, **claim}])
    store(database, [record(1, readings=[0, 10]), record(2, readings=[10, 15], cut_short=True), later], 0)
    assert asked(database, 1) + asked(database, 2) == wanted


def test_records_that_come_in_order_leave_nothing_to_sweep_and_a_long_gap_shrinks_to_its_hole(database):
    store(database, [record(1), record(2)], 0)
    assert query(database, "SELECT * FROM gaps") == []
    newest = 2 * MOST_READ_FOR_GAP + 100
    store(database, [record(seq) for seq in range(3, newest + 1) if seq != newest - 1], 0)
    assert [asked(database, now_s) for now_s in (1, 2)] == [[], [(newest - 1, newest - 1)]]
    assert query(database, "SELECT seq, missing FROM gaps") == [(newest - 1, 1)]


def test_records_that_claim_an_endless_range_are_set_aside_and_gaps_are_still_repaired(database):
    endless = [record(seq, device="pole-8", seq_last=2**53) for seq in range(1, 1100)]
    assert store(database, [*endless, record(2)], 0) == 1
    assert query(database, "SELECT count(*) FROM set_aside") == [(1099,)]
    assert asked(database, 1) + asked(database, 2) == [(1, 1)]

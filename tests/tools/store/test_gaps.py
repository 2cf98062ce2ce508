import random

from footfall_tools.store.gaps import FIRST_RETRY_S, retry_soon, sweep
from support.databases import query, record, store

STREAM = ("pole-7", "e1")


def asked(database, now_s, newest=None):
    requests = sweep(database, {STREAM: newest} if newest else {}, now_s)
    assert all((device, resend.epoch) == STREAM for device, resend in requests)
    return [(resend.seq, resend.seq_last) for _, resend in requests]


def test_gaps_at_the_start_middle_and_end_are_asked_for_once_they_stop_filling(database):
    store(database, [record(3), record(4, seq_last=7), record(10)])
    assert asked(database, 0, newest=12) == asked(database, 1) == []
    store(database, [record(1)])
    assert asked(database, 2) == []
    assert asked(database, 3) == [(2, 2), (8, 9), (11, 12)]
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
        store(database, [record(seq) for seq in [*fresh, *wanted] if rng.random() < 0.5])
    assert query(database, "SELECT count(*), max(seq) FROM records") == [(600, 600)]
    assert query(database, "SELECT * FROM gaps") == []

import random
from collections import Counter

import pytest

from support.databases import NOON_S, mixed_records, query, record, store

INWARD = """SELECT start_s - :noon_s, people, cyclists, doubted_s FROM flows_15min
    WHERE direction = 'in' ORDER BY start_s"""
CAUSES = "SELECT cause, sum(doubted_s) FROM doubt_quarters GROUP BY cause"


@pytest.mark.parametrize("together", [True, False])
def test_cyclists_are_unknown_in_a_quarter_unless_all_of_its_records_count_them(database, together):
    messages = [
        record(1),
        *(record(16), record(17, cyclists=(2, 0))),
        *(record(31, cyclists=(2, 0)), record(32)),
        *(record(46, cyclists=(2, 0)), record(47, device="pole-8")),
        *(record(61, cyclists=(2, 0)), record(62, cyclists=(5, 0)), record(63, observed=0, people=(0, 0))),
        record(76, cyclists=(0, 0)),
        record(91, cyclists=(4, 0), observed=0, people=(0, 0)),
    ]
    for batch in [messages] if together else [[message] for message in messages]:
        store(database, batch)
    counts = [row[1:3] for row in query(database, INWARD, noon_s=NOON_S)]
    assert counts == [(3, None), (6, None), (6, None), (6, None), (6, 7), (3, 0)]


def test_a_merged_record_spreads_its_cyclists_and_its_doubt(database):
    merged = record(at_s=NOON_S + 450, length_s=1800, seq_last=30, cyclists=(7, 0), doubted_s={"dark": 400})
    store(database, [merged])
    store(database, [merged])
    assert query(database, INWARD, noon_s=NOON_S) == [(0, 1, 2, 100), (900, 1, 3, 200), (1800, 1, 2, 100)]


def test_doubt_lasts_no_longer_than_its_record_and_any_cause_is_kept(database):
    assert store(database, [record(doubted_s={"dark": 300, "fog'; --": 100, "dense": 0})]) == 1
    assert query(database, INWARD, noon_s=NOON_S) == [(0, 3, None, 60)]
    assert dict(query(database, CAUSES)) == {"dark": 45, "fog'; --": 15}


@pytest.mark.parametrize("seed", range(3))
def test_in_any_order_and_with_repeats_the_view_agrees_with_the_records(database, seed):
    rng = random.Random(seed)
    records = list(mixed_records(rng, 300))
    messages = rng.sample([record(**options) for options in records] * 2, 600)
    for first in range(0, 600, 40):
        store(database, messages[first : first + 40])
    unknown, fewest, most, doubted_s = set(), Counter(), Counter(), Counter()
    for one in records:
        quarters = {(one["at_s"] - NOON_S + second) // 900 * 900 for second in range(one["length_s"])}
        doubted_s.update(one.get("doubted_s"))
        if "cyclists" not in one:
            unknown |= quarters
            continue
        for quarter in quarters:
            fewest[quarter] += one["cyclists"][0] * (len(quarters) == 1)
            most[quarter] += one["cyclists"][0]
    rows = query(database, INWARD, noon_s=NOON_S)
    assert {quarter for quarter, _, cyclists, _ in rows if cyclists is None} == unknown
    assert all(fewest[quarter] <= count <= most[quarter] for quarter, _, count, _ in rows if count is not None)
    assert sum(row[1] for row in rows) == sum(one["people"][0] for one in records)
    assert sum(row[3] for row in rows) == pytest.approx(doubted_s.total())
    assert dict(query(database, CAUSES)) == pytest.approx(doubted_s)

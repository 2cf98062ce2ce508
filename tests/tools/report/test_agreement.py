"""Whatever befalls a site, the page, each CSV and the view agree with each other and with what was seen."""

import random
import re
from collections import Counter
from datetime import datetime

import pytest

from support.databases import NOON_S, drawn_line, geometry, query, record, store
from support.pages import words

WAYS = ("eastbound", "westbound")
VIEW = "SELECT start_s, direction, label, people, cyclists, coverage FROM flows_15min"


def site_life(rng):
    """The geometry messages, the records, and the sums of what was counted in time that can be used."""
    drawn, records, truth = [], [], Counter()
    at_s, device, flipped, x = NOON_S, "pole-0", False, 0.5
    for seq in range(1, 201):
        if not drawn or rng.random() < 0.05:
            flipped, x = rng.choice([True, False]), rng.choice([x, rng.random()])
            device = rng.choice([device, device, f"pole-{seq}"])
            line = drawn_line(labels=WAYS[:: -1 if flipped else 1], ends=((x, 0), (x, 1)), flipped=flipped)
            drawn.append(geometry(len(drawn) + 1, line, device=device))
        length_s, observed = rng.choice([7, 60, 60, 900, 5000]), rng.choice([0, 0.3, 0.97, 1, 1, 1])
        people, cyclists, entered, trips = rng.sample(range(90), 2), rng.sample(range(9), 2), *rng.sample(range(20), 2)
        zone = {"entered": entered, "left": 0, "watched_s": length_s * observed}
        options = {
            "zones": {"stop": zone | {"mean_occupancy": 1, "max_occupancy": 1, "mean_dwell_s": None}},
            "flows": {"middle": {"door": trips}},
            "speed": {"mean_m_s": 1.5, "walking_s": entered, "basis": "lens"},
            "observed_only": rng.random() < 0.5,
        }
        if observed > 0.9 or (observed and options["observed_only"]):
            for way, walked, rode in zip(WAYS[:: -1 if flipped else 1], people, cyclists, strict=True):
                truth.update({("people", way): walked, ("cyclists", way): rode})
            truth.update(observed_s=observed * length_s, entered=entered, trips=trips)
        options |= {"people": people, "cyclists": cyclists, "device": device, "revision": len(drawn)}
        records.append(record(seq, at_s=at_s, length_s=length_s, observed=observed, **options))
        at_s += length_s + rng.choice([0, 0, 0, rng.randrange(4000)])
    return drawn, records, truth


@pytest.mark.parametrize("seed", range(3))
def test_every_total_view_and_export_agree(database, report, seed):
    rng = random.Random(seed)
    drawn, records, truth = site_life(rng)
    messages = rng.sample(records * 2, 2 * len(records))
    for index, place in enumerate(sorted(rng.sample(range(len(messages)), len(drawn)))):
        messages.insert(place + index, drawn[index])
    for first in range(0, len(messages), 60):
        store(database, messages[first : first + 60])
    view, peaks = query(database, VIEW), []
    for way in WAYS:
        assert len({direction for _, direction, label, *_ in view if label == way}) == 1
        people, cyclists, coverage = map(sum, zip(*(row[3:] for row in view if row[2] == way), strict=True))
        assert (people, cyclists) == (truth["people", way], truth["cyclists", way])
        assert 900 * coverage == pytest.approx(truth["observed_s"])
    for step in ("15min", "hour", "day"):
        rows, page = report("--every", step, zone="Asia/Kathmandu")
        for row in rows:
            start_s, end_s = (datetime.fromisoformat(row[end]).timestamp() for end in ("start", "end"))
            for direction in ("in", "out"):
                inside = [one[2:] for one in view if start_s <= one[0] < end_s and one[1] == direction]
                labels, people, cyclists, coverage = zip(*inside, strict=True) if inside else ([""], (), (), ())
                wanted = [*set(labels), *(str(sum(counts)) if inside else "" for counts in (people, cyclists))]
                assert [row[f"{direction}_label"], row[direction], row[f"cyclists_{direction}"]] == wanted
                assert float(row["coverage"]) == pytest.approx(900 * sum(coverage) / (end_s - start_s), abs=6e-4)
        peaks.append(max(int(row["in"]) + int(row["out"]) for row in rows if row["in"]))
    text = re.sub(r"(?<=\d),(?=\d)", "", words(page))
    for kind, section in zip(("people", "cyclists"), re.split(r" Crossings (?=\d)", text)[1:], strict=True):
        total, *by_way = re.match(r"(\d+) (\d+) (\w+), (\d+) (\w+)", section).groups()
        assert dict(zip(by_way[1::2], map(int, by_way[::2]), strict=True)) == {way: truth[kind, way] for way in WAYS}
        assert int(total) == sum(truth[kind, way] for way in WAYS)
    assert list(map(int, re.findall(r"Busiest (?:15 minutes|hour|day) (\d+)", text)[:3])) == peaks
    for figures in ("stop {entered} 1.00", "from middle {trips} ", "1.50 m/s over {entered} s"):
        assert figures.format_map(truth) in text

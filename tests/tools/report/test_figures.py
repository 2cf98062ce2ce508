"""Each fault that once gave a wrong figure, with its right value."""

import re
import time
from datetime import UTC, datetime

import pytest

from footfall_tools.store.database import Database
from support.databases import (
    MONDAY_S,
    NOON_S,
    check_count,
    checks,
    drawn_line,
    geometry,
    hours,
    query,
    record,
    select,
    store,
    track,
)
from support.pages import words
from support.stored import add_as_released, restore_database

DAY_S = 86_400
EAST_WEST, WEST_EAST = ("eastbound", "westbound"), ("westbound", "eastbound")
MARKET = ("--site", "market")
BY_LABEL = "SELECT label, sum(people) FROM flows_15min WHERE site = 'market' GROUP BY label"
ZONE = {"entered": 8, "left": 4, "watched_s": 3600, "mean_occupancy": 2, "max_occupancy": 3, "mean_dwell_s": 10}
ACTIVITY = {
    "zones": {"stop": ZONE},
    "flows": {"middle": {"door": 4}},
    "speed": {"mean_m_s": 1.25, "walking_s": 100, "basis": "distance"},
}


def week_cells(page):
    return set(re.findall(r'<td style="background[^>]*>(\d+)<', page))


def summed(rows, column):
    return sum(int(row[column] or 0) for row in rows)


@pytest.fixture(params=["collected", "upgraded"])
def keep(request, address):
    """Stores messages with today's collector, or as 0.1.0 did before an upgrade."""

    def run(messages):
        if request.param == "upgraded":
            add_as_released(restore_database(address), messages)
        with Database(address, create=True) as database:
            store(database, messages if request.param == "collected" else [])

    return run


def test_what_a_knocked_camera_counted_is_in_no_figure(keep, address, report):
    knocked = {"people": (500, 500), "cyclists": (50, 50), "observed": 0, "doubted_s": {"dark": 60}}
    knocked |= ACTIVITY | {"speed": {"mean_m_s": 3, "walking_s": 999, "basis": "distance"}}
    steady = {"cyclists": (60, 40), **ACTIVITY}
    keep(hours(0, 24, **steady) + hours(24, 48, **knocked) + hours(8 * 24, 9 * 24, **steady))
    days, page = report(*MARKET, "--every", "day")
    assert week_cells(page) == {"100"}
    assert [days[1][column] for column in ("in", "out", "cyclists_in", "doubted_s")] == [""] * 4
    for figures in ("Crossings 4,800", "Mean day 2,400", "Busiest hour 100 ", "Busiest day 2,400"):
        assert words(page).count(figures) == 2
    for figures in ("stop 384 2.00 3 10.0 s", "from middle 192", "1.25 m/s over 4,800 s"):
        assert figures in words(page)
    assert "doubt" not in words(page)
    totals = "SELECT sum(people), sum(cyclists), count(*) FROM flows_15min WHERE site = 'market'"
    assert select(address, totals) == [(4800, 4800, 2 * 2 * 96)]


@pytest.mark.parametrize(
    ("partly_blind", "row"),
    [
        ({"people": (60, 40)}, ("", "0.000")),
        ({"people": (30, 20)}, ("", "0.000")),
        ({"people": (30, 20), "observed_only": True}, ("30", "0.500")),
    ],
    ids=["released and turned", "released and lost", "today's"],
)
def test_a_partly_blind_record_leaves_the_rate_true(database, report, partly_blind, row):
    store(database, hours(0, 1) + hours(1, 2, observed=0.5, **partly_blind))
    rows, page = report()
    assert (rows[1]["in"], rows[1]["coverage"]) == row
    assert week_cells(page) == {"100"}


def test_a_released_record_with_one_late_frame_is_kept(database):
    store(database, [record(observed=0.97)])
    assert query(database, "SELECT sum(people) FROM flows_15min") == [(4,)]


def test_a_long_record_shares_its_zones_trips_and_walking_between_days(database, report):
    store(database, [record(at_s=NOON_S, length_s=DAY_S, people=(96, 0), **ACTIVITY)])
    page = words(report("--from", "2027-03-02")[1])
    for figures in ("Crossings 48", "stop 4 2.00 3 10.0 s", "from middle 2", "1.25 m/s over 50 s"):
        assert figures in page


def test_trips_between_every_pair_of_lines_keep_their_sum_in_few_rows(database):
    flows = {f"from {origin}": {f"to {end}": 1000 for end in range(32)} for origin in range(32)}
    store(database, [record(length_s=DAY_S, flows=flows)])
    assert query(database, "SELECT sum(people), count(*) FROM trip_quarters") == [(1_024_000, 32 * 96)]


def flipped_after_eight_days():
    return [
        *hours(0, 8 * 24, (100, 10), cyclists=(2, 1)),
        *hours(8 * 24, 10 * 24, (10, 100), cyclists=(1, 2), revision=2),
    ]


def test_a_flipped_line_keeps_each_flow_under_its_own_label(database, report):
    drawn = [geometry(1, drawn_line(labels=EAST_WEST)), geometry(2, drawn_line(labels=WEST_EAST, flipped=True))]
    store(database, [drawn[0], *flipped_after_eight_days(), drawn[1], checks(check_count(NOON_S))])
    rows, page = report()
    for figures in ("2,400 westbound, 24,000 eastbound", "240 westbound, 480 eastbound", "20 / 21 30 / 28"):
        assert figures in words(page)
    assert {(row["in"], row["in_label"], row["out"], row["out_label"]) for row in rows} == {
        ("10", "westbound", "100", "eastbound")
    }
    assert rows[8 * 24]["changes"] == "geometry revision 2 replaces 1; line middle was flipped"
    assert dict(query(database, BY_LABEL)) == {"westbound": 2400, "eastbound": 24_000}


def test_a_revision_that_the_collector_missed_has_no_labels_until_the_device_sends_it(keep, address, report):
    flipped = drawn_line(labels=WEST_EAST, flipped=True)
    keep([*flipped_after_eight_days(), geometry(2, flipped)])
    page = words(report(*MARKET)[1])
    assert "19,200 in, 1,920 out 480 westbound, 4,800 eastbound" in page
    assert "no drawing of revision 1" in page
    earlier = [{"revision": 1, "views_confirmed": 0, "lines": [drawn_line(labels=EAST_WEST)]}]
    with Database(address) as database:
        store(database, [geometry(2, flipped, earlier=earlier)])
    assert dict(select(address, BY_LABEL)) == {"westbound": 2400, "eastbound": 24_000}


def test_a_device_that_lost_its_history_does_not_relabel_its_old_counts(database, report):
    store(database, [geometry(1, drawn_line(labels=EAST_WEST)), *hours(0, 2, (100, 10))], MONDAY_S)
    for now_s in (MONDAY_S + 2 * 3600, MONDAY_S + DAY_S):
        anew = geometry(1, drawn_line(labels=WEST_EAST, flipped=True))
        store(database, [anew, *hours(2, 3, (10, 100), epoch="e2")], now_s)
    assert dict(query(database, BY_LABEL)) == {"westbound": 30, "eastbound": 300}
    assert report()[0][2]["changes"] == "line middle was flipped"


def test_moved_renamed_added_and_removed_lines_are_marked_and_keep_their_labels(database, report):
    across, left, right = ((0, 0.5), (1, 0.5)), ((0.1, 0), (0.1, 1)), ((0.9, 0), (0.9, 1))
    first = [drawn_line(labels=EAST_WEST), drawn_line("door", ("=a", "<b>"), left), drawn_line("gone", ends=across)]
    second = [
        drawn_line(labels=("up", "down"), ends=across),
        drawn_line("gate", ends=left),
        drawn_line("new", ends=right),
    ]
    counts = [*hours(0, 1), *hours(1, 2, line="door"), *hours(2, 3, (5, 1), revision=2)]
    store(database, [geometry(1, *first), geometry(2, *second), *counts])
    (door, middle), page = report("--every", "day")
    assert middle["changes"].split("; ")[1:] == [
        "line middle was moved",
        "line door was renamed gate",
        "line new was added",
        "line gone was removed",
    ]
    assert (door["in_label"], door["out_label"], middle["in_label"]) == ("'=a", "<b>", "")
    assert "60 eastbound, 40 westbound 5 up, 1 down" in words(page)
    assert "60 =a, 40 <b>" in words(page)


def checked_sites(page):
    return [
        name
        for name, text in re.findall(r"<section.*?<h2>(.*?)</h2>(.*?)</section>", page, re.S)
        for _ in re.findall("30 / 28", text)
    ]


def test_checks_stay_where_they_were_made(keep, report):
    made = check_count(NOON_S + 100)
    counts = [record(1, length_s=120), record(2, at_s=NOON_S + 130, site="station")]
    keep([*counts, checks(made), checks(made, site="station"), checks(made, device="pole-8", site="station")])
    assert checked_sites(report(*MARKET, "--site", "station")[1]) == ["market"]


def test_checks_and_labels_do_not_follow_a_device_to_another_site(database, report):
    before, unsent, after = (check_count(NOON_S + at_s) for at_s in (-DAY_S, 100, DAY_S))
    store(database, [record(1), geometry(1, drawn_line(labels=EAST_WEST)), checks(before)])
    made = (before, unsent | {"site": "market"}, check_count(0, site="depot"), after | {"site": "station"})
    moved = [geometry(1, drawn_line(labels=("up", "down")), site="station"), checks(*made, site="station")]
    store(database, [record(61, site="station"), *moved], NOON_S + DAY_S)
    page = report()[1]
    assert checked_sites(page) == ["market", "market", "station"]
    assert re.findall(r"Crossings 4 3 (\w+), 1 (\w+)", words(page)) == [EAST_WEST, ("up", "down")]


@pytest.mark.parametrize(("years", "synced"), [(20, False), (20, True), (-50, False)])
def test_a_wrong_clock_does_not_move_the_default_period(database, report, years, synced):
    today_s = time.time() // DAY_S * DAY_S
    good = [record(day, at_s=today_s - day * DAY_S, clock_synced=day > 1) for day in (1, 2, 3)]
    wrong = record(at_s=today_s + years * 365 * DAY_S, device="pole-8", site="station", clock_synced=synced)
    store(database, [*good, wrong])
    days, page = report("--every", "day")
    assert [(day["site"], day["in"]) for day in days] == [("market", "3")] * 3
    assert ("A wrong clock has dated" in page) == (years > 0)
    alone = report("--every", "day", "--site", "station")[0][-1]
    assert alone["start"][:10] == str(datetime.fromtimestamp(today_s + years * 365 * DAY_S, UTC).date())


def test_a_site_that_is_dark_at_night_has_a_mean_over_the_hours_observed(database, report):
    store(database, [one for day in range(7) for one in hours(24 * day + 6, 24 * day + 22)])
    assert "Mean day, over the 16 h observed 1,600 06:00 to 22:00, from 7 days" in words(report()[1])


def test_a_gap_does_not_lower_the_mean_day(database, report):
    store(database, hours(0, 22) + hours(24, 48))
    assert "Mean day 2,400 from 2 days" in words(report()[1])


def test_a_confirmed_view_is_marked_and_the_heat_maps_show_only_what_it_saw(database, report):
    drawn = [geometry(1, drawn_line()), geometry(2, drawn_line(), views_confirmed=1)]
    counts = [*hours(9, 10), *hours(10, 11, observed=0), *hours(11, 12, revision=2), *hours(12, 13, observed=0)]
    times = [f"2027-03-01T{hour:02}:30:00Z" for hour in range(9, 13)]
    store(database, [*drawn, *counts, *(track(n, start=at, end=at) for n, at in enumerate(times))])
    rows, page = report()
    assert rows[11]["changes"] == "geometry revision 2 replaces 1; the camera's new view was confirmed"
    assert page.count('class="mark"') == 2
    assert "newest 1 tracks" in page


@pytest.mark.parametrize(
    "more",
    [
        {"views_confirmed": 2**63},
        {"earlier": [{"revision": 2**63, "views_confirmed": 0, "lines": []}]},
        {"earlier": [{"revision": 1, "views_confirmed": 0, "lines": [drawn_line()] * 2}]},
    ],
)
def test_a_geometry_that_the_database_could_not_hold_is_set_aside(database, more):
    assert store(database, [geometry(2, **more), record(), checks(check_count(0, time="\0", line="\0"))]) == 1
    assert query(database, "SELECT count(*) FROM set_aside") == [(1,)]

import random
import re
import sys
from datetime import UTC, date, datetime, timedelta
from zoneinfo import ZoneInfo

import numpy as np
import pytest

from footfall.base.errors import FootfallError
from footfall_tools.report.chart import flow_chart
from footfall_tools.report.command import write_report
from footfall_tools.report.period import Period
from footfall_tools.report.reading import read_site
from footfall_tools.report.selection import Selection
from footfall_tools.store.database import Database
from support.databases import NOON_S, check_count, checks, mixed_records, query, record, store
from support.pages import words

MONDAY = date(2027, 3, 1)
# The text of whatever is wider than its box, or lies over something that it should not.
FAULTS = """() => {
  const shown = (selector) => [...document.querySelectorAll(selector)].filter((one) => one.checkVisibility());
  const boxes = shown(".number, .tick, h4").map((one) => {
    const range = new Range();
    range.selectNodeContents(one);
    return [one, range.getBoundingClientRect()];
  });
  const meet = (a, b) => a.left < b.right && b.left < a.right && a.top < b.bottom && b.top < a.bottom;
  const covered = boxes.filter(([one, box]) => boxes.some(([other, its]) => one !== other && meet(box, its)));
  const clipped = shown(".wide, .week td").filter((one) => one.scrollWidth > one.clientWidth);
  return [...covered.map(([one]) => one), ...clipped].map((one) => one.textContent);
}"""


def only_line(database, period):
    with database.transaction() as connection:
        (line,) = read_site(connection, "market", period).lines
    return line


def steady(first, days):
    """One person in and two out every quarter of an hour, from midnight UTC."""
    start_s = datetime.fromisoformat(first).replace(tzinfo=UTC).timestamp()
    return [record(n + 1, at_s=start_s + 900 * n, length_s=900, people=(1, 2)) for n in range(96 * days)]


def test_the_days_on_which_the_clocks_change_have_23_and_25_hours(database, report):
    store(database, steady("2027-03-27", 220))
    days, _ = report("--every", "day", "--from", "2027-03-28", "--to", "2027-10-31", zone="Europe/London")
    assert [(day["in"], day["coverage"]) for day in (days[0], days[1], days[-1])] == [
        ("92", "1.000"),
        ("96", "1.000"),
        ("100", "1.000"),
    ]
    hours, _ = report("--from", "2027-10-31", "--to", "2027-10-31", zone="Europe/London")
    assert [hour["start"][11:] for hour in hours[1:4]] == ["01:00:00+01:00", "01:00:00+00:00", "02:00:00+00:00"]
    assert [hour["out"] for hour in hours] == ["8"] * 25


@pytest.mark.parametrize("zone", ["Asia/Kathmandu", "Australia/Lord_Howe", "America/Santiago", "America/Havana"])
def test_every_crossing_falls_in_its_own_local_hour_and_day(tmp_path, zone):
    rng, zone = random.Random(zone), ZoneInfo(zone)
    period = Period(date(2027, 1, 1), date(2027, 12, 31), zone)
    changes = [
        a.timestamp()
        for a, b in zip(*(period.bins["hour"].starts[n:] for n in (0, 1)), strict=False)
        if a.utcoffset() != b.utcoffset()
    ]
    times = [rng.choice([*changes, NOON_S]) + 60 * rng.randrange(-300, 300) for _ in range(500)]
    with Database(str(tmp_path / "db"), create=True) as database:
        store(database, [record(n + 1, at_s=at_s, people=(1, 0)) for n, at_s in enumerate(times)])
        line = only_line(database, period)
    for step, form in (("hour", "%F %H %z"), ("day", "%F")):
        bins = period.bins[step]
        found = [
            start.strftime(form)
            for start, n in zip(bins.starts, line.pedestrians.totals(bins).inward, strict=False)
            for _ in range(n)
        ]
        assert sorted(found) == sorted(datetime.fromtimestamp(at_s, zone).strftime(form) for at_s in times)
    assert len(period.bins["day"].lengths_s) == 365


def test_unobserved_time_is_a_gap_and_an_empty_street_is_zero(database, report):
    store(
        database,
        [
            record(1, at_s=NOON_S, length_s=3600, people=(0, 0)),
            record(2, at_s=NOON_S + 3600, length_s=3600, people=(0, 0), observed=0),
            record(3, at_s=NOON_S + 7200, length_s=900, people=(10, 5), clock_synced=False),
        ],
    )
    hours, page = report()
    assert [(hour["in"], hour["coverage"], hour["notes"]) for hour in hours[11:15]] == [
        ("", "0.000", ""),
        ("0", "1.000", "spread"),
        ("", "0.000", ""),
        ("10", "0.250", "unsynced"),
    ]
    assert "13:00 UTC: not observed" in page
    assert "<dt>Busiest hour</dt><dd>15<small>Mon 01 Mar 2027, 14:00 UTC" in page
    period = Period(MONDAY, MONDAY, ZoneInfo("UTC"))
    line, bins = only_line(database, period), period.bins["hour"]
    chart = flow_chart(line.pedestrians.totals(bins), line.doubt.seconds(bins), bins, period, [], "%H")
    assert re.findall(r"M(\d+) -100H(\d+)", chart.gaps) == [("0", "48"), ("52", "56"), ("60", "96")]
    week = line.pedestrians.typical_week(bins)
    assert (week[0, 12], week[0, 14], np.isnan(week).sum()) == (0, 60, 166)


def test_changes_of_model_geometry_and_device_are_marked(database, report):
    new = {"model": "tuned", "revision": 2}
    store(database, [record(1), record(63, model="tuned"), record(125, **new), record(190, device="pole-8", **new)])
    hours, page = report()
    assert [hour["changes"] for hour in hours[12:16]] == [
        "",
        "model tuned replaces street-1",
        "geometry revision 2 replaces 1",
        "device pole-8 starts counting, with model tuned",
    ]
    assert "13:02 UTC: model tuned replaces street-1" in page
    assert page.count('class="mark"') == 2 * 3


def test_two_devices_at_one_line_are_flagged(database, report):
    store(database, [record(length_s=900), record(length_s=900, device="pole-8")])
    hours, _ = report()
    assert (hours[12]["in"], hours[12]["coverage"], hours[12]["notes"]) == ("6", "0.250", "overlap")


def test_names_stay_text_and_the_page_fetches_nothing(database, report):
    store(database, [record(1, site="=1+1", line="<script>", model="<img>"), record(2, site="other")])
    hours, page = report("--site", "=1+1")
    assert {(hour["site"], hour["line"]) for hour in hours} == {("'=1+1", "<script>")}
    assert "&lt;script&gt;" in page
    assert not re.search(r"<script|<img|<link|src=|url\(|https?:", page)


def test_the_default_period_is_the_last_four_weeks_with_counts(database, report):
    store(database, [record(1, at_s=0), record(2, at_s=NOON_S)])
    days, _ = report("--every", "day")
    assert (days[0]["start"][:10], len(days)) == (str(MONDAY - timedelta(days=27)), 28)


def test_a_mistake_gets_one_message_and_leaves_the_last_report(database, report, tmp_path, monkeypatch):
    store(database, [record()])
    _, page = report()
    for options, message in [
        (["--site", "markt"], "nearest are 'market'"),
        (["--timezone", "Mars/Olympus"], "such as Europe/London"),
        (["--from", "2027-03-02", "--to", "2027-03-01"], "ends before it starts"),
        (["--from", "1990-01-01"], "at most 3660 days"),
        (["--database", str(tmp_path / "none")], "no database at"),
        (["--database", str(tmp_path / "flows.html")], "not a database"),
        (["flows.pdf"], "must end in"),
    ]:
        with pytest.raises(FootfallError, match=message):
            report(*options)
    monkeypatch.setitem(sys.modules, "sqlalchemy", None)
    monkeypatch.delitem(sys.modules, "footfall_tools.store.database")
    with pytest.raises(FootfallError, match=r"needs sqlalchemy.*\[tools]"):
        report()
    assert (tmp_path / "flows.html").read_text("utf-8") == page


def test_cyclists_have_their_own_figures_and_columns(database, report):
    store(database, [record(1, cyclists=(5, 2)), record(61, cyclists=(0, 0))])
    hours, page = report()
    assert list(hours[0])[8:13] == ["changes", "cyclists_in", "cyclists_out", "doubted_s", "doubt"]
    assert [(hour["in"], hour["cyclists_in"], hour["cyclists_out"], hour["doubted_s"]) for hour in hours[11:14]] == [
        ("", "", "", ""),
        ("3", "5", "2", "0"),
        ("3", "0", "0", "0"),
    ]
    for figures in ("Pedestrians Crossings 8 6 in, 2 out", "Cyclists Crossings 7 5 in, 2 out", "Cyclists each hour"):
        assert figures in words(page)
    assert not re.search("unknown|doubt", words(page))


def test_a_period_that_mixes_old_and_new_records_has_no_whole_count_of_cyclists(database, report):
    store(database, [record(1), record(2, cyclists=(90, 0)), record(31, cyclists=(5, 2)), record(61, cyclists=(1, 1))])
    quarters, hours, days = (report("--every", step)[0] for step in ("15min", "hour", "day"))
    assert [row["cyclists_in"] for row in quarters[48:53]] == ["", "", "5", "", "1"]
    assert [(row["in"], row["cyclists_in"]) for row in (*hours[12:14], *days)] == [("9", ""), ("3", "1"), ("12", "")]
    cyclists = words(report()[1]).partition("Cyclists Crossings ")[2]
    assert cyclists.startswith("at least 9 6 in, 3 out")
    for figures in ("Busiest hour 2 Mon", "Busiest day \N{EN DASH}", "12:00 UTC: unknown", "2027 12 4 unknown"):
        assert figures in cyclists


def test_doubt_is_told_with_its_time_and_cause_at_the_line_and_the_figures_that_it_affects(database, report):
    dark = [record(seq, people=(9, 9), doubted_s={"dark": 60}) for seq in range(1, 21)]
    later = [record(21, doubted_s={"=<b>": 0.2}), record(61), record(121, doubted_s={"=<b>": 30})]
    store(database, [*dark, *later, record(1, device="pole-8", line="other")])
    hours, page = report()
    assert [(hour["doubted_s"], hour["doubt"]) for hour in (*hours[12:15], hours[24 + 12])] == [
        ("1201", "dark"),
        ("0", ""),
        ("30", "'=<b>"),
        ("0", ""),
    ]
    middle, _, other = words(page).partition("Line: other")
    for figures in (
        "in doubt for 21 min, which is 89.1% of the observed time",
        "For 20 min, the picture seems to be too dark: Mon 01 Mar 2027, 12:00 UTC to 12:30 UTC: 20 min",
        'For 30 s, the device gave the cause "=<b>"',
        "Busiest 15 minutes 270 Mon 01 Mar 2027, 12:00 UTC in doubt for 15 min",
    ):
        assert figures in middle
    assert "doubt" not in other
    assert page.count('title="in doubt"') == 1
    assert "=<b>" not in page


@pytest.mark.parametrize("seed", range(2))
def test_a_longer_row_has_cyclists_only_if_all_of_its_observed_quarters_do(database, report, seed):
    store(database, [record(**options) for options in mixed_records(random.Random(seed), 150)])
    quarters, hours = (report("--every", step)[0] for step in ("15min", "hour"))
    known = query(database, "SELECT start_s, cyclists FROM flows_15min WHERE direction = 'out'")
    for hour in hours:
        start_s = datetime.fromisoformat(hour["start"]).timestamp()
        counts = [count for at_s, count in known if start_s <= at_s < start_s + 3600]
        assert hour["cyclists_out"] == ("" if None in counts or not counts else str(sum(counts)))
    assert len({hour["cyclists_out"] for hour in hours}) > 10
    assert all(int(row["doubted_s"] or 0) <= 900 for row in quarters)


def test_a_page_with_doubt_and_cyclists_fits_a_phone_and_its_tables_fit_a4(tmp_path, browser):
    with Database(str(tmp_path / "db"), create=True) as database:
        store(database, [record(**options) for options in mixed_records(random.Random(1), 150)])
        crowds = [record(n + 900, at_s=NOON_S + 3600 * n, length_s=3600, people=(9000, 9000)) for n in range(240)]
        store(database, [*crowds, checks(check_count(NOON_S))])
        write_report(database, [tmp_path / "r.html"], Selection(ZoneInfo("UTC")), "hour")
    with browser.new_context(viewport={"width": 375, "height": 800}) as context:
        page = context.new_page()
        page.goto((tmp_path / "r.html").as_uri())
        page.locator("summary").click()
        assert page.locator(".warning").is_visible()
        assert page.evaluate("document.documentElement.scrollWidth") == 375
        assert page.evaluate(FAULTS) == []
        page.locator("summary").click()
        days = page.locator("details + .wide")
        assert not days.is_visible()
        page.emulate_media(media="print")
        page.set_viewport_size({"width": 688, "height": 1017})  # within the margins
        assert days.is_visible()
        assert page.evaluate(FAULTS) == []

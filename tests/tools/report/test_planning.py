"""Mean days, excluded days, the change from a baseline, and the overview."""

import csv
import re
from datetime import date
from zoneinfo import ZoneInfo

import numpy as np
import pytest

from footfall.base.errors import FootfallError
from footfall_tools.report import page as page_module
from footfall_tools.report.flows import ClassFlows
from footfall_tools.report.period import Period
from support.pages import words
from support.weeks import store_flows

BEFORE, AFTER = (Period(date(2027, 3, day), date(2027, 3, day + 13), ZoneInfo("UTC")) for day in (1, 15))
COMPARED = ("--from", "2027-03-15", "--to", "2027-03-28", "--baseline", "2027-03-01..2027-03-14")


@pytest.fixture
def address(tmp_path):
    return str(tmp_path / "footfall.sqlite")


def commuting(period, level=1, where=True):
    """At level 1, a quarter has 10 in and 5 out, and four times as many from 08:15 to 09:15 on a weekday."""
    rush = ~period.weekend & (period.slots >= 33) & (period.slots < 37)
    people = np.round(5 * level * np.where(rush, 4, 1))
    return ClassFlows(2 * people, people, 900.0 * np.broadcast_to(where, period.quarters), {})


def on_day(period, day):
    return period.days == date(2027, 3, day).toordinal()


@pytest.fixture
def compare(report, tmp_path):
    def run(*options):
        page = report(*COMPARED, "--comparison", str(tmp_path / "changes.csv"), *options)[1]
        with (tmp_path / "changes.csv").open(encoding="utf-8-sig") as file:
            return {(row["site"], row["class"]): row for row in csv.DictReader(file)}, page

    return run


def test_each_class_has_its_weekday_weekend_busiest_hour_and_profile(database, report):
    store_flows(database, "market", BEFORE, commuting(BEFORE), commuting(BEFORE, 0.2))
    text = words(report()[1])
    assert "Every day 1,569 189 08:15 to 09:15 14 days Weekday 1,620 240 08:15 to 09:15 10 days Weekend 1,440" in text
    assert "Weekday 324 48 08:15 to 09:15 10 days Weekend 288 12" in text
    for profile in ("08:00 to 09:00: 130 in, 65 out", "08:00 to 09:00: 26 in, 13 out", "23:00 to 24:00: 40 in, 20 out"):
        assert profile in text
    assert "Weekday 1,584 204 08:15 to 09:15 10 days Weekend 1,530" in words(report("--weekend", "Fri, saturday")[1])


def test_a_weekend_that_was_not_observed_has_no_mean(database, report):
    store_flows(database, "market", BEFORE, commuting(BEFORE, where=~BEFORE.weekend & (BEFORE.slots >= 48)))
    text = words(report()[1])
    assert "Weekday 720 over 12 h: 12:00 to 24:00 60 12:00 to 13:00 10 days Weekend too little was observed" in text
    assert "mean weekend day" not in text


def test_an_excluded_day_is_in_the_totals_and_in_no_mean_or_peak(database, report):
    store_flows(database, "market", BEFORE, commuting(BEFORE, np.where(on_day(BEFORE, 3), 10, 1)))
    days, page = report("--every", "day", "--exclude", "2027-03-03=<b>Parade", "--exclude", "sundays")
    assert [(day["in"], day["notes"]) for day in days[1:3]] == [("1080", ""), ("10800", "excluded")]
    assert sum(day["notes"] == "excluded" for day in days) == 3
    for figures in ("2027-03-03 (<b>Parade); every Sunday", "Crossings 36,540", "Busiest day 1,620", "Weekday 1,620"):
        assert figures in words(page)
    assert "<b>Parade" not in page
    assert set(re.findall(r'<td style="background[^>]*>(\d+)<', page)) == {"60", "105", "195"}


def test_only_like_hours_and_weekdays_are_compared(database, compare):
    store_flows(database, "market", BEFORE, commuting(BEFORE, where=(BEFORE.slots >= 48) | BEFORE.weekend))
    parade = np.where(on_day(AFTER, 17), 5, 1.2)
    store_flows(database, "market", AFTER, commuting(AFTER, parade, ~AFTER.weekend), commuting(AFTER))
    store_flows(database, "closed", BEFORE, commuting(BEFORE))
    rows, page = compare("--exclude", "2027-03-17")
    assert rows["closed", "pedestrians"]["notes"] == "no line of this name was counted in this period"
    assert "may otherwise be among the pedestrians" in rows["market", "pedestrians"]["notes"]
    row = rows["market", "pedestrians"]
    wanted = {"baseline_mean_day": "720.0", "mean_day": "864.0", "change": "0.2000", "like_hours": "60", "days": "9"}
    assert {column: row[column] for column in wanted} == wanted
    assert 0.15 < float(row["change_low"]) < 0.18  # days that are all the same still have the noise of chance
    assert "A rise. On 60 of the week's 168 hours, from 10 days against 9" in words(page)
    assert [rows["market", "cyclists"][column] for column in ("change", "mean_day")] == ["", ""]
    assert "They are unknown for the whole of a period" in words(page)


def test_a_control_takes_out_what_both_sites_share(database, compare):
    weather = np.random.default_rng(0).integers(1, 4, 29)
    for period, own, season in ((BEFORE, 1, 1), (AFTER, 1.2, 2)):
        level = season * weather[period.days - BEFORE.days[0]]
        store_flows(database, "=market", period, commuting(period, own * level), line="<i>")
        for line in ("north", "south"):
            store_flows(database, "@park", period, commuting(period, level, ~on_day(period, 20)), line=line)
    store_flows(database, "@park", AFTER, commuting(AFTER), line="new")
    rows, page = compare("--control", "@park")
    row = rows["'=market", "pedestrians"]
    assert (row["change"], row["control"], row["days"], row["notes"]) == ("0.2000", "'@park", "13", "")
    assert float(row["change_high"]) < 0.25
    assert "on its lines north + south" in words(page)
    assert "No line of this name was counted in the baseline" in words(page)
    assert "<i>" not in page
    assert float(compare()[0]["'=market", "pedestrians"]["change_high"]) > 1.5


def test_too_few_days_and_another_model_are_pointed_out(database, compare):
    store_flows(database, "market", BEFORE, commuting(BEFORE), model="street-1")
    store_flows(database, "market", AFTER, commuting(AFTER, 1.2, AFTER.days < AFTER.days[0] + 6))
    rows, page = compare()
    assert [rows["market", "pedestrians"][column] for column in ("change", "change_low")] == ["0.2000", ""]
    for text in ("+20.0% no interval Too few days for an interval", "Compare with care: the device, its model"):
        assert text in words(page)


def test_a_mistake_in_the_days_is_named(database, report):
    store_flows(database, "market", AFTER, commuting(AFTER))
    for options, message in [
        (["--exclude", "01/03/2027"], "such as 2027-03-17"),
        (["--exclude", "2027-02-30"], "such as 2027-03-17"),
        (["--weekend", "sat,"], "such as fri,sat"),
        (["--baseline", "2027-03-02..2027-03-01"], "--baseline is"),
        (["--baseline", "2027-03-01..2027-03-15"], "shares days"),
        (["--control", "market"], "need --baseline"),
        ([*COMPARED, "--control", "markt"], "nearest are 'market'"),
        ([*COMPARED, "--control", "market"], "no line that was counted in both"),
    ]:
        with pytest.raises(FootfallError, match=message):
            report(*options)


def test_many_sites_are_one_file_whose_overview_fits_any_width(database, report, tmp_path, browser):
    for number in range(21):
        for period in (BEFORE, AFTER) if number < 2 else (AFTER,):
            store_flows(database, f"street-{number}", period, commuting(period, 30), commuting(period))
    report(*COMPARED, "--every", "day")
    assert not (tmp_path / "flows-sites").exists()
    with browser.new_context() as context:
        page = context.new_page()
        page.goto((tmp_path / "flows.html").as_uri())
        for width in (360, 610, 761, 1001):
            page.set_viewport_size({"width": width, "height": 800})
            assert page.locator(".wide").first.evaluate("table => table.scrollWidth - table.clientWidth") == 0
        page.get_by_role("link", name="street-9").click()
        assert 0 <= page.locator("h2").last.bounding_box()["y"] < 800


def test_a_report_that_is_too_large_has_an_overview_and_a_page_for_each_site(
    database, report, tmp_path, monkeypatch, browser
):
    monkeypatch.setattr(page_module, "LARGEST_MB", 0)
    names = ["../<script>", "Market", "market"]
    for name in names:
        store_flows(database, name, BEFORE, commuting(BEFORE))
    assert "Market middle 1,569 1,620 1,440 unknown 100%" in words(report()[1])
    with browser.new_context(viewport={"width": 360, "height": 800}) as context:
        page = context.new_page()
        page.goto((tmp_path / "flows.html").as_uri())
        assert page.evaluate("document.documentElement.scrollWidth") == 360
        for name in names:
            page.get_by_role("link", name=name, exact=True).click()
            page.wait_for_url("**/flows-sites/*")
            assert page.locator("h2").all_inner_texts() == [name]
            page.get_by_role("link", name="All sites").click()
    (tmp_path / "flows-sites/notes.html").touch()
    report("--site", "market", "--site", "Market")
    assert len(list((tmp_path / "flows-sites").iterdir())) == 3
    assert "Mean day" in report("--site", "market")[1]
    assert [path.name for path in (tmp_path / "flows-sites").iterdir()] == ["notes.html"]

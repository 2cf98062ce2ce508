"""`footfall count` on a card, with totals by clock time."""

import csv
from datetime import datetime
from itertools import pairwise
from zoneinfo import ZoneInfo

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from typer.testing import CliRunner

from footfall import count_video, load_model, load_site
from footfall.base.errors import FootfallError
from footfall.cli import app
from footfall.recording import count
from footfall.recording.periods import period_edges, read_every
from footfall.report.totals_csv import COLUMNS
from support.riders import RidersPipeline
from support.videos import ffmpeg, make_video
from support.walkers import Walker, film_street
from support.workstation import tools

SITE = 'lines = [{ name = "=gate", from = [0.5, 0], to = [0.5, 1], labels = { in = "<b>east", out = "west" } }]'


def run_count(*arguments):
    return CliRunner().invoke(app, ["count", *map(str, arguments)], catch_exceptions=False)


def rows_of(path):
    return list(csv.DictReader(path.read_text().splitlines()))


@pytest.fixture(scope="module")
def street(tmp_path_factory):
    """The walker crosses at 2 s."""
    return film_street(tmp_path_factory.mktemp("street") / "whole.mp4", [Walker(0, 0.975, 0.9, 0.3, (40, 40, 130))], 40)


def test_someone_who_crosses_at_a_join_counts_once(street, tmp_path):
    for name, trim in (("20270302_081458.mp4", "end=2"), ("20270302_081500.mp4", "start=2")):
        ffmpeg(
            "-i", street, "-vf", f"trim={trim},setpts=PTS-STARTPTS", "-qp", 0, "-preset", "ultrafast", tmp_path / name
        )
    whole, card = (count_video(path, load_site(None), load_model(), survey=False) for path in (street, tmp_path))
    assert [one.time_s for one in card.crossings] == [pytest.approx(2, abs=0.1)]
    assert card.crossings[0].time_s == pytest.approx(whole.crossings[0].time_s)
    assert len(card.boxes) == len(whole.boxes)


@pytest.mark.parametrize(
    ("graph", "options", "camera"),
    [
        ("transpose=clock,scale=480:320,setsar=1", ("--rotate", 270, "--aspect", "4:3"), ""),
        ("transpose=cclock,settb=1/100,setpts=N", ("--fps", 10), "camera.rotate = 90"),
    ],
)
def test_a_corrected_video_gives_the_same_crossing(street, tmp_path, graph, options, camera):
    ffmpeg("-i", street, "-vf", graph, "-fps_mode", "passthrough", "-enc_time_base", "1/100", tmp_path / "a.mp4")
    (tmp_path / "site.toml").write_text(camera)
    run_count(tmp_path / "a.mp4", "--config", tmp_path / "site.toml", "--crossings", tmp_path / "c.csv", *options)
    crossings = [(row["direction"], float(row["time_s"])) for row in rows_of(tmp_path / "c.csv")]
    assert crossings == [("in", pytest.approx(2, abs=0.15))]


@pytest.fixture
def card(tmp_path, monkeypatch):
    """A walker crosses 2 s after its start and cyclists at 3 s and 4 s, as the clocks go back. Then time is missing."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(count, "build_pipeline", lambda *_: RidersPipeline("dark", line="=gate"))
    (tmp_path / "site.toml").write_text(SITE)
    (tmp_path / "card").mkdir()
    clip = make_video(tmp_path / "clip.mp4", seconds=3, picture="smptebars=").read_bytes()
    for time in ("015957", "010000", "021000"):
        (tmp_path / f"card/20271031_{time}.mp4").write_bytes(clip)
    return "card", "--config", "site.toml", "--no-survey", "--timezone", "Europe/London"


def test_the_totals_can_be_imported_and_report_as_they_were_counted(card, tmp_path):
    run_count(*card, "--totals", "t.csv")
    site = rows_of(tmp_path / "t.csv")[0]["site"]
    tools("import", "t.csv", "--site", site, "--config", "site.toml")
    tools("report", "r.csv", "--every", "15min", "--timezone", "Europe/London")
    reported, counted = ((tmp_path / name).read_text("utf-8-sig").splitlines() for name in ("r.csv", "t.csv"))
    assert len(counted) > 3
    assert [row for row in reported if row in counted] == counted


def test_totals_are_by_the_clock_and_a_gap_is_not_a_zero(card, tmp_path):
    run = run_count(*card, "--totals", "t.csv", "--every", "30min", "--crossings", "c.csv")
    assert "Clock times come from the files' names" in run.stderr
    assert "from 2027-10-31 01:00:03+00:00 to 2027-10-31 02:10:00+00:00" in run.stdout
    rows = rows_of(tmp_path / "t.csv")
    assert tuple(rows[0]) == COLUMNS
    assert [(row["start"][11:], row["in"], row["cyclists_out"], row["coverage"]) for row in rows] == [
        ("01:30:00+01:00", "1", "0", "0.002"),
        ("01:00:00+00:00", "0", "1", "0.002"),
        ("01:30:00+00:00", "", "", "0.000"),
        ("02:00:00+00:00", "0", "0", "0.002"),
    ]
    assert [rows[0][column] for column in ("site", "line", "in_label", "doubt")] == [
        "card",
        "'=gate",
        "<b>east",
        "dark",
    ]
    assert rows_of(tmp_path / "c.csv")[0]["time"] == "2027-10-31T01:59:59.000+01:00"


def test_the_report_starts_with_the_totals_and_shows_the_gap_on_a_phone(card, tmp_path, browser):
    run_count(*card, "--report", "r.html")
    with browser.new_context(viewport={"width": 320, "height": 600}) as context:
        page = context.new_page()
        page.goto((tmp_path / "r.html").as_uri())
        totals, periods = (page.locator(f".{name} tr").all_inner_texts() for name in ("totals", "periods"))
        assert page.locator("h3").all_inner_texts()[:2] == ["Totals", "Line: =gate"]
        assert page.evaluate("document.documentElement.scrollWidth") == 320
        assert "01:30 GMT: not observed" in page.locator("rect title").all_text_contents()
    assert totals[1].split() == ["=gate", "<b>east", "1", "1"]
    assert " ".join(periods[4].split()) == "01:15\N{EN DASH}02:00 GMT not observed"


def test_totals_without_a_clock_are_refused_before_counting_and_no_output_replaces_a_cards_file(card, tmp_path):
    with pytest.raises(FootfallError, match=r"--totals needs clock times.*--start"):
        run_count("clip.mp4", "--totals", "t.csv")
    with pytest.raises(FootfallError, match="would overwrite an input"):
        run_count(*card, "--render", "card/20271031_010000.mp4")


@settings(max_examples=60, deadline=None, derandomize=True)
@given(
    zone=st.sampled_from(["Europe/London", "Asia/Kathmandu", "America/Havana", "Australia/Lord_Howe"]),
    day=st.sampled_from(["2027-03-13", "2027-03-27", "2027-04-03", "2027-10-30", "2027-11-06"]),
    later_s=st.integers(0, 100_000),
    duration_s=st.integers(1, 100_000),
    every=st.sampled_from(["5min", "15min", "20 minutes", "1h", "day"]),
)
def test_periods_cover_the_recording_and_start_at_round_local_times(zone, day, later_s, duration_s, every):
    start_s, step_s = datetime.fromisoformat(f"{day}T12:00Z").timestamp() + later_s, read_every(every)
    edges = period_edges(datetime.fromtimestamp(start_s, ZoneInfo(zone)), duration_s, step_s)
    edges_s = [edge.timestamp() for edge in edges]
    assert edges_s[0] <= start_s < edges_s[1] and edges_s[-2] < start_s + duration_s <= edges_s[-1]
    for before, edge in pairwise(edges):
        assert (3600 * edge.hour + 60 * edge.minute) % step_s == 0 or before.utcoffset() != edge.utcoffset()
        assert 0 < edge.timestamp() - before.timestamp() <= step_s + 3600 * (every == "day")


@pytest.mark.parametrize("every", ["7min", "0min", "2h", "15", "week"])
def test_a_period_must_divide_an_hour_or_be_a_day(every):
    with pytest.raises(FootfallError, match="--every"):
        read_every(every)

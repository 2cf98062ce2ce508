"""Cyclists and doubt in what `footfall count` prints and writes, from a scripted pipeline."""

import numpy as np
import pytest
from typer.testing import CliRunner

from footfall import count_video, load_model, load_site
from footfall.camera.video import Video
from footfall.cli import app
from footfall.recording import count
from footfall.recording.doubts import doubt_warnings
from support.riders import MOUNTER, RIDER, WALKER, RidersPipeline
from support.videos import make_video

LINE = "<b>gate"
SIDEWAYS = (
    "The counts are in doubt: the picture seems to be on its side or upside down. "
    "Stand people upright with --rotate, or with rotate under [camera]."
)


@pytest.fixture
def street(tmp_path, monkeypatch):
    """Returns the pipeline that will count street.mp4 in the working folder."""
    pipeline = RidersPipeline(line=LINE)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(count, "build_pipeline", lambda *_: pipeline)
    make_video(tmp_path / "street.mp4", size="640x480", seconds=6, picture="color=gray:")
    quiet = '{ name = "quiet", from = [0, 0.99], to = [0.1, 0.99] }'
    (tmp_path / "site.toml").write_text(f'lines = [{{ name = "{LINE}", from = [0.5, 0], to = [0.5, 1] }}, {quiet}]')
    return pipeline


def printed_by_count(*options):
    arguments = ["count", "street.mp4", "--config", "site.toml", "--no-survey", *options]
    result = CliRunner().invoke(app, arguments, catch_exceptions=False)
    assert result.exit_code == 0
    return [" ".join(line.split()) for line in result.stdout.splitlines()]


def test_cyclists_have_their_own_totals_and_file_and_are_in_no_file_of_pedestrians(street, tmp_path):
    *totals, footer = printed_by_count("--crossings", "walked.csv", "--cyclists", "rode.csv", "--tracks", "t.txt")
    assert totals == ["line in out cyclists in cyclists out", f"{LINE} 1 0 1 1", "quiet 0 0 0 0"]
    assert footer.startswith("60 frames")
    header = "time_s,line,direction,track\n"
    assert (tmp_path / "walked.csv").read_text() == f"{header}2.000,{LINE},in,1\n"
    assert (tmp_path / "rode.csv").read_text() == f"{header}3.000,{LINE},out,2\n4.000,{LINE},in,3\n"
    tracks, frames = np.unique(np.loadtxt(tmp_path / "t.txt", delimiter=",")[:, 1], return_counts=True)
    assert (tracks.tolist(), frames.tolist()) == ([WALKER.track, MOUNTER.track], [60, 20])


def test_count_video_gives_the_cyclists_in_its_summary(street, tmp_path):
    boxes, crossings, summary = count_video(tmp_path / "street.mp4", load_site(None), load_model(), survey=False)
    assert {box.track for box in boxes} == {WALKER.track, MOUNTER.track}
    assert [crossing.track for crossing in crossings] == [WALKER.track]
    assert [crossing.track for crossing in summary.cyclists] == [RIDER.track, MOUNTER.track]


def test_the_rendered_video_draws_a_box_in_white_only_while_its_person_rides(street, tmp_path):
    printed_by_count("--render", "r.avi")
    with Video(tmp_path / "r.avi") as video:
        frames = [bgr.copy() for bgr, _ in video.pictures()]

    def is_white(who, frame):
        left, top, _, height = who.box(frame / 10)
        return frames[frame][round(480 * (top + height / 2)), round(640 * left)].min() > 220

    assert [is_white(who, 10) for who in (WALKER, RIDER, MOUNTER)] == [False, True, False]
    assert [is_white(who, 50) for who in (WALKER, RIDER, MOUNTER)] == [False, True, True]
    totals = np.array([frame[:16, :300] for frame in frames], int)
    changed = 1 + np.flatnonzero(np.abs(np.diff(totals, axis=0)).max(axis=(1, 2, 3)) > 100)
    assert changed.tolist() == pytest.approx([20, 30, 40], abs=1)  # at each crossing of either class


@pytest.mark.parametrize("doubt", [None, "rotation"])
def test_the_report_has_cyclists_and_any_doubt_comes_first_in_it_and_last_in_the_terminal(
    street, tmp_path, browser, doubt
):
    street.doubt = doubt
    warnings = [SIDEWAYS] if doubt else []
    assert printed_by_count("--report", "r.html")[4:] == warnings
    with browser.new_context() as context:
        page = context.new_page()
        page.goto((tmp_path / "r.html").as_uri())
        assert page.locator(".warning:not(h3 ~ *)").all_inner_texts() == warnings
        assert page.locator("h3").all_inner_texts()[:3] == ["Totals", f"Line: {LINE}", "Line: quiet"]
        assert page.locator(".key, h4").all_inner_texts() == [
            "Pedestrians: 1 in 0 out partly observed",
            "Pedestrians each 5 seconds",
            "Cyclists: 1 in 1 out partly observed",
            "Cyclists each 5 seconds",
            "Pedestrians: 0 in 0 out partly observed",
            "Pedestrians each 5 seconds",
        ]
        tips = page.locator("rect title").all_text_contents()[:3:2]
        assert tips == ["0:00:00: 1 in, 0 out, 100% observed", "0:00:00: 1 in, 1 out, 100% observed"]


def test_a_short_recording_is_given_the_cause_that_stood_longest():
    assert doubt_warnings({"small": 4000, "rotation": 30_000}, 80) == [SIDEWAYS]


def test_a_long_recording_is_told_how_much_of_it_was_in_doubt_and_for_how_long_each_cause_stood():
    share, longest, other = doubt_warnings({"dense": 300_000, "dark": 1_500_000}, 7200)
    assert share == "The counts are in doubt for 25% of the recording: 0:30:00 of 2:00:00."
    assert longest == "For 0:25:00, the picture seems to be too dark. Light the street, or use an infrared camera."
    assert other.startswith("For 0:05:00, the crowd")
    assert "for under 1% of" in doubt_warnings({"dense": 9000}, 7200)[0]

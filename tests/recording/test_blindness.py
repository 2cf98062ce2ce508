"""A recording whose picture is black or covered for a time."""

import csv
import os

import numpy as np
import pytest
from typer.testing import CliRunner

from footfall import count_video, load_model, load_site
from footfall.cli import app
from footfall.recording.spans import Span, united
from support.videos import ffmpeg, make_video
from support.walkers import draw_person

SMALL = {"size": "160x120", "fps": 2, "picture": "smptebars="}


def count(path, site=None):
    return count_video(path, load_site(site), load_model(), survey=False)


@pytest.mark.parametrize("cover", ["black", "white"])
def test_a_covered_time_is_a_gap_and_is_left_out_of_the_zones(tmp_path, cover):
    (tmp_path / "site.toml").write_text('zones = [{ name = "all", points = [[0, 0], [1, 0], [1, 1], [0, 1]] }]')
    covering = f"drawbox=c={cover}:t=fill:enable='between(t,5,24.9)'"
    summary = count(
        make_video(tmp_path / "a.mp4", "-vf", covering, seconds=30, **SMALL), tmp_path / "site.toml"
    ).summary
    assert (summary.gaps, summary.observed_s, summary.video_s) == ([(8, 26)], 12, 30)
    assert summary.activity.zones["all"].watched_s == pytest.approx(12, abs=3.5)  # the sums lag by 3 s


def test_a_still_dim_street_in_heavily_compressed_video_is_no_gap(tmp_path):
    dim = ("-vf", "lutyuv=y=16+(val-16)/8", "-crf", 45)
    assert count(make_video(tmp_path / "night.mp4", *dim, seconds=10, **SMALL)).summary.gaps == []


def test_someone_who_crosses_a_floor_with_no_detail_is_counted_in_observed_time(tmp_path):
    pictures = np.full((70, 240, 320, 3), 160, np.uint8)
    for step, picture in enumerate(pictures[40:]):
        draw_person(picture, 70 + 6 * step, 216, 72, (40, 40, 130), 0.6 * step)
    source = ("-f", "rawvideo", "-pix_fmt", "bgr24", "-s", "320x240", "-r", 10, "-i", "-")
    ffmpeg(*source, "-preset", "ultrafast", tmp_path / "floor.mp4", input=pictures.tobytes())
    _, [crossing], summary = count(tmp_path / "floor.mp4")
    assert [end_s < crossing.time_s for _, end_s in summary.gaps] == [True]


def test_a_black_recording_has_no_zero_in_any_output_whatever_its_name(tmp_path):
    video = make_video(
        tmp_path / os.fsdecode(b"caf\xe9 20270302_081400.h264"), fps=2, seconds=5, picture="color=black:"
    )
    outputs = {"totals": "t.csv", "report": "r.html", "render": "r.avi"}
    options = [f"--{option}={tmp_path / name}" for option, name in outputs.items()]
    printed = CliRunner().invoke(app, ["count", str(video), *options], catch_exceptions=False).stdout
    assert printed.splitlines()[1].split() == ["middle", *"----"]
    [row] = csv.DictReader((tmp_path / "t.csv").read_text().splitlines())
    assert (row["in"], row["coverage"], row["doubt"]) == ("", "0.000", "")
    page = (tmp_path / "r.html").read_text()
    assert "dark or covered" in page and "caf? 2027" in page and "Pedestrians" not in page


def test_gaps_that_overlap_or_touch_are_one():
    assert united(map(Span._make, [(8, 9), (0, 5), (1, 2), (5, 6)])) == [(0, 6), (8, 9)]

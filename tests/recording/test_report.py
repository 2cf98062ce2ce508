"""Zones, flows and check counts in what `footfall count` prints and writes."""

import csv
import subprocess

import pytest

from footfall.camera.video import Video
from footfall.counting.checks import CheckCount, Tally, add_check
from support.appliance import FOOTFALL
from support.walkers import Walker, film_street

SITE = """
scene.people = [{ x = 0.5, y = 0.9, height = 0.3 }, { x = 0.5, y = 0.5, height = 0.2 }]
lines = [{ name = "<script>", from = [0.3, 0], to = [0.3, 1] }, { name = "=1+1", from = [0.8, 0], to = [0.8, 1] }]
zones = [{ name = "<b>stop", points = [[0.2, 0.7], [0.6, 0.7], [0.6, 1], [0.2, 1]] }]
ignore = [{ name = "far side", points = [[0, 0], [1, 0], [1, 0.65], [0, 0.65]] }]
"""
INSIDE_S = 5.9 * 0.4 / 1.2
SPEED_M_S = 1.2 * 640 / 5.9 * 1.7 / (0.3 * 480)


@pytest.fixture(scope="module")
def counted(tmp_path_factory):
    folder = tmp_path_factory.mktemp("street")
    walkers = [Walker(-0.1, 1.1, 0.9, 0.3, (40, 40, 130)), Walker(1.05, 0.1, 0.5, 0.2, (90, 50, 30))]
    film_street(folder / "street.mp4", walkers, 60)
    (folder / "site.toml").write_text(SITE)
    check = CheckCount("2027-03-01T08:00:00Z", "<script>", 600, "street-3", None, Tally(30, 20), Tally(28, 21))
    add_check(folder / "site.checks.json", check)
    outputs = ("--report", "r.html", "--crossings", "c.csv", "--render", "r.avi")
    command = [FOOTFALL, "count", "street.mp4", "--config", "site.toml", *outputs]
    return folder, subprocess.check_output(command, cwd=folder, text=True)


def test_the_walker_is_followed_through_the_zone_and_the_one_in_the_ignored_area_is_not_counted(counted):
    _, one, other, _, zone, _, trip, speed, _ = (line.split() for line in counted[1].splitlines())
    assert (one[:3], other[:3], trip) == (["<script>", "1", "0"], ["=1+1", "1", "0"], ["<script>", "=1+1", "1"])
    assert [float(figure) for figure in zone[1:]] == pytest.approx([1, INSIDE_S / 5.9, 1, INSIDE_S], rel=0.12)
    assert float(speed[2]) == pytest.approx(SPEED_M_S, rel=0.2)


def test_names_stay_text_in_the_report_and_the_spreadsheet(counted, browser):
    folder, _ = counted
    assert [row["line"] for row in csv.DictReader((folder / "c.csv").read_text().splitlines())] == ["<script>", "'=1+1"]
    with browser.new_context() as context:
        page = context.new_page()
        page.goto((folder / "r.html").as_uri())
        rows = [row.split() for row in page.locator("table:not(.totals) tr").all_inner_texts()]
        assert page.locator("script").count() == 0
        assert page.locator("h3").all_inner_texts()[1:3] == ["Line: <script>", "Line: =1+1"]
        assert page.evaluate("[...document.images].map((image) => image.naturalWidth)") == [640, 640]
    assert (rows[1][:2], rows[3]) == (["<b>stop", "1"], ["from", "<script>", "1"])
    assert " ".join(rows[5]).startswith("<script> 2027-03-01 08:00 600 s 30 / 28 20 / 21 6% street-3")


def test_the_rendered_video_shows_the_zone(counted):
    with Video(counted[0] / "r.avi") as video:
        assert next(video.pictures()).bgr[335, 300].tolist() == pytest.approx([140, 230, 90], abs=50)

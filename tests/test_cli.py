"""`footfall` as a user runs it."""

import csv
import json
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from footfall.camera.video import Video
from footfall.model.bundle import BUNDLED, load_model
from footfall.recording.count import count_video
from footfall.site import load_site
from support.videos import cut, ffmpeg
from support.walkers import Walker, film_street

FRAMES = 60
NEAR = Walker(from_x=-0.1, to_x=1.1, y=0.9, height=0.3, coat=(40, 40, 130))
FAR = Walker(from_x=1.05, to_x=0.2, y=0.5, height=0.2, coat=(90, 50, 30))
NEAR_CROSSES_S, FAR_CROSSES_S = 2.95, 3.82
SITE = """
[scene]
people = [{ x = 0.2, y = 0.9, height = 0.3 }, { x = 0.8, y = 0.9, height = 0.3 }, { x = 0.5, y = 0.5, height = 0.2 }]

[[lines]]
name = "[bold]gate"
from = [0.5, 0.0]
to = [0.5, 1.0]
labels = { in = "east", out = "[/west]" }
"""


def footfall(folder, *arguments):
    program = Path(sys.executable).with_name("footfall")
    return subprocess.run([program, *arguments], cwd=folder, capture_output=True, text=True, timeout=600)


@pytest.fixture(scope="module")
def street(tmp_path_factory):
    folder = tmp_path_factory.mktemp("street")
    film_street(folder / "street.mp4", [NEAR, FAR], FRAMES, size=(800, 600))
    (folder / "site.toml").write_text(SITE)
    return folder


@pytest.fixture(scope="module")
def counted(street):
    outputs = ("--tracks", "t.txt", "--crossings", "c.csv", "--stats", "s.json", "--render", "r.webm")
    return footfall(street, "count", "street.mp4", "--config", "site.toml", *outputs)


def test_totals_are_printed_with_names_as_they_were_written(counted):
    assert (counted.returncode, counted.stderr) == (0, "")
    _, row, speed, footer = counted.stdout.splitlines()
    assert speed.startswith("Walking speed")
    assert " ".join(row.split()) == "[bold]gate 1 1 0 0 in = east, out = [/west]"
    assert footer.startswith("60 frames, 6.0 s of video")


def test_crossings_and_tracks_are_where_the_walkers_were(counted, street):
    near, far = csv.DictReader((street / "c.csv").read_text().splitlines())
    assert (near["direction"], float(near["time_s"])) == ("in", pytest.approx(NEAR_CROSSES_S, abs=0.15))
    assert (far["direction"], float(far["time_s"])) == ("out", pytest.approx(FAR_CROSSES_S, abs=0.15))
    rows = np.loadtxt(street / "t.txt", delimiter=",")
    frame, _, left, top, width, height = rows[rows[:, 1] == int(near["track"]), :6].T
    true_x = 800 * np.interp(frame, (1, FRAMES), (NEAR.from_x, NEAR.to_x))
    assert np.median(left + width / 2 - true_x) == pytest.approx(0, abs=8)
    assert (np.median(top + height), np.median(height)) == pytest.approx((540, 180), abs=25)


def test_stats_account_for_the_time(counted, street):
    stats = json.loads((street / "s.json").read_text())
    assert list(stats) == ["frames", "cpu_ms_per_frame", "stages_ms", "survey_s", "peak_rss_mb"]
    assert stats["frames"] == FRAMES
    assert {"scaling", "cascade", "tracking"} <= set(stats["stages_ms"])
    assert 50 < stats["peak_rss_mb"] < 1000


def test_the_rendered_video_has_every_frame_with_the_line_drawn(counted, street):
    with Video(street / "r.webm") as video:
        on_line = [bgr[200, 400].tolist() for bgr, _ in video.pictures()]
    assert (video.size, video.fps, len(on_line)) == ((800, 600), 10, FRAMES)
    amber, white = [0, 200, 255], [255, 255, 255]
    assert on_line[10] == pytest.approx(amber, abs=70)
    assert on_line[round(10 * NEAR_CROSSES_S) + 2] == pytest.approx(white, abs=70)


def test_without_a_site_file_it_counts_down_the_middle_and_says_so(street):
    run = footfall(street, "count", "street.mp4")
    assert "down the middle" in run.stderr
    assert (run.returncode, run.stdout.splitlines()[1].split()) == (0, ["middle", "1", "1", "0", "0"])


def test_a_truncated_video_reports_what_was_counted_then_fails(street, tmp_path):
    cut(shutil.copyfile(street / "street.mp4", tmp_path / "cut.mp4"), 0.9)
    run = footfall(tmp_path, "count", "cut.mp4", "--config", street / "site.toml", "--crossings", "c.csv")
    assert run.stdout.splitlines()[1].split()[1:3] == ["1", "1"]
    assert len((tmp_path / "c.csv").read_text().splitlines()) == 3
    assert run.returncode == 1
    assert run.stderr.startswith("Error: cut.mp4 is truncated") and run.stderr.count("\n") == 1


def test_the_service_also_reports_a_truncated_video_then_fails(street, tmp_path):
    cut(shutil.copyfile(street / "street.mp4", tmp_path / "cut.mp4"), 0.9)
    (tmp_path / "site.toml").write_text(
        f'device.state_dir = "state"\ncamera.source = "cut.mp4"\ncamera.speed = inf{SITE}'
    )
    run = footfall(tmp_path, "run", "--config", "site.toml")
    *log, last = run.stderr.splitlines()
    assert any("[bold]gate" in line for line in log)
    assert (run.returncode, "cut.mp4 is truncated" in last) == (1, True)


@pytest.mark.parametrize(
    ("survey", "options"),
    [
        (False, ()),
        (True, ("-vf", "scale=1001:751,format=gray", "-pix_fmt", "yuv444p")),
        (True, ("-vf", "select='lt(n,20)+mod(n,2)'", "-fps_mode", "vfr")),
    ],
    ids=["no survey", "odd-sized and grey", "variable rate"],
)
def test_the_same_walk_gives_the_same_crossings(street, tmp_path, survey, options):
    ffmpeg("-i", street / "street.mp4", *options, "-preset", "ultrafast", tmp_path / "a.mkv")
    crossings = count_video(tmp_path / "a.mkv", load_site(street / "site.toml"), load_model(), survey=survey).crossings
    assert [crossing.direction for crossing in crossings] == ["in", "out"]
    assert [crossing.time_s for crossing in crossings] == pytest.approx([NEAR_CROSSES_S, FAR_CROSSES_S], abs=0.2)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (("count", "absent.mp4", "--config", "site.toml"), "absent.mp4: No such file"),
        (("count", "rtsp://admin:hunter2@127.0.0.1/a", "--config", "site.toml"), "a video file is needed"),
        (("count", "street.mp4", "--config", "site.toml", "--model", "half.npz"), "half.npz is damaged"),
        (("count", "street.mp4", "--config", "site.toml", "--stats", "site.toml"), "would overwrite an input"),
        (("run", "--config", "misspelt.toml"), "did you mean 'camera'?"),
    ],
)
def test_bad_input_gets_one_line_and_a_failing_exit(street, arguments, message):
    (street / "half.npz").write_bytes(BUNDLED.read_bytes()[:5000])
    (street / "misspelt.toml").write_text("[camra]")
    run = footfall(street, *arguments)
    assert (run.returncode, run.stdout, run.stderr.count("\n")) == (1, "", 1)
    assert message in run.stderr
    assert "hunter2" not in run.stderr


def test_help_loads_no_heavy_library():
    probe = "import sys, footfall.cli; print(*{'numpy', 'numba', 'cv2'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", probe], text=True) == "\n"

import os
import random
import subprocess
import sys
import time

import numpy as np
import pytest

from footfall.base.errors import FootfallError
from footfall.camera import CameraSettings, EndOfVideo, open_source, playback
from footfall.camera.correction import correction_for
from footfall.camera.video import Video
from support.videos import cut, ffmpeg, make_video

FASTSTART = ("-movflags", "+faststart")
SPARSE_LATER = ("-vf", "select='lt(n,5)+not(mod(n,5))'", "-fps_mode", "vfr")


def read(path):
    with Video(path) as video:
        return [frame.time_s for frame in video.frames()], video


@pytest.mark.parametrize(
    "name", ["a.mp4", "a.mov", "a.mkv", "a.webm", "a.avi", "a.ts", "a.h264", "é %d:x.MP4", "caf\udce9.mp4"]
)
def test_a_whole_video_gives_every_frame_at_its_time(tmp_path, name):
    times, video = read(make_video(tmp_path / name, fps=25, seconds=0.8))
    assert times == pytest.approx([frame / 25 for frame in range(20)])
    assert video.damage is None


@pytest.mark.parametrize(
    ("size", "options", "working"),
    [
        ("180x320", (), (360, 640)),
        ("160x120", ("-pix_fmt", "gray"), (640, 480)),
        ("160x120", ("-vf", "scale=333:251,setsar=1", "-pix_fmt", "yuv444p"), (640, 480)),
        ("160x120", ("-pix_fmt", "yuv420p10le"), (640, 480)),
        ("704x288", ("-aspect", "4:3"), (640, 480)),
        ("3840x2160", ("-preset", "ultrafast"), (640, 360)),
    ],
)
def test_any_shape_comes_to_working_size(tmp_path, size, options, working):
    with Video(make_video(tmp_path / "a.mp4", *options, size=size, seconds=0.2, picture="color=white:")) as video:
        seen = [(frame.size, frame.luma.min()) for frame in video.frames()]
    assert seen == [(working, pytest.approx(235, abs=2))] * 2


def test_grey_h264_of_odd_height_is_not_garbled(tmp_path):
    path = make_video(tmp_path / "a.mkv", "-vf", "scale=160:121", "-pix_fmt", "gray", picture="color=white:")
    with Video(path) as video:
        assert next(video.frames()).luma.min() > 230


def test_a_phone_video_is_turned_upright(tmp_path):
    ffmpeg("-i", make_video(tmp_path / "a.mp4"), "-c", "copy", "-metadata:s:v", "rotate=90", tmp_path / "b.mp4")
    with Video(tmp_path / "b.mp4") as video:
        assert (video.size, video.working_size) == ((120, 160), (480, 640))
        assert next(video.pictures()).bgr.shape == (160, 120, 3)


@pytest.mark.parametrize(("tagged", "given"), [(90, 0), (180, 0), (270, 0), (0, 90), (0, -90), (90, 180)])
def test_a_turn_is_clockwise_and_adds_to_the_files_own(tmp_path, tagged, given):
    ffmpeg("-i", make_video(tmp_path / "a.mp4"), "-c", "copy", "-metadata:s:v", f"rotate={tagged}", tmp_path / "b.mp4")
    ffmpeg(
        "-i", tmp_path / "b.mp4", "-vf", "null" + ",transpose=clock" * (given % 360 // 90), "-qp", 0, tmp_path / "c.mp4"
    )
    with (
        Video(tmp_path / "b.mp4", correction_for(CameraSettings(), given)) as ours,
        Video(tmp_path / "c.mp4") as theirs,
    ):
        assert np.abs(next(ours.frames()).luma.astype(int) - next(theirs.frames()).luma).mean() < 1


@pytest.mark.parametrize(
    ("options", "message"),
    [({"rotate": 45}, "--rotate must"), ({"fps": float("nan")}, "--fps must"), ({"aspect": "4:0"}, "--aspect must")],
)
def test_a_bad_correction_is_named(options, message):
    with pytest.raises(FootfallError, match=message):
        correction_for(CameraSettings(), **options)


@pytest.mark.parametrize("name", ["a.mp4", "a.mkv"])
def test_a_variable_rate_keeps_its_times(tmp_path, name):
    times, video = read(make_video(tmp_path / name, *SPARSE_LATER, seconds=3))
    assert times == pytest.approx([0, 0.1, 0.2, 0.3, 0.4, 0.5, 1.0, 1.5, 2.0, 2.5])
    assert video.damage is None


@pytest.mark.parametrize("name", ["a.h264", "a.mjpeg", "a.mp4"])
def test_a_given_rate_replaces_one_that_is_stated_or_assumed(tmp_path, name):
    with Video(make_video(tmp_path / name, seconds=0.4)) as video:
        assert video.fps_is_assumed == (name != "a.mp4")
    with Video(tmp_path / name, correction_for(CameraSettings(), fps=2)) as video:
        assert ([time_s for _, time_s in video.pictures()], video.fps_is_assumed) == ([0, 0.5, 1, 1.5], False)


def test_time_runs_on_where_two_recordings_were_joined(tmp_path):
    (tmp_path / "both.ts").write_bytes(2 * make_video(tmp_path / "a.ts").read_bytes())
    assert read(tmp_path / "both.ts")[0] == pytest.approx([frame / 10 for frame in range(40)])


def test_a_trimmed_video_is_not_called_truncated(tmp_path):
    ffmpeg("-ss", 3, "-i", make_video(tmp_path / "a.mp4", seconds=4), "-c", "copy", tmp_path / "b.mp4")
    times, video = read(tmp_path / "b.mp4")
    assert (len(times), video.stated_frames, video.damage) == (10, 40, None)


@pytest.mark.parametrize(("name", "options"), [("a.mp4", FASTSTART), ("a.mkv", ()), ("a.avi", ())])
def test_a_truncated_video_gives_its_start_and_says_so(tmp_path, name, options):
    times, video = read(cut(make_video(tmp_path / name, *options, seconds=4), 0.7))
    assert 15 < len(times) < 35
    assert f"is truncated: it breaks off after {len(times)} frames" in video.damage


def test_reading_goes_on_past_a_damaged_stretch(tmp_path):
    path = make_video(tmp_path / "a.mp4", "-g", 5, seconds=6)
    with path.open("r+b") as file:
        file.seek(path.stat().st_size // 2)
        file.write(bytes(5000))
    times, video = read(path)
    assert times[-1] == pytest.approx(5.9)
    assert "is damaged" in video.damage


def test_random_damage_never_crashes_or_turns_time_back(tmp_path):
    rng = random.Random(1)
    for name in ("a.mp4", "a.mkv", "a.avi"):
        whole = make_video(tmp_path / name, size="64x48", seconds=1).read_bytes()
        for _ in range(15):
            data = bytearray(whole[: rng.choice([None, rng.randrange(len(whole))])])
            place = rng.randrange(len(data))
            data[place : place + 20] = rng.randbytes(20)
            (tmp_path / name).write_bytes(data)
            try:
                times, _ = read(tmp_path / name)
            except FootfallError as error:
                assert name in str(error)
            else:
                assert times == sorted(set(times))


@pytest.mark.parametrize(
    ("name", "make", "message"),
    [
        ("a.mp4", lambda path: None, "No such file"),
        ("a.mp4", lambda path: path.touch(), "is empty"),
        ("a.mp4", lambda path: path.mkdir(), "is not a video"),
        ("a.mp4", lambda path: path.write_text("<html>Not found</html>"), "is not a video"),
        ("a.txt", lambda path: path.write_text("Dear reader,\n" * 500), "is not a video"),
        ("a.wav", lambda path: ffmpeg("-f", "lavfi", "-i", "sine=d=1", path), "is not a video"),
        ("a.png", lambda path: make_video(path, "-frames:v", 1), "is a still picture"),
        ("a.mp4", lambda path: cut(make_video(path), 0.5), "is truncated"),
        ("a.mp4", lambda path: make_video(path, size="8200x16", picture="color="), "from 16 to 8192 pixels"),
    ],
)
def test_what_is_not_a_video_gets_one_message(tmp_path, capfd, name, make, message):
    make(tmp_path / name)
    with pytest.raises(FootfallError, match=message):
        read(tmp_path / name)
    assert capfd.readouterr() == ("", "")


def test_opencv_is_configured_when_a_video_opens_and_not_on_import(tmp_path):
    program = """
import os, pathlib, sys, cv2
cv2.setNumThreads(3)
from footfall.camera.correction import correction_for
from footfall.camera.video import Video
print(cv2.getNumThreads(), os.environ.get("OPENCV_FFMPEG_LOGLEVEL"))
Video(pathlib.Path(sys.argv[1]))
print(cv2.getNumThreads(), os.environ.get("OPENCV_FFMPEG_LOGLEVEL"))
"""
    env = {name: value for name, value in os.environ.items() if name != "OPENCV_FFMPEG_LOGLEVEL"}
    printed = subprocess.check_output([sys.executable, "-c", program, make_video(tmp_path / "a.mp4")], env=env)
    assert printed.splitlines() == [b"3 None", b"1 -8"]


def test_playback_is_paced_by_speed_and_keeps_the_videos_clock(tmp_path, monkeypatch):
    now = [100.0]
    monkeypatch.setattr(playback, "time", type(time)("clock"))
    playback.time.monotonic = lambda: now[0]
    playback.time.sleep = lambda seconds: now.__setitem__(0, now[0] + seconds)
    path = make_video(tmp_path / "a.mp4", fps=2, seconds=1.5)
    reads = []
    with open_source(CameraSettings(str(path), speed=1 / 3)) as source, pytest.raises(EndOfVideo):
        while True:
            frame = source.read()
            reads.append((frame and frame.time_s, now[0]))
    assert reads == [(0.0, 100), (None, 101), (0.5, 101.5), (None, 102.5), (1.0, 103)]
    assert (source.live, source.fault, source.dropped) == (False, None, 0)

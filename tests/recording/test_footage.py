import stat
import threading

import numpy as np
import pytest

from footfall.base.errors import FootfallError
from footfall.camera.correction import Correction
from footfall.camera.video import Video
from footfall.recording import footage
from footfall.recording.footage import record
from support.appliance import TOWN, Day, town

OTHER = town(1)


def test_the_file_keeps_the_streets_time_through_a_gap_and_only_its_owner_can_read_it(tmp_path):
    day = Day(lambda day: iter(day.showing(3) + day.showing(1, None) + day.showing(5, OTHER)))
    assert record(day, tmp_path / "street.mp4", 4, 8, threading.Event()) == (4, "")
    with Video(tmp_path / "street.mp4") as video:
        frames = [(frame.time_s, frame.luma.astype(int)) for frame in video.frames()]
    assert (len(frames), frames[-1][0]) == (32, 31 / 8)
    assert np.abs(frames[0][1] - TOWN).mean() < 3 > np.abs(frames[16][1] - OTHER).mean()
    assert stat.S_IMODE((tmp_path / "street.mp4").stat().st_mode) == 0o600
    with pytest.raises(FootfallError, match="already exists"):
        record(day, tmp_path / "street.mp4", 4, 8, threading.Event())


def test_a_lost_camera_leaves_what_was_recorded(tmp_path):
    day = Day(lambda day: iter(day.showing(3.25) + day.showing(60, None)))
    assert record(day, tmp_path / "street.avi", 60, 4, threading.Event()) == (1.25, "no picture came (unplugged)")
    with Video(tmp_path / "street.avi") as video:
        assert len(list(video.pictures())) == 5


@pytest.mark.parametrize("name", ["a.mp4", "a.webm", "a.avi"])
def test_footage_that_was_turned_as_it_was_recorded_is_not_turned_again(tmp_path, name):
    record(Day(lambda day: iter(day.showing(4))), tmp_path / name, 1, 2, threading.Event(), rotate=90)
    with Video(tmp_path / name, Correction(rotate=90)) as video:
        assert video.rotate == 0


def test_it_leaves_room_for_the_counts(tmp_path, monkeypatch):
    monkeypatch.setattr(footage, "LEAST_FREE_BYTES", 10**18)
    with pytest.raises(FootfallError, match="nothing was recorded: the disk is nearly full"):
        record(Day(lambda day: iter(day.showing(9))), tmp_path / "street.mp4", 4, 4, threading.Event())
    assert list(tmp_path.iterdir()) == []

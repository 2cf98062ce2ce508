import csv
from pathlib import Path

import pytest

from footfall.base.errors import FootfallError
from footfall.counting.crossings import Crossing
from footfall.recording.outputs import Outputs, write_crossings, write_tracks
from footfall.recording.results import Box


def test_tracks_are_motchallenge_rows(tmp_path):
    write_tracks(tmp_path / "tracks.txt", [Box(1, 7, -3.0, 20.256, 30.0, 80.5)])
    assert (tmp_path / "tracks.txt").read_text() == "1,7,-3.00,20.26,30.00,80.50,1,-1,-1,-1\n"


@pytest.mark.parametrize(
    ("name", "cell"),
    [("=1+1", "'=1+1"), (" @SUM(A1)", "' @SUM(A1)"), ("-a", "'-a"), ("a-b", "a-b"), ('café, "north"', 'café, "north"')],
)
def test_a_line_name_stays_text_in_a_spreadsheet(tmp_path, name, cell):
    write_crossings(tmp_path / "c.csv", [Crossing(name, "in", 1.23456, 7)])
    rows = list(csv.reader((tmp_path / "c.csv").read_text("utf-8").splitlines()))
    assert rows == [["time_s", "line", "direction", "track"], ["1.235", cell, "in", "7"]]


@pytest.mark.parametrize(
    ("paths", "message"),
    [
        ({"render": "street.mp4"}, "--render street.mp4 would overwrite an input"),
        ({"tracks": "soft"}, "would overwrite an input"),
        ({"stats": "hard"}, "would overwrite an input"),
        ({"tracks": "a.txt", "crossings": "folder/../a.txt"}, "would overwrite the file for --tracks"),
        ({"crossings": "a.csv", "cyclists": "a.csv"}, "--cyclists a.csv would overwrite the file for --crossings"),
        ({"stats": "folder"}, "that is a folder"),
        ({"stats": "nowhere/a.json"}, "there is no folder nowhere"),
        ({"render": "a.gif"}, "must end in .webm"),
    ],
)
def test_a_bad_output_is_refused_before_anything_is_written(tmp_path, monkeypatch, paths, message):
    monkeypatch.chdir(tmp_path)
    video = tmp_path / "street.mp4"
    video.write_text("footage")
    Path("soft").symlink_to(video)
    Path("hard").hardlink_to(video)
    Path("folder").mkdir()
    with pytest.raises(FootfallError, match=message):
        Outputs(**{option: Path(name) for option, name in paths.items()}).check([video, None])
    assert sorted(path.name for path in tmp_path.iterdir()) == ["folder", "hard", "soft", "street.mp4"]


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs Linux")
def test_a_full_disk_is_one_message():
    with pytest.raises(FootfallError, match="cannot write /dev/full: No space left"):
        write_crossings(Path("/dev/full"), [])

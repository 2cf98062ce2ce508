import cv2
import numpy as np
import pytest
from typer.testing import CliRunner

from footfall.base.errors import FootfallError
from footfall_tools.cli import app
from footfall_tools.clips import Clip, find_clips
from footfall_tools.evaluation.matching import judge_detections, pair_up, score_tracks
from support.labelled import FRAMES, make_clip, truth


def run(*arguments):
    output = CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False).stdout
    return [[cell.strip() for cell in line.split("|")[1:-1]] for line in output.splitlines() if line.startswith("| ")]


def test_a_clip_is_scored_by_line_and_direction_and_its_curve_is_drawn(tmp_path):
    unseen = [[frame, 3, 100 + 6 * frame, 20, 20, 50, 1, 1, 1] for frame in range(1, FRAMES + 1)]
    rows = run("evaluate", make_clip(tmp_path / "street", [*truth(), *unseen]), "--curves", tmp_path / "curves.png")
    figures = dict(zip(rows[0], rows[2], strict=True))
    assert float(figures["MOTA"]) == pytest.approx(66.7, abs=2)
    assert float(figures["IDF1"]) == pytest.approx(80, abs=2)
    assert (figures["crossing F1"], figures["count error %"]) == ("80.0", "33.3")
    assert rows[-2:] == [
        ["street", "middle", "in", "2", "1", "1", "50.0"],
        ["street", "middle", "out", "1", "1", "1", "0.0"],
    ]
    assert cv2.imread(str(tmp_path / "curves.png")).std() > 10


def test_the_ablation_has_a_row_for_each_stage(tmp_path):
    rows = run("evaluate", make_clip(tmp_path / "street"), "--ablate")[-7:]
    changes = [row[0].partition(", ")[2] for row in rows]
    assert changes == ["", "no clipping", "no grid", "no cubes", "with verification", "no appearance", "cascade alone"]
    assert {row[-1] for row in rows} == {"2 / 2"}


def test_labels_without_ids_on_some_frames_give_misses_but_no_counts(tmp_path):
    clip = make_clip(tmp_path / "street", [[row[0], -1, *row[2:]] for row in truth() if row[0] % 10 == 5])
    (clip / "about.json").write_text('{"labelled_frames": {"first": 5, "step": 10, "last": 65}}')
    assert run("evaluate", clip)[2][3:] == ["0", "0", "-", "-", "-", "-", "-"]


def test_an_unknown_stage_is_named(tmp_path):
    with pytest.raises(FootfallError, match="no stage 'gird'"):
        run("evaluate", tmp_path, "--off", "gird")


def test_a_box_on_an_ignored_person_is_excused_and_a_second_box_on_anyone_is_not():
    labels = [[1, 1, 0, 0, 40, 100, 1, 1, 1], [1, 2, 200, 0, 40, 100, 0, 7, 1], [1, 3, 400, 0, 40, 100, 0, 3, 1]]
    clip = Clip(None, None, "", range(1, 2), np.array(labels, float))
    found = np.array([[1, rank, left, 0, 40, 100, rank] for rank, left in enumerate((3, 0, 200, 400))], float)
    assert score_tracks(pair_up(clip, found, [1]), identified=True) == (1, 0, 2, -100, 50)
    assert np.transpose(judge_detections(pair_up(clip, found, [1]))).tolist() == [[3, 0], [1, 1], [0, 0]]


@pytest.mark.parametrize(
    "text",
    [
        "1,2,3,4,5,6,1,1,1\n",
        "\ufeff1, 2, 3, 4, 5, 6\r\n\r\n,,,\r\n",
        "1,2,3,4,5,6,1,-1,-1,-1",
        "1,2,3,4,5,6,1,4.5,2.5,0",
    ],
)
def test_each_form_of_gt_txt_reads_the_same(tmp_path, text):
    (tmp_path / "video.mp4").touch()
    (tmp_path / "gt.txt").write_text(text, encoding="utf-8")
    assert find_clips(tmp_path)[0].rows.tolist() == [[1, 2, 3, 4, 5, 6, 1, 1, 1]]


@pytest.mark.parametrize("line", ["1;2;3;4;5;6", "0,2,3,4,5,6", "1,2,3,4,0,6", "1,2,3,4,nan,6", "1,2,3", "1,1,9,9,9,9"])
def test_a_wrong_row_is_named(tmp_path, line):
    (tmp_path / "video.mp4").touch()
    (tmp_path / "gt.txt").write_text(f"1,1,3,4,5,6\n{line}\n")
    with pytest.raises(FootfallError, match=r"gt\.txt, line 2"):
        find_clips(tmp_path)


def test_bench_accounts_for_every_frame_and_stage(tmp_path):
    rows = run("bench", make_clip(tmp_path / "street") / "video.mp4")
    crowds = rows.index(["people in view", "frames", "ms a frame"])
    assert {"scaling", "background", "clipping", "channels", "cascade", "tracking", "all"} <= {row[0] for row in rows}
    assert sum(int(row[1]) for row in rows[crowds + 2 :]) == FRAMES
    assert rows[-1][0] == "2.0"


def test_labels_on_every_fifth_frame_must_say_so(tmp_path):
    (tmp_path / "video.mp4").touch()
    (tmp_path / "gt.txt").write_text("".join(f"{frame},1,3,4,5,6\n" for frame in (2, 7, 12)))
    with pytest.raises(FootfallError, match='"first": 2, "step": 5'):
        find_clips(tmp_path)

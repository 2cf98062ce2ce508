import cv2
import numpy as np
import pytest
from typer.testing import CliRunner

from footfall.base.errors import FootfallError
from footfall.base.frame import Size
from footfall.counting.crossings import Crossing
from footfall.recording import count
from footfall.site.geometry import DEFAULT_LINES, Line
from footfall.vision.camera_model import CameraModel, figures
from footfall_tools.cli import app
from footfall_tools.clips import Clip, find_clips
from footfall_tools.evaluation.crossing_list import read_crossing_list
from footfall_tools.evaluation.crossings import TOLERANCE_S, score_lines, true_crossings, unspent
from footfall_tools.evaluation.matching import judge_detections, pair_up, score_tracks
from footfall_tools.evaluation.trial import ablations
from support.bundles import good, without_verifier
from support.labelled import FRAMES, make_clip, truth
from support.riders import RidersPipeline

HEADER = "line,direction,time_s,kind\n"


def run(*arguments):
    output = CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False).stdout
    return [[cell.strip() for cell in line.split("|")[1:-1]] for line in output.splitlines() if line.startswith("| ")]


def test_a_clip_is_scored_by_line_and_direction_and_its_curve_is_drawn(tmp_path):
    unseen = [[frame, 3, 100 + 6 * frame, 20, 20, 50, 1, 1, 1] for frame in range(1, FRAMES + 1)]
    rows = run("evaluate", make_clip(tmp_path / "street", [*truth(), *unseen]), "--curves", tmp_path / "curves.png")
    scores = dict(zip(rows[0], rows[2], strict=True))
    assert float(scores["MOTA"]) == pytest.approx(66.7, abs=2)
    assert float(scores["IDF1"]) == pytest.approx(80, abs=2)
    assert (scores["crossing F1"], scores["count error %"]) == ("80.0", "33.3")
    assert rows[-2:] == [
        ["street", "pedestrian", "middle", "in", "2", "1", "1", "50.0"],
        ["street", "pedestrian", "middle", "out", "1", "1", "1", "0.0"],
    ]
    assert cv2.imread(str(tmp_path / "curves.png")).std() > 10


@pytest.mark.parametrize("tilt_deg", [15, 60, 90])
def test_labelled_people_cross_where_they_stand_from_any_view(tilt_deg):
    """Each walks down the picture at 20 px a second, and their feet reach the line at 8 s."""
    size, times_s = Size(640, 480), np.arange(160) / 10
    camera, rows = CameraModel(6.0, np.radians(tilt_deg), 0.0, 512.0, 320.0, 240.0), []
    for number, x in enumerate((80, 200, 320, 440, 560)):
        feet = np.column_stack([np.full(160, x), 300 + 20 * (times_s - 8)])
        for frame, (middle, bottom, height) in enumerate(figures(camera, feet, np.full(160, 1.7)), 1):
            rows.append([frame, number, middle - 0.2 * height, bottom - height, 0.4 * height, height])
    crossings = true_crossings(np.array(rows), times_s, [Line("across", (0, 0.625), (1, 0.625))], size)
    assert [crossing.time_s for crossing in crossings] == pytest.approx([8] * 5, abs=TOLERANCE_S)


def test_the_ablation_has_a_row_for_each_stage(tmp_path):
    rows = run("evaluate", make_clip(tmp_path / "street"), "--ablate")[-8:]
    changes = [row[0].partition(", ")[2] for row in rows]
    assert changes == [
        "",
        "no clipping",
        "no network",
        "no grid",
        "no cubes",
        "with verification",
        "no appearance",
        "cascade alone",
    ]
    assert {row[-1] for row in rows} == {"2 / 2"}


def test_the_cascade_alone_has_no_network_and_a_model_without_one_has_no_row_for_it():
    assert list(ablations(good()))[-1].switches["network"] is False
    assert {"network": False} not in [tried.switches for tried in ablations(without_verifier())]


def test_listed_crossings_take_the_place_of_the_tracks_and_need_no_gt_txt(tmp_path):
    listed = (
        HEADER + "middle,in,0.5,pedestrian\nmiddle,in,3.4,pedestrian\nmiddle,out,3.4,unsure\nmiddle,out,6,cyclist\n"
    )
    for name in ("boxed", "unboxed"):
        (make_clip(tmp_path / name) / "crossings.csv").write_text(listed)
    (tmp_path / "unboxed/gt.txt").unlink()
    (tmp_path / "boxed/gt").mkdir()
    (tmp_path / "boxed/gt.txt").rename(tmp_path / "boxed/gt/gt.txt")
    rows = run("evaluate", tmp_path, "--curves", tmp_path / "curves.png")
    boxed, unboxed, both = rows[2:5]
    assert unboxed[2:] == ["-"] * 5 + ["66.7", "50.0", "1 / 2", "0.0", "100.0", "0 / 1"]
    assert (boxed[7:], both[2:7]) == (unboxed[7:], boxed[2:7])
    with pytest.raises(FootfallError, match=r"needs a clip with a gt\.txt"):
        run("evaluate", tmp_path / "unboxed", "--curves", tmp_path / "curves.png")
    (tmp_path / "unboxed/crossings.csv").write_text(HEADER + "middle,in,3400,pedestrian")
    with pytest.raises(FootfallError, match=r"3400, but the video lasts 7\.0 s"):
        run("evaluate", tmp_path / "unboxed")


def test_cyclists_are_scored_apart_in_the_clips_that_list_any(tmp_path, monkeypatch):
    """The pipeline counts a pedestrian in at 2 s, a cyclist out at 3 s, and a cyclist in at 4 s."""
    monkeypatch.setattr(count, "build_pipeline", lambda *_: RidersPipeline())
    walker, riders = "middle,in,2,pedestrian\n", "middle,out,3,cyclist\nmiddle,out,6,cyclist\nmiddle,in,4,unsure\n"
    for name, listed in (("riders", walker + riders), ("walkers", walker)):
        (make_clip(tmp_path / name) / "crossings.csv").write_text(HEADER + listed)
        (tmp_path / name / "gt.txt").unlink()
    heads, _, with_riders, without, both, *by_line = run("evaluate", tmp_path, "--no-survey")
    assert heads[-3:] == ["cyclist F1", "cyclist error %", "cyclists counted / true"]
    assert with_riders[-6:] == ["100.0", "0.0", "1 / 1", "66.7", "50.0", "1 / 2"]
    assert (without[-3:], both[-4:]) == (["-"] * 3, ["2 / 2", *with_riders[-3:]])
    assert [row for row in by_line if row[1] == "cyclist"] == [
        ["riders", "cyclist", "middle", "in", "0", "0", "0", "-"],
        ["riders", "cyclist", "middle", "out", "2", "1", "1", "50.0"],
    ]


def test_an_unsure_crossing_that_excused_a_pedestrian_cannot_also_excuse_a_cyclist():
    unsure, counted, true = ([Crossing("middle", "in", t, 0) for t in times] for times in ([5, 9], [5.2, 9], [9]))
    assert unspent(unsure, counted, true) == unsure[1:]


@pytest.mark.parametrize(
    ("counted", "true", "unsure", "expected"),
    [
        ([5], [], [5.9], (0, 0, 0)),
        ([5], [], [6.1], (0, 1, 0)),
        ([5], [5.9], [5], (1, 1, 1)),
        ([5, 5.2], [], [5], (0, 1, 0)),
        ([5, 5.2], [5], [5], (1, 1, 1)),
        ([], [], [5], (0, 0, 0)),
    ],
)
def test_an_unsure_crossing_excuses_one_count_that_matches_no_true_one(counted, true, unsure, expected):
    counted, true, unsure = ([Crossing("middle", "in", t, 0) for t in times] for times in (counted, true, unsure))
    assert score_lines(counted, true, DEFAULT_LINES, unsure)[0][2:] == expected


@pytest.mark.parametrize(
    "text",
    [
        HEADER + "middle,in,7.5,pedestrian\n",
        '\ufeffTime_s, Line, Direction, Kind, Note\r\n\r\n7.50, Middle, IN, Pedestrian, "a bag, and a dog"\r\n,,,,\r\n',
        "Monday, by hand\nline;direction;time_s;kind\nmiddle;in;7.5;pedestrian",
        "line\tdirection\ttime_s\tkind\tnote\nmiddle\tin\t7.5\tpedestrian\n",
    ],
)
def test_each_form_of_crossings_csv_reads_the_same(tmp_path, text):
    (tmp_path / "crossings.csv").write_bytes(text.encode())
    assert read_crossing_list(tmp_path / "crossings.csv", DEFAULT_LINES) == ([("middle", "in", 7.5, 0)], [], [])


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "no header row"),
        ("time_s,line,direction,track\n1,middle,in,1", "has no column kind"),
        (HEADER + "gate,in,1,pedestrian", "line 2: the line is 'gate', and must be one of middle"),
        (HEADER + "\nmiddle,left,1,pedestrian", "line 3: the direction is 'left'"),
        (HEADER + "middle,in,1,dog", "the kind is 'dog'"),
        (HEADER + "middle,in,1", "the kind is ''"),
        (HEADER + "middle,in,0:07,pedestrian", "time_s is '0:07'"),
        (HEADER + "middle,in,nan,pedestrian", "time_s is 'nan'"),
        (HEADER + "middle,in,-1,pedestrian", "time_s is '-1'"),
        (HEADER + 'middle,in,1,pedestrian,"tall\nmiddle,in,2,pedestrian', "check its quotation marks"),
        (HEADER + "middle,in,1,pedestrian,caf\xe9", "not UTF-8"),
    ],
)
def test_a_wrong_crossings_csv_is_refused_with_its_cause(tmp_path, text, cause):
    (tmp_path / "crossings.csv").write_bytes(text.encode("latin-1"))
    with pytest.raises(FootfallError, match=cause):
        read_crossing_list(tmp_path / "crossings.csv", DEFAULT_LINES)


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


@pytest.mark.parametrize("line", ["1|2|3|4|5|6", "0,2,3,4,5,6", "1,2,3,4,0,6", "1,2,3,4,nan,6", "1,2,3", "1,1,9,9,9,9"])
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

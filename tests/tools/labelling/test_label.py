import cv2
import numpy as np
import pytest
from rich.progress import Progress

from footfall.base.errors import FootfallError
from footfall_tools.clips import FRAME, RECTANGLE, find_clips
from footfall_tools.labelling.label import label_video
from footfall_tools.labelling.sorting import Found, Kind, sort_boxes
from support.walkers import Walker, draw_person, street_pictures

RED, BLUE = (30, 30, 190), (190, 40, 30)
NOTHING = np.empty((0, 5))


def coat_finder(_name):
    """Stands in for the network, which is too large to install for a test."""

    def find(picture):
        rows = []
        for coat in (RED, BLUE):
            left, top, width, height = cv2.boundingRect(
                (np.abs(picture - np.array(coat)).max(axis=2) < 30).astype(np.uint8)
            )
            rows.append([left, top - 0.45 * height, width, 2.3 * height, 0.99])
        return Found(np.array(rows), NOTHING)

    return find


def test_a_walker_is_labelled_and_a_mannequin_is_dropped(tmp_path):
    video, folder = tmp_path / "street.avi", tmp_path / "clips/monday"
    writer = cv2.VideoWriter(str(video), cv2.VideoWriter.fourcc(*"MJPG"), 10, (1280, 720))
    for picture in street_pictures([Walker(0.1, 0.9, 0.9, 0.3, RED)], 40, (1280, 720)):
        draw_person(picture, 640, 300, 200, BLUE, 1)
        writer.write(picture)
    writer.release()
    found = label_video(video, folder, "coats", coat_finder, 10, Progress(disable=True))

    assert found == {Kind.PEDESTRIAN: 10, Kind.STILL: 10}
    (clip,) = find_clips(tmp_path / "clips")
    assert list(clip.labelled) == clip.rows[:, FRAME].tolist() == list(range(1, 40, 4))
    left, _, width, _ = clip.rows[clip.pedestrians, RECTANGLE].T
    assert left + width / 2 == pytest.approx(1280 * np.linspace(0.1, 0.9, 40)[::4], abs=6)
    assert clip.video.read_bytes() == video.read_bytes()
    assert cv2.imread(str(folder / "sheet.jpg")).shape == (36 + 3 * 270, 1920, 3)
    with pytest.raises(FootfallError, match="already exists"):
        label_video(video, folder, "coats", coat_finder, 10, Progress(disable=True))


def test_riders_and_doubtful_boxes_are_set_apart_and_a_poster_in_new_light_still_never_moves():
    street = next(street_pictures([], 1))
    draw_person(street, 560, 300, 150, BLUE, 1)
    picture = (0.7 * street).astype(np.uint8)
    for x in (100, 250, 400):
        draw_person(picture, x, 300, 150, RED, 1)
    people = np.array([[x - 30, 150, 60, 150, score] for x, score in ((100, 0.9), (250, 0.5), (400, 0.9), (560, 0.9))])
    labels = sort_boxes(Found(people, np.array([[340, 220, 120, 100, 0.9]])), picture, street)
    assert [label.kind for label in labels] == [Kind.PEDESTRIAN, Kind.DOUBTFUL, Kind.RIDER, Kind.STILL]

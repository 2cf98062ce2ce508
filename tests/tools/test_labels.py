"""Labels as other tools and spreadsheets write them."""

import json

import cv2
import numpy as np
import pytest

from footfall.base.errors import FootfallError
from footfall_tools.clips import CLASS, find_clips, read_labels
from footfall_tools.training.library import read_coco
from footfall_tools.training.recipe import load_recipe

ROWS = "1,1,10.5,20,30,60,1,1,1.0\n1,2,50,20,30,60,1,2,1.0\n1,3,90,20,30,60,1,3,0.0\n"
WHOLE, HIDDEN = [1, 2, 10, 20], [20, 2, 10, 20]


def write(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)
    return folder


@pytest.mark.parametrize(
    "text",
    [
        ROWS.replace(",", ";") + ";;;;\n",
        ROWS.replace(",", "\t"),
        ROWS.replace(",", ",\t"),
        ROWS.replace(",", ";").replace(".", ","),
        ROWS.replace(",", "\t").replace(".", ","),
    ],
    ids=["semicolons", "tabs", "aligned", "decimal commas", "tabs and decimal commas"],
)
def test_gt_reads_the_same_from_a_spreadsheet(tmp_path, text):
    rows = read_labels(write(tmp_path, {"gt.txt": text}) / "gt.txt")
    assert rows.tolist() == np.loadtxt(ROWS.splitlines(), delimiter=",").tolist()


@pytest.mark.parametrize("place", ["", "gt/"])
def test_cvats_classes_are_read_by_their_names(tmp_path, place):
    files = {"video.mp4": "", f"{place}gt.txt": ROWS, f"{place}labels.txt": "dog\nPerson\ncar"}
    for folder in (write(tmp_path / "street", files), tmp_path):
        (clip,) = find_clips(folder)
        assert (clip.place, clip.rows[:, CLASS].tolist()) == ("street", [8, 1, 3])
        assert clip.pedestrians.tolist() == [False, True, False]


def test_the_only_class_is_people_whatever_its_name(tmp_path):
    write(tmp_path, {"gt.txt": ROWS.splitlines()[0], "labels.txt": "Fussgaenger\n"})
    assert read_labels(tmp_path / "gt.txt")[:, CLASS].tolist() == [1]


@pytest.mark.parametrize(
    ("files", "words"),
    [
        ({"labels.txt": "dog\nwalker\ncar"}, "no line that says person or pedestrian"),
        ({"gt.txt": "1;1;1.050;20,5;30;60"}, "unclear which mark is the decimal one, as in 1.050"),
        ({"gt.txt": "1\t1\t1,050\t20\t30\t60"}, "unclear which mark"),
        ({"gt.txt": '1,1,"1,050",20,30,60'}, "line 1: expected the numbers"),
        ({"labels.txt": "person\ncar"}, "line 3: the labels.txt beside it names no class 3"),
        ({"about.json": '{"labelled_frames": {"first": 9, "last": 1}}'}, "last labelled frame is before the first"),
        ({"labels.txt/a": ""}, "cannot read .*labels.txt: Is a directory"),
        ({"about.json": '{"notes": ' + "[" * 100_000}, "about.json: its lists or objects are nested too deeply"),
    ],
)
def test_a_clip_that_cannot_be_understood_is_refused(tmp_path, files, words):
    with pytest.raises(FootfallError, match=words):
        find_clips(write(tmp_path, {"video.mp4": "", "gt.txt": ROWS, **files}))


@pytest.mark.parametrize(
    ("text", "words"),
    [("a = " + "[" * 5000, "nested too deeply"), ("a." * 5000 + "a = 1", "over 64 parts")],
    ids=["lists", "key"],
)
def test_a_recipe_without_end_is_refused(tmp_path, text, words):
    with pytest.raises(FootfallError, match=words):
        load_recipe(write(tmp_path, {"recipe.toml": text}) / "recipe.toml")


@pytest.mark.parametrize(
    ("coco_file", "file_name", "image", "occluded"),
    [
        ("annotations.json", "a.png", "images/a.png", {"occluded": True}),
        ("annotations.json", "images/a.png", "images/a.png", {"iscrowd": 1}),
        ("result.json", "images\\a.png", "images/a.png", {"iscrowd": 1}),
        ("annotations/instances_default.json", "a.png", "images/a.png", {"attributes": {"occluded": True}}),
        ("annotations/instances_Train.json", "a.png", "images/Train/a.png", {"attributes": {"occluded": True}}),
    ],
)
def test_coco_is_read_as_cvat_and_label_studio_export_it(tmp_path, coco_file, file_name, image, occluded):
    annotations = [
        {"image_id": 0, "category_id": 0, "bbox": WHOLE, "attributes": {"occluded": False, "rotation": 0.0}},
        {"image_id": 0, "category_id": 0, "bbox": HIDDEN, **occluded},
        {"image_id": 0, "category_id": 1, "bbox": [5, 5, 5, 5]},
    ]
    categories = [{"id": 0, "name": "Person"}, {"id": 1, "name": "Car"}]
    coco = {"images": [{"id": 0, "file_name": file_name}], "annotations": annotations, "categories": categories}
    write(tmp_path, {coco_file: json.dumps(coco), image: ""})
    cv2.imwrite(str(tmp_path / image), np.zeros((40, 40, 3), np.uint8))
    ((picture, _),) = read_coco(tmp_path)
    assert (picture.people.tolist(), picture.ignored.tolist()) == ([WHOLE], [HIDDEN])

"""Reads a labelled clip: a folder with a video, a MOTChallenge gt.txt, and perhaps about.json and site.toml.

A clip that is only evaluated may have a list of its crossings in place of gt.txt.
"""

import csv
import re
from collections.abc import Iterator, Mapping, Sequence
from itertools import islice
from pathlib import Path
from typing import Annotated, NamedTuple

import msgspec
import numpy as np

from footfall.base.arrays import Bools, Bytes, Doubles
from footfall.base.errors import FootfallError
from footfall.camera.video import Video
from footfall_tools.class_names import PEDESTRIAN, read_classes
from footfall_tools.json_files import read_json
from footfall_tools.text_files import read_text

Positive = Annotated[int, msgspec.Meta(ge=1)]
FRAME, IDENTITY, RECTANGLE, CONFIDENCE, CLASS = 0, 1, slice(2, 6), 6, 7
HEADER = "frame,id,left,top,width,height,conf,class,visibility"
COLUMNS = 9
MAYBE_THOUSANDS = re.compile(r"[1-9]\d{0,2}[.,]\d{3}")
LABELS_FOLDER = "gt"  # where MOTChallenge and CVAT put gt.txt


class LabelledFrames(msgspec.Struct):
    first: Positive = 1
    step: Positive = 1
    last: Positive = 2**31

    def __post_init__(self) -> None:
        if self.last < self.first:
            raise ValueError("the last labelled frame is before the first")


class About(msgspec.Struct):
    place: str = ""
    labelled_frames: LabelledFrames | None = None


class Clip(NamedTuple):
    folder: Path
    video: Path
    place: str
    labelled: range  # frame numbers, from 1; empty if there is no gt.txt
    rows: Doubles

    @property
    def pedestrians(self) -> Bools:
        return is_pedestrian(self.rows)


def is_pedestrian(rows: Doubles) -> Bools:
    """Which rows are people to find. The others are regions to ignore."""
    return (rows[:, CONFIDENCE] > 0) & (rows[:, CLASS] == PEDESTRIAN)


def numbered_pictures(video: Video, numbers: range) -> Iterator[tuple[int, Bytes]]:
    """The frames with these numbers, counted from 1 as in gt.txt, each as a BGR picture of its own."""
    chosen = islice(video.pictures(), numbers.start - 1, None, numbers.step)
    return ((number, picture.bgr.copy()) for number, picture in zip(numbers, chosen, strict=False))


def find_clips(folder: Path, truths: Sequence[str] = ("gt.txt",)) -> list[Clip]:
    """The clip in a folder, or those in its subfolders. A clip has at least one of the files in `truths`."""
    for depth in ("", "*/"):
        folders = {path.parent for name in truths for path in folder.glob(depth + name)}
        apart = (path.parent for path in folder.glob(f"{depth}{LABELS_FOLDER}/gt.txt"))
        if folders := folders | {labels.parent for labels in apart if not any(labels.glob("video.*"))}:
            return [_read_clip(each) for each in sorted(folders)]
    raise FootfallError(f"There is no {' or '.join(truths)} in {folder} or in its subfolders.")


def _read_clip(folder: Path) -> Clip:
    videos = sorted(folder.glob("video.*"))
    if len(videos) != 1:
        raise FootfallError(f"{folder} needs one video, named like video.mp4, and has {len(videos)}.")
    path = folder / "about.json"
    about = read_json(path, About) if path.exists() else About()
    place = about.place or folder.name
    labels = next(filter(Path.exists, (folder / "gt.txt", folder / LABELS_FOLDER / "gt.txt")), None)
    if labels is None:
        return Clip(folder, videos[0], place, range(0), np.empty((0, COLUMNS)))
    rows = read_labels(labels)
    steps = np.diff(np.unique(rows[:, FRAME]))
    if about.labelled_frames is None and len(steps) > 1 and steps.min() > 1:
        raise FootfallError(
            f"{labels} labels no two frames in a row. Say which are labelled in {path}, for instance "
            f'{{"labelled_frames": {{"first": {rows[:, FRAME].min():.0f}, "step": {steps.min():.0f}}}}}'
        )
    frames = about.labelled_frames or LabelledFrames()
    labelled = range(frames.first, frames.last + 1, frames.step)
    return Clip(folder, videos[0], place, labelled, rows)


def read_labels(path: Path) -> Doubles:
    """The rows of a MOTChallenge file, each with all the columns of HEADER.

    CVAT numbers the classes by a labels.txt beside it. They are returned as MOTChallenge's.
    """
    rows, seen, names = [], set(), path.with_name("labels.txt")
    classes = read_classes(names) if names.exists() else None
    for number, line in enumerate(_with_commas(read_text(path), path).splitlines(), 1):
        if line.strip(", \t"):
            rows.append(_read_row(line, classes, f"{path}, line {number}"))
            frame, identity = rows[-1][FRAME], rows[-1][IDENTITY]
            if identity >= 0 and (frame, identity) in seen:
                raise FootfallError(f"{path}, line {number}: id {identity:g} is already in frame {frame:g}.")
            seen.add((frame, identity))
    return np.array(rows).reshape(-1, COLUMNS)


def _read_row(line: str, classes: Mapping[int, int] | None, where: str) -> list[float]:
    """Files of 2015 stop after `conf`, or go on with -1 or a position in the world; they hold only pedestrians."""
    try:
        row = [float(field.strip(' \t"')) for field in next(csv.reader([line.rstrip(", \t")], skipinitialspace=True))]
    except (ValueError, csv.Error):
        row = []
    if not 6 <= len(row) <= 10 or not np.isfinite(row).all():
        raise FootfallError(f"{where}: expected the numbers {HEADER} but found {line[:60]!r}.")
    if row[FRAME] < 1 or row[FRAME] % 1 or min(row[4:6]) <= 0:
        raise FootfallError(f"{where}: frames are whole numbers from 1, and a box needs a width and a height.")
    if len(row) == 10 or row[CLASS : CLASS + 1] == [-1]:
        row = row[:CLASS]
    if classes and len(row) > CLASS:
        if row[CLASS] not in classes:
            raise FootfallError(f"{where}: the labels.txt beside it names no class {row[CLASS]:g}.")
        row[CLASS] = classes[int(row[CLASS])]
    return row + [1.0] * (COLUMNS - len(row))


def _with_commas(text: str, path: Path) -> str:
    """A spreadsheet that puts semicolons or tabs between numbers may write decimal commas in them."""
    if ";" not in text and ("\t" not in text or re.search(r",\t|\t,", text)):
        return text
    marked = re.findall(r"\d*[.,][\d.,]*", text)
    doubtful = [number for number in marked if MAYBE_THOUSANDS.fullmatch(number)]
    if ("," in text and "." in text) or (doubtful and doubtful == marked):
        raise FootfallError(
            f"{path}: it is unclear which mark is the decimal one, as in {(doubtful or marked)[0]}. "
            "Save it with commas between the columns, decimal points, and no thousands separators."
        )
    return text.replace(",", ".").replace(";" if ";" in text else "\t", ",")

"""Turns a recording into a clip that `train` and `evaluate` read."""

import json
import math
import shutil
from collections import Counter
from collections.abc import Callable
from pathlib import Path
from tempfile import TemporaryDirectory

import cv2
import numpy as np
from rich.progress import Progress

from footfall.base.arrays import Bytes
from footfall.base.errors import FootfallError
from footfall.camera.video import Video
from footfall.vision.median import median_of
from footfall_tools.clips import numbered_pictures
from footfall_tools.labelling.sheet import contact_sheet
from footfall_tools.labelling.sorting import Found, Kind, Label, sort_boxes

SHEET = "sheet.jpg"
LONGEST_SIDE_PX = 1024  # of the frames held in memory
MEDIAN_FRAMES = 41
COLUMNS = {Kind.PEDESTRIAN: "1,1,1", Kind.RIDER: "0,2,1", Kind.DOUBTFUL: "0,1,1"}  # conf, class, visibility


def label_video(
    video: Path,
    folder: Path,
    teacher_name: str,
    load_teacher: Callable[[str], Callable[[Bytes], Found]],
    most_frames: int,
    progress: Progress,
) -> Counter[Kind]:
    """The folder appears whole or not at all. Returns the number of boxes of each kind."""
    if folder.exists():
        raise FootfallError(f"{folder} already exists: name a new folder for the clip")
    numbers, pictures, scale = _sample(video, most_frames)
    folder.parent.mkdir(parents=True, exist_ok=True)
    teacher = load_teacher(teacher_name)
    street = median_of(pictures[:: math.ceil(len(pictures) / MEDIAN_FRAMES)])
    frames = [
        (number, picture, sort_boxes(teacher(picture), picture, street))
        for number, picture in progress.track(list(zip(numbers, pictures, strict=True)), description="Labelling")
    ]
    about = {
        "labels": f"Model-labelled by {teacher_name}. Only the frames listed are labelled.",
        "labelled_frames": {"first": numbers[0], "step": numbers.step, "last": numbers[-1]},
    }
    with TemporaryDirectory(dir=folder.parent) as scratch:
        draft = Path(scratch, "clip")
        draft.mkdir()
        shutil.copyfile(video, draft / f"video{video.suffix or '.mp4'}")
        (draft / "gt.txt").write_text("".join(_rows(number, labels, scale) for number, _, labels in frames))
        (draft / "about.json").write_text(json.dumps(about, indent=1) + "\n")
        (draft / SHEET).write_bytes(cv2.imencode(".jpg", contact_sheet(frames))[1].tobytes())
        draft.rename(folder)
    return Counter(label.kind for _, _, labels in frames for label in labels)


def _sample(path: Path, most_frames: int) -> tuple[range, list[Bytes], float]:
    """Evenly spread frames' numbers and pictures, and how much the pictures were shrunk."""
    with Video(path) as video:
        length = sum(1 for _ in video.pictures())
        if video.damage:
            raise FootfallError(video.damage)
    numbers = range(1, length + 1, math.ceil(length / most_frames))
    with Video(path) as video:
        scale = min(1.0, LONGEST_SIDE_PX / max(video.size))
        pictures = [
            np.asarray(cv2.resize(picture, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA), np.uint8)
            for _, picture in numbered_pictures(video, numbers)
        ]
    return numbers, pictures, scale


def _rows(frame: int, labels: list[Label], scale: float) -> str:
    return "".join(
        f"{frame},-1,{','.join(f'{value / scale:.1f}' for value in rectangle)},{COLUMNS[kind]}\n"
        for rectangle, kind in labels
        if kind in COLUMNS
    )

"""`footfall-tools render`: writes rendered clips in the form that `footfall-tools evaluate` reads."""

import math
from pathlib import Path

import msgspec
import numpy as np

from footfall.base.errors import FootfallError
from footfall.camera.scaling import to_bgr
from footfall.camera.writer import VideoWriter
from footfall.vision.boxes import rectangles
from footfall_tools.class_names import DISTRACTOR, MOTORBIKE, PEDESTRIAN, RIDER
from footfall_tools.rendering.actors import Kind
from footfall_tools.rendering.footage import Footage, Wishes, findable, true_crossings


def write_clip(folder: Path, seed: int, duration_s: float, wishes: Wishes) -> None:
    try:
        folder.mkdir(parents=True)
    except OSError as error:
        raise FootfallError(f"Cannot make the folder {folder}: {error.strerror}.") from error
    footage = Footage(seed, duration_s, wishes)
    size, labels = footage.conditions.size, []
    with VideoWriter(folder / "video.mp4", footage.fps, size) as writer:
        for frame, people in footage.frames():
            writer.write(to_bgr(frame))
            labels.append(people)

    everyone = np.concatenate(labels)
    classes = np.select(
        [everyone["kind"] == Kind.RIDER, everyone["kind"] == Kind.MOTORCYCLIST, findable(everyone, size)],
        [RIDER, MOTORBIKE, PEDESTRIAN],
        DISTRACTOR,
    )
    frames = np.repeat(np.arange(len(labels)) + 1, [len(each) for each in labels])
    rows = frames, everyone["number"], rectangles(everyone), classes == PEDESTRIAN, classes, everyone["visible"]
    np.savetxt(folder / "gt.txt", np.column_stack(rows), "%d,%d,%.1f,%.1f,%.1f,%.1f,%d,%d,%.2f")
    crossings = true_crossings(labels, footage.fps, footage.lines, size)
    listed = "".join(f"{c.line},{c.direction},{c.time_s:.2f},{kind}\n" for c, kind in crossings)
    (folder / "crossings.csv").write_text(f"line,direction,time_s,kind\n{listed}")
    tables = (
        f'[[lines]]\nname = "{line.name}"\nfrom = {list(line.start)}\nto = {list(line.end)}\n' for line in footage.lines
    )
    (folder / "site.toml").write_text("\n".join(tables))
    camera = footage.conditions.camera
    about = {
        "seed": seed,
        "camera_height_m": round(camera.height_m, 2),
        "tilt_deg": round(math.degrees(camera.tilt), 1),
        "roll_deg": round(math.degrees(camera.roll), 1),
        "field_of_view_deg": round(2 * math.degrees(math.atan(size.width / 2 / camera.focal_px)), 1),
    }
    (folder / "about.json").write_bytes(msgspec.json.format(msgspec.json.encode(about)))

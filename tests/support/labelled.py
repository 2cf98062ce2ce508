"""Labelled clips and stills of drawn walkers."""

import json

import cv2
import numpy as np

from support.walkers import Walker, film_street, street_pictures

SIZE = (640, 360)
FRAMES = 70
WALKERS = [Walker(0.1, 0.9, 0.9, 0.3, (40, 40, 150)), Walker(0.85, 0.15, 0.5, 0.2, (140, 60, 30))]


def truth(walkers=WALKERS, frames=FRAMES):
    for frame in range(frames):
        for number, walker in enumerate(walkers, 1):
            x, height = (
                np.interp(frame, (0, frames - 1), (walker.from_x, walker.to_x)) * SIZE[0],
                walker.height * SIZE[1],
            )
            yield [frame + 1, number, x - 0.2 * height, walker.y * SIZE[1] - height, 0.4 * height, height, 1, 1, 1]


def make_clip(folder, rows=None):
    folder.mkdir(parents=True)
    film_street(folder / "video.mp4", WALKERS, FRAMES, SIZE)
    np.savetxt(folder / "gt.txt", list(truth()) if rows is None else rows, "%g", ",")
    return folder


def make_stills(folder, pictures, boxes):
    (folder / "images").mkdir(parents=True)
    for number, picture in enumerate(pictures):
        cv2.imwrite(str(folder / "images" / f"{number}.png"), picture)
    images = [{"id": number, "file_name": f"{number}.png"} for number in range(len(pictures))]
    annotations = [{"image_id": number, "bbox": box} for number, box in boxes]
    (folder / "annotations.json").write_text(json.dumps({"images": images, "annotations": annotations}))


def make_training_data(root):
    make_clip(root / "clips" / "street")
    make_stills(
        root / "people", list(street_pictures(WALKERS, 6, SIZE)), [(row[0] - 1, row[2:6]) for row in truth(frames=6)]
    )
    noise = np.random.default_rng(0).integers(256, size=(6, 24, 32, 3), dtype=np.uint8)
    make_stills(root / "empty", [cv2.resize(picture, (320, 240)) for picture in noise], [])
    return root

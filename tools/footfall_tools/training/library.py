"""Loads a recipe's stills and clips into memory, as the raw material of training scenes."""

from collections import defaultdict
from collections.abc import Collection, Iterator
from pathlib import Path
from typing import NamedTuple

import cv2
import msgspec
import numpy as np

from footfall.base.arrays import Bytes, Doubles
from footfall.base.errors import FootfallError
from footfall.camera.video import Video
from footfall.vision.median import median_of
from footfall_tools.class_names import PEDESTRIAN, RIDER, class_named
from footfall_tools.clips import CLASS, FRAME, RECTANGLE, Clip, find_clips, numbered_pictures
from footfall_tools.json_files import read_json
from footfall_tools.training.cutouts import Cutout, cut_by_difference, cut_by_mask
from footfall_tools.training.recipe import Data

MEDIAN_FRAMES = 21  # the labelled frames around each one, whose median is its empty street
LONGEST_SIDE_PX = 960
BELOW_RIDER = 0.13  # of the height of a box on a rider alone; the ground is this far below it
NO_RECTANGLES = np.empty((0, 4))
COCO_FILES = ("annotations.json", "result.json", "annotations/instances_*.json")  # ours, Label Studio's and CVAT's


class Picture(NamedTuple):
    image: Bytes  # BGR
    people: Doubles = NO_RECTANGLES  # left, top, width, height
    ignored: Doubles = NO_RECTANGLES
    street: Bytes | None = None  # the same view when empty
    riders: Doubles = NO_RECTANGLES  # they are among the ignored too


class Library(NamedTuple):
    clips: list[list[Picture]]
    stills: list[Picture]
    backdrops: list[Picture]
    cutouts: list[list[Cutout]]  # by where they came from
    riders: list[Picture]  # whose people all ride; anyone else in them is ignored


class CocoImage(msgspec.Struct):
    id: int
    file_name: str
    mask_file: str | None = None


class CocoAttributes(msgspec.Struct, frozen=True):
    occluded: bool | int = False


class CocoAnnotation(msgspec.Struct):
    image_id: int
    bbox: tuple[float, float, float, float]
    id: int | None = None
    category_id: int = 1
    iscrowd: bool | int = 0
    occluded: bool | int = 0
    attributes: CocoAttributes = CocoAttributes()  # where CVAT puts `occluded`
    mask_id: int = 1


class CocoCategory(msgspec.Struct):
    id: int
    name: str


class Coco(msgspec.Struct):
    images: list[CocoImage]
    annotations: list[CocoAnnotation] = []
    categories: list[CocoCategory] = []


def load_library(data: Data, root: Path) -> Library:
    library = Library([], [], [], [], [])
    clips = [clip for folder in data.clips for clip in find_clips(root / folder)]
    if unknown := set(data.hold_out) - {clip.place for clip in clips}:
        raise FootfallError(f"hold_out names places that no clip has: {', '.join(sorted(unknown))}.")
    riders = {root / folder: numbers for folder, numbers in data.riders.items()}
    if strays := set(riders) - {clip.folder for clip in clips} - {root / folder for folder in data.stills}:
        raise FootfallError(f"riders names {min(strays)}, which is not among the recipe's clips or stills.")
    library.clips.extend(
        _clip_pictures(clip, data.frames_per_clip, riders.get(clip.folder, ()))
        for clip in clips
        if clip.place not in data.hold_out
    )
    library.riders.extend(_of_riders(p) for pictures in library.clips for p in pictures if len(p.riders))
    moving = [
        (p.image, p.street, p.people, p.ignored) for pictures in library.clips for p in pictures if p.street is not None
    ]
    library.cutouts.append([cutout for frame in moving for cutout in cut_by_difference(*frame)])
    for folder in data.stills:
        stills = list(read_coco(root / folder, riders.get(root / folder, ())))
        library.stills.extend(p for p, cutouts in stills if len(p.people) and not (cutouts and data.paste))
        library.riders.extend(_of_riders(p) for p, _ in stills if len(p.riders))
        library.cutouts.append([cutout for _, cutouts in stills for cutout in cutouts])
    for folder in data.backdrops:
        library.backdrops.extend(p for p, _ in read_coco(root / folder) if not len(p.people) + len(p.ignored))
    library.cutouts[:] = filter(None, library.cutouts if data.paste else [])
    if not library.clips and not library.backdrops:
        raise FootfallError("The recipe needs clips or backdrops, since it takes its negatives from them.")
    if not (library.stills or library.cutouts or any(len(p.people) for pictures in library.clips for p in pictures)):
        raise FootfallError("The recipe's data has no labelled person.")
    return library


def _of_riders(picture: Picture) -> Picture:
    """A rider's label holds only the person, so it is lengthened to the ground, where a rendered rider's ends."""
    others = picture.ignored[~(picture.ignored[:, None] == picture.riders).all(axis=2).any(axis=1)]
    riders = picture.riders * (1, 1, 1, 1 + BELOW_RIDER)
    return Picture(picture.image, riders, np.vstack([picture.people, others]), picture.street)


def _read_image(path: Path, flags: int = cv2.IMREAD_COLOR) -> Bytes:
    image = cv2.imread(str(path), flags) if path.is_file() else None
    if image is None:
        raise FootfallError(f"The image {path} is missing or cannot be decoded.")
    return np.asarray(image, np.uint8)


def shrunk(picture: Picture, longest_px: int = LONGEST_SIDE_PX) -> Picture:
    scale = longest_px / max(picture.image.shape)
    if scale >= 1:
        return picture
    image = cv2.resize(picture.image, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
    return Picture(
        np.asarray(image, np.uint8), picture.people * scale, picture.ignored * scale, riders=picture.riders * scale
    )


def read_coco(folder: Path, rider_ids: Collection[int] = ()) -> Iterator[tuple[Picture, list[Cutout]]]:
    path = _coco_file(folder)
    coco = read_json(path, Coco)
    other_things = {category.id for category in coco.categories if class_named(category.name) != PEDESTRIAN}
    by_image = defaultdict(list)
    for annotation in coco.annotations:
        if annotation.category_id not in other_things and min(annotation.bbox[2:]) > 0:
            by_image[annotation.image_id].append(annotation)
    for entry in coco.images:
        image, annotations = _read_image(_image_file(folder, path, entry.file_name)), by_image[entry.id]
        riders = [a for a in annotations if a.id in rider_ids]
        ignored = [a for a in annotations if a.iscrowd or a.occluded or a.attributes.occluded or a in riders]
        people = [a for a in annotations if a not in ignored]
        cutouts = []
        if entry.mask_file:
            mask = _read_image(folder / "masks" / entry.mask_file, cv2.IMREAD_GRAYSCALE)
            if mask.shape != image.shape[:2]:
                raise FootfallError(f"The mask {folder / 'masks' / entry.mask_file} is not the size of its image.")
            cutouts = [cut_by_mask(image, mask == a.mask_id) for a in people if (mask == a.mask_id).any()]
        yield shrunk(Picture(image, _boxes(people), _boxes(ignored), riders=_boxes(riders))), cutouts


def _coco_file(folder: Path) -> Path:
    found = next(filter(None, (sorted(folder.glob(pattern)) for pattern in COCO_FILES)), [folder / COCO_FILES[0]])
    if len(found) > 1:
        raise FootfallError(f"{folder} has {len(found)} subsets. Export each to a folder of its own.")
    return found[0]


def _image_file(folder: Path, coco_file: Path, name: str) -> Path:
    """Label Studio's names start with images/, and CVAT has a folder in there for each subset."""
    name, subset = name.replace("\\", "/"), coco_file.stem.removeprefix("instances_")
    places = (folder / "images" / name, folder / "images" / subset / name, folder / name)
    return next(filter(Path.is_file, places), places[0])


def _boxes(annotations: list[CocoAnnotation]) -> Doubles:
    return np.array([annotation.bbox for annotation in annotations]).reshape(-1, 4)


def _clip_pictures(clip: Clip, most_frames: int, rider_frames: Collection[int]) -> list[Picture]:
    pictures = []
    with Video(clip.video) as video:
        labelled = range(clip.labelled.start, min(clip.labelled.stop, video.stated_frames + 1), clip.labelled.step)
        for number, image in numbered_pictures(video, labelled[:: len(labelled) // most_frames + 1]):
            here = clip.rows[:, FRAME] == number
            people, ignored = (clip.rows[here & kind, RECTANGLE] for kind in (clip.pedestrians, ~clip.pedestrians))
            riders = clip.rows[here & (clip.rows[:, CLASS] == RIDER) & (number in rider_frames), RECTANGLE]
            pictures.append(shrunk(Picture(image, people, ignored, riders=riders)))
    if not pictures:
        raise FootfallError(f"No labelled frame could be read from {clip.video}.")
    for group in np.array_split(np.arange(len(pictures)), max(1, round(len(pictures) / MEDIAN_FRAMES))):
        street = median_of([pictures[i].image for i in group])
        for i in group:
            pictures[i] = pictures[i]._replace(street=street)
    return pictures

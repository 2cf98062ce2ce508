"""Takes labelled patches from a scene for the verifier: the cascade's hits, and the boxes that tracks would propose."""

from collections.abc import Callable

import numpy as np
from numpy.random import Generator
from rich.progress import Progress

from footfall.base.arrays import Bytes, Doubles
from footfall.kernels.jit import kernel
from footfall.vision.boxes import (
    Box,
    Boxes,
    Detections,
    Hits,
    boxes_at,
    breadth,
    broad_overlap,
    coordinates,
    from_rectangles,
    overlaps,
    plain_boxes,
)
from footfall.vision.network import PATCH_SHAPE
from footfall.vision.network_input import cut_input
from footfall.vision.verifier import OFFSET_UNIT, SAME_PROPOSAL, Verifier
from footfall_tools.rendering.actors import Kind
from footfall_tools.rendering.footage import findable
from footfall_tools.training.samples import Sampler, View
from footfall_tools.training.scenes import Scene

# What the network should give. NaN is not known, or does not apply.
TARGET = np.dtype([("person", "f4"), ("box", "f4", 3), ("shift", "f4", 2), ("rider", "f4"), ("motor", "f4")])

# Between these overlaps a box goes from showing nobody to showing a person, and from the first it learns their box.
NOBODY_OVERLAP, PERSON_OVERLAP = 0.3, 0.5
LEAST_HEIGHT_PX = 21  # anyone smaller is neither a person to find nor a mistake
# The most patches of each kind from one scene, so that crowds of small people do not outweigh the rest.
HITS, TRACKS, LOST_TRACKS, MISTAKES, CORRECTED = 22, 12, 4, 12, 5
FEWEST_PATCHES_PER_SCENE = 4  # data that gives fewer is taken to be exhausted
SIZE_FAVOUR = 1.2  # in score, for each e-fold of height; there are far more small windows than large ones
JITTER = np.array([0.045, 0.055, 0.07])  # of a followed track's box: across, down and height
WIDE_JITTER, WIDE_SHARE = 2.4, 0.35


def no_patches(room: int) -> tuple[Bytes, np.ndarray]:
    return np.empty((room, *PATCH_SHAPE), np.uint8), np.empty(room, TARGET)


def gather(
    sampler: Sampler,
    take: Callable[[View], tuple[Bytes, np.ndarray]],
    patches: Bytes,
    targets: np.ndarray,
    progress: Progress,
) -> int:
    """Fill the two arrays as far as the data allows, and return how far that is."""
    task, count = progress.add_task("Verifier: patches", total=len(patches)), 0
    for more, labels in sampler.each(take, len(patches) // FEWEST_PATCHES_PER_SCENE + 1):
        room = min(len(more), len(patches) - count)
        patches[count : count + room], targets[count : count + room] = more[:room], labels[:room]
        count += room
        progress.update(task, completed=count)
        if count == len(patches):
            break
    return count


def labelled_patches(view: View, hits: Hits, verifier: Verifier | None) -> tuple[Bytes, np.ndarray]:
    """A track proposes the verifier's own last box, so once there is a verifier, its boxes are taken too."""
    scene, random = view.scene, view.random
    everyone = from_rectangles(scene.people)
    wanted = findable(everyone, scene.frame.size, LEAST_HEIGHT_PX)
    boxes = np.concatenate(
        [_varied(hits, random), expected_boxes(everyone[wanted], random, TRACKS), _lost(view, everyone)]
    )
    if verifier:
        boxes = np.concatenate([boxes, _corrected(verifier.verify(view.picture, boxes, hits), scene, random)])
    shared = np.column_stack([closeness(boxes, scene), np.zeros(len(boxes))])
    owner, best = shared.argmax(axis=1), shared.max(axis=1)
    on_person = best > NOBODY_OVERLAP
    known = np.where(on_person, np.append(wanted, False)[owner], scene.exhaustive)
    known &= (best > PERSON_OVERLAP + 0.1) | view.clear_of_ignored(boxes, NOBODY_OVERLAP + 0.1)
    boxes, owner, best, on_person = boxes[known], owner[known], best[known], on_person[known]

    targets = np.full(len(boxes), np.nan, TARGET)
    targets["person"] = np.clip((best - NOBODY_OVERLAP) / (PERSON_OVERLAP - NOBODY_OVERLAP), 0, 1)
    targets["box"][on_person] = _corrections(boxes[on_person], everyone[owner[on_person]]) / OFFSET_UNIT
    if scene.labels is not None:
        labels = scene.labels[owner[on_person]]
        shifts = np.column_stack([labels["feet_x"] - labels["x"], labels["feet_y"] - labels["y"]])
        targets["shift"][on_person] = shifts / labels["height"][:, None] / OFFSET_UNIT
        targets["rider"][on_person] = labels["kind"] != Kind.PEDESTRIAN
        targets["motor"][on_person] = labels["kind"] == Kind.MOTORCYCLIST
    else:
        targets["rider"][on_person], targets["motor"][on_person] = scene.riding, 0
    targets["motor"][targets["rider"] == 0] = np.nan
    patches = np.empty((len(boxes), *PATCH_SHAPE), np.uint8)
    for patch, (x, y, height) in zip(patches, boxes.tolist(), strict=True):
        cut_input(view.picture.luma, view.picture.octaves, x, y, height, patch)
    return patches, targets


def closeness(boxes: Boxes, scene: Scene) -> Doubles:
    """How well each box shows each person. It is their overlap, made more lenient for those seen from above."""
    people = from_rectangles(scene.people)
    if scene.labels is None:
        return overlaps(boxes, people)
    return lenient_overlaps(plain_boxes(boxes), people, (scene.labels["feet_y"] - people["y"]) / people["height"])


@kernel
def lenient_overlaps(boxes: Boxes, people: Boxes, shifts_y: Doubles) -> Doubles:
    """From above a box is narrower than its person, and their stature, which sets its height, cannot be seen."""
    result = np.empty((len(boxes), len(people)))
    for j, person in enumerate(people):
        broad = breadth(shifts_y[j])
        for i, box in enumerate(boxes):
            height = person.height * (box.height / person.height) ** (broad**-0.5)
            result[i, j] = broad_overlap(Box(box.x, box.y + (height - box.height) / 2, height), person, broad)
    return result


def expected_boxes(people: Boxes, random: Generator, most: int) -> Boxes:
    """Boxes near some of the people, as a tracker would predict them."""
    x, y, height = coordinates(random.permutation(people)[:most])
    wide = np.where(random.random(len(x)) < WIDE_SHARE, WIDE_JITTER, 1)
    across, down, growth = (random.normal(size=(len(x), 3)) * JITTER).T * wide
    grown = height * np.exp(growth)
    return boxes_at(x + across * height, y + down * height + (grown - height) / 2, grown)


def _varied(hits: Hits, random: Generator) -> Boxes:
    """Hits that differ from one another. Higher scores are likelier, as they are on the device."""
    boxes = plain_boxes(
        hits[
            np.argsort(-hits["score"] - SIZE_FAVOUR * np.log(hits["height"]) - random.gumbel(0, 1.2, len(hits)))[
                : 8 * HITS
            ]
        ]
    )
    alike, free = overlaps(boxes, boxes) > SAME_PROPOSAL, np.ones(len(boxes), bool)
    for index in range(len(boxes)):
        if free[index]:
            free[index + 1 :] &= ~alike[index, index + 1 :]
    return boxes[free][:HITS]


def _corrected(found: Detections, scene: Scene, random: Generator) -> Boxes:
    """The surest that are on nobody or between people, and a few of the others."""
    found = found[np.argsort(-found["confidence"])]
    right = closeness(found, scene).max(axis=1, initial=0) > PERSON_OVERLAP
    return plain_boxes(np.concatenate([found[~right][:MISTAKES], random.permutation(found[right])[:CORRECTED]]))


def _lost(view: View, people: Boxes) -> Boxes:
    """Boxes of tracks that have drifted off their people, onto a neighbour's limbs or onto the street."""
    random, (width, height) = view.random, view.scene.frame.size
    if not len(people):
        return boxes_at(*random.uniform((0, 0.3 * height, 30), (width, height, 150), (LOST_TRACKS, 3)).T)
    x, y, tall = coordinates(random.choice(people, LOST_TRACKS))
    across, down = random.normal(size=(2, LOST_TRACKS)) * random.choice((0.3, 1.5), LOST_TRACKS) * tall
    return boxes_at(np.clip(x + across, 0, width), np.clip(y + down, tall / 2, height + tall / 2), np.maximum(tall, 25))


def _corrections(boxes: Boxes, people: Boxes) -> Doubles:
    """How far each box's centre must move, in its heights, and the logarithm of its growth."""
    (x, y, height), (true_x, true_y, true_height) = coordinates(boxes), coordinates(people)
    down = (true_y - true_height / 2) - (y - height / 2)
    return np.column_stack([(true_x - x) / height, down / height, np.log(true_height / height)])

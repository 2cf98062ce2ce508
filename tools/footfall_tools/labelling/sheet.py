"""A contact sheet: one picture that shows whether the labels are right."""

from collections.abc import Sequence

import cv2
import numpy as np

from footfall.base.arrays import Bytes
from footfall_tools.labelling.sorting import Kind, Label

COLUMNS, MOST_TILES, TILE_WIDTH_PX, KEY_HEIGHT_PX = 4, 24, 480, 36
COLOURS = {
    Kind.PEDESTRIAN: (80, 230, 80),
    Kind.RIDER: (255, 190, 80),
    Kind.DOUBTFUL: (0, 220, 255),
    Kind.STILL: (80, 80, 255),
}


def contact_sheet(frames: Sequence[tuple[int, Bytes, list[Label]]]) -> Bytes:
    """Each frame is its number, its picture and its labels."""
    shown = np.linspace(0, len(frames) - 1, min(len(frames), MOST_TILES)).round().astype(int)
    tiles = [_tile(*frames[index]) for index in shown]
    tiles += [np.zeros_like(tiles[0])] * (-len(tiles) % COLUMNS)
    key = np.zeros((KEY_HEIGHT_PX, COLUMNS * TILE_WIDTH_PX, 3), np.uint8)
    for column, (kind, colour) in enumerate(COLOURS.items()):
        _write(key, kind.value, column * TILE_WIDTH_PX, colour)
    return np.vstack([key, *(np.hstack(tiles[first : first + COLUMNS]) for first in range(0, len(tiles), COLUMNS))])


def _tile(number: int, picture: Bytes, labels: list[Label]) -> Bytes:
    scale = TILE_WIDTH_PX / picture.shape[1]
    size = (TILE_WIDTH_PX, round(scale * picture.shape[0]))
    tile = np.asarray(cv2.resize(picture, size, interpolation=cv2.INTER_AREA), np.uint8)
    for rectangle, kind in labels:
        cv2.rectangle(tile, [round(scale * value) for value in rectangle], COLOURS[kind], 2)
    _write(tile, str(number), 0, (255, 255, 255))
    return tile


def _write(picture: Bytes, text: str, left: int, colour: tuple[int, int, int]) -> None:
    cv2.putText(picture, text, (left + 8, 25), cv2.FONT_HERSHEY_SIMPLEX, 0.7, colour, 2, cv2.LINE_AA)

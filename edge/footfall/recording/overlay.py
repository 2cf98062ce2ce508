"""Draws boxes, trails, lines, zones and running counts on pictures."""

import colorsys
from collections import deque
from collections.abc import Sequence

import cv2
import numpy as np

from footfall.base.arrays import Bytes, Doubles
from footfall.base.frame import Size
from footfall.counting.crossings import Crossing, LineTotals
from footfall.counting.outlines import Outlines, depth_px
from footfall.recording.results import Standing
from footfall.site.geometry import Geometry, Line, Zone

Colour = tuple[int, int, int]  # blue, green, red
Pixel = tuple[int, int]

WHITE, BLACK, AMBER = (255, 255, 255), (0, 0, 0), (0, 200, 255)
GREEN, GREY = (140, 230, 90), (170, 170, 170)
FONT, FONT_SCALE, ROW_PX = cv2.FONT_HERSHEY_SIMPLEX, 0.45, 18
ARROW_PX = 24
TRAIL_S = 3.0
FLASH_S = 0.4  # how long a line lights up after a crossing
GOLDEN_TURN = 0.618  # of the colour wheel between tracks, so that neighbours differ


class Overlay:
    def __init__(self, geometry: Geometry, size: Size) -> None:
        self._lines, self._zones, self._ignored = geometry.lines, geometry.zones, geometry.ignore
        self._outlines = Outlines.of(geometry.zones, size)
        self._corner = np.array(size) - 1
        self._totals, self._cyclist_totals = LineTotals(), LineTotals()
        self._lit_until_s: dict[str, float] = {}
        self._trails: dict[int, deque[tuple[float, Pixel]]] = {}

    def add_crossing(self, crossing: Crossing, *, cyclist: bool) -> None:
        (self._cyclist_totals if cyclist else self._totals).add(crossing.line, crossing.direction)
        self._lit_until_s[crossing.line] = crossing.time_s + FLASH_S

    def draw(self, picture: Bytes, people: Sequence[Standing], time_s: float) -> None:
        on_foot = [person.feet for person in people if not person.cyclist]
        feet = np.clip(np.reshape(on_foot, (-1, 2)), 0, self._corner)
        for area in self._ignored:
            self._draw_area(picture, area, "ignored", GREY)
        for index, zone in enumerate(self._zones):
            inside = sum(depth_px(self._outlines.areas, self._outlines.sides, index, x, y, 0.0) > 0 for x, y in feet)
            self._draw_area(picture, zone, str(inside), GREEN)
        for line in self._lines:
            self._draw_line(picture, line, lit=time_s < self._lit_until_s.get(line.name, 0.0))
        self._trails = {person.box.track: self._draw_person(picture, person, time_s) for person in people}
        for row, line in enumerate(self._lines):
            text = f"{line.name}: {_counts(line, self._totals)}; cyclists: {_counts(line, self._cyclist_totals)}"
            _write(picture, text, (0, row * ROW_PX), WHITE, BLACK)

    def _draw_area(self, picture: Bytes, area: Zone, note: str, colour: Colour) -> None:
        corners = np.array(area.points) * self._corner
        cv2.polylines(picture, [corners.round().astype(np.int32)], True, colour, 2, cv2.LINE_AA)
        _write(picture, f"{area.name}: {note}", _pixel(corners[corners[:, 1].argmax()]), BLACK, colour)

    def _draw_line(self, picture: Bytes, line: Line, *, lit: bool) -> None:
        """The arrow points `in`."""
        start, end = np.array(line.start) * self._corner, np.array(line.end) * self._corner
        along = (end - start) / np.linalg.norm(end - start)
        middle = (start + end) / 2
        tip = middle + ARROW_PX * np.array([along[1], -along[0]])
        colour = WHITE if lit else AMBER
        cv2.line(picture, _pixel(start), _pixel(end), colour, 3 if lit else 2, cv2.LINE_AA)
        cv2.arrowedLine(picture, _pixel(middle), _pixel(tip), colour, 2, cv2.LINE_AA, tipLength=0.35)
        _write(picture, line.name, _pixel(end + np.array([3, -ROW_PX])), BLACK, colour)

    def _draw_person(self, picture: Bytes, person: Standing, time_s: float) -> deque[tuple[float, Pixel]]:
        """Returns the person's trail. Cyclists are white with a black edge, since pedestrians have all the hues."""
        box, (x, y), cyclist = person
        left, top, right, bottom = map(round, (box.left, box.top, box.left + box.width, box.top + box.height))
        trail = self._trails.get(box.track) or deque()
        trail.append((time_s, (round(x), round(y))))
        while trail[0][0] < time_s - TRAIL_S:
            trail.popleft()
        places = np.array([feet for _, feet in trail], np.int32)
        for colour, width_px in [(BLACK, 5), (WHITE, 2)] if cyclist else [(_colour_of(box.track), 2)]:
            cv2.polylines(picture, [places], False, colour, width_px, cv2.LINE_AA)
            cv2.rectangle(picture, (left, top), (right, bottom), colour, width_px)
        _write(picture, f"cyclist {box.track}" if cyclist else str(box.track), (left - 1, top - ROW_PX), BLACK, colour)
        return trail


def _counts(line: Line, totals: LineTotals) -> str:
    inward, outward = totals[line.name]
    return f"{inward} {line.labels.inward}, {outward} {line.labels.outward}"


def _colour_of(track: int) -> Colour:
    red, green, blue = colorsys.hsv_to_rgb(track * GOLDEN_TURN % 1, 0.65, 255)
    return round(blue), round(green), round(red)


def _pixel(point: Doubles) -> Pixel:
    return round(point[0]), round(point[1])


def _write(picture: Bytes, text: str, corner: Pixel, colour: Colour, background: Colour) -> None:
    """Write on a patch whose top left is `corner`. The patch is moved if it would leave the picture."""
    width = cv2.getTextSize(text, FONT, FONT_SCALE, 1)[0][0] + 6
    left = max(0, min(corner[0], picture.shape[1] - width))
    top = max(0, min(corner[1], picture.shape[0] - ROW_PX))
    cv2.rectangle(picture, (left, top), (left + width, top + ROW_PX), background, cv2.FILLED)
    cv2.putText(picture, text, (left + 3, top + ROW_PX - 5), FONT, FONT_SCALE, colour, 1, cv2.LINE_AA)

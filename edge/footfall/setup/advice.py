"""What would make this site count better, judged from the perspective and from the paths seen so far."""

from collections.abc import Iterator, Sequence

import numpy as np

from footfall.base.arrays import Doubles
from footfall.base.frame import Size
from footfall.counting.ground import fit_ground
from footfall.site.geometry import Geometry, Line
from footfall.site.overlaps import hidden_shapes
from footfall.vision.perspective import Perspective, stated_perspective

LEAST_HEIGHT_PX = 32  # at working size; people are found from 25, and children are shorter than the rest
LOWEST_CAMERA_M = 2.5
NOBODY_SEEN_S = 60.0
NEAR_LINE = 0.5  # in heights
NEAR_EDGE = 0.05  # a track that ends here has left the picture
LEAST_BREAKS, MOST_BREAK_SHARE = 3, 0.3
SAMPLES = 100  # of a path


def advise(
    geometry: Geometry, perspective: Perspective | None, size: Size, paths: Sequence[Doubles], watched_s: float
) -> Iterator[str]:
    """Paths are rows of time, x and y."""
    if geometry.scene.people and not stated_perspective(geometry.scene.people, size):
        yield "The figures are all at one distance, so they are not used. Move one nearer or further away."
    yield from hidden_shapes(geometry)
    if not paths and watched_s > NOBODY_SEEN_S:
        yield "Nobody has been followed yet. If people have passed, they are too small, or the picture is too dark."
    if perspective is None:
        yield "The perspective is not known yet. Wait for a few people to pass, or set it by hand."
        return
    yield from _camera_advice(geometry, perspective, size)
    walks = [_resampled(path, size) for path in paths]
    for line in geometry.lines:
        yield from _line_advice(line, perspective, size, walks)


def _camera_advice(geometry: Geometry, perspective: Perspective, size: Size) -> Iterator[str]:
    camera = fit_ground(perspective, geometry.scene, size)
    if camera is None:
        yield "The measured distance does not fit the perspective. Put both of its ends on the ground."
    elif camera.height_m < LOWEST_CAMERA_M:
        yield (
            f"The camera is too low, about {camera.height_m:.1f} m up, so people hide one another. "
            "Raise it to between 3 and 7 m."
        )


def _line_advice(line: Line, perspective: Perspective, size: Size, walks: Sequence[np.ndarray]) -> Iterator[str]:
    start, end = (complex(x * size.width, y * size.height) for x, y in (line.start, line.end))
    heights_px, breaks = [], 0
    for walk in walks:
        share = np.clip(((walk - start) / (end - start)).real, 0, 1)
        apart_px, height_px = np.abs(walk - start - share * (end - start)), perspective.height_px(walk.real, walk.imag)
        if (near := apart_px < NEAR_LINE * height_px).any():
            heights_px.append(height_px[apart_px.argmin()])
            breaks += any(near[at] and _away_from_edges(walk[at], size) for at in (0, -1))
    middle = (start + end) / 2
    usual_px = np.median(heights_px) if heights_px else perspective.height_px(middle.real, middle.imag)
    if usual_px < LEAST_HEIGHT_PX:
        yield (
            f"People are too small at “{line.name}”: {max(usual_px, 0) / size.height:.0%} of the picture's height, "
            f"where {LEAST_HEIGHT_PX / size.height:.0%} is needed. Move the line nearer, or use a narrower lens."
        )
    if breaks >= max(LEAST_BREAKS, MOST_BREAK_SHARE * len(heights_px)):
        yield (
            f"Tracks often break at “{line.name}”: {breaks} of {len(heights_px)} started or ended beside it. "
            "Move it away from posts, doors and places where people stop."
        )


def _resampled(path: Doubles, size: Size) -> np.ndarray:
    """Return places at even steps along the path, as complex numbers in pixels."""
    places = path[:, 1] * size.width + 1j * path[:, 2] * size.height
    walked = np.concatenate([[0], np.abs(np.diff(places)).cumsum()])
    return np.interp(np.linspace(0, walked[-1], SAMPLES), walked, places)


def _away_from_edges(place: complex, size: Size) -> bool:
    return all(NEAR_EDGE < share < 1 - NEAR_EDGE for share in (place.real / size.width, place.imag / size.height))

"""Draws parts into a depth buffer, and their shadows onto the ground."""

import math
from typing import NamedTuple

import numpy as np

from footfall.base.arrays import Bytes, Floats, Ints, Record
from footfall.kernels.jit import inlined, kernel
from footfall_tools.rendering.parts import ROD
from footfall_tools.rendering.textures import tile_at

NEAREST_M = 0.3  # a part that comes nearer to the lens is left out


class Lens(NamedTuple):
    """A camera in the form that the kernels use, for one size of picture."""

    axes: Floats
    height_m: float
    focal_px: float
    centre_x: float
    centre_y: float


class Lighting(NamedTuple):
    sun: Floats  # towards it, in the camera's axes
    up: Floats
    direct: float
    ambient: float
    patterns: Floats
    folds: Floats


class Canvas(NamedTuple):
    colour: Bytes  # blue, green, red and opacity
    depth_m: Floats
    owner: np.ndarray  # the number of the thing that is seen at each pixel, from 1
    last_drawn: np.ndarray  # and of the last thing that covered it, seen or not


class Batch(NamedTuple):
    """Parts in the street's coordinates. Those of one thing lie together."""

    parts: np.ndarray
    owners: Ints
    sunlit: Floats  # by owner: the share of the sun that reaches it


@inlined
def _project(lens: Lens, x: float, y: float, z: float) -> tuple[float, float, float]:
    axes, z = lens.axes, z - lens.height_m
    depth = axes[2, 0] * x + axes[2, 1] * y + axes[2, 2] * z
    scale = lens.focal_px / max(depth, 1e-3)
    across, down = axes[0, 0] * x + axes[0, 1] * y + axes[0, 2] * z, axes[1, 0] * x + axes[1, 1] * y + axes[1, 2] * z
    return lens.centre_x + scale * across, lens.centre_y + scale * down, depth


@inlined
def _span(low: float, high: float, pixels: int) -> tuple[int, int]:
    return int(min(max(low, 0), pixels)), int(min(max(high + 1, 0), pixels))


@inlined
def _brightness(light: Lighting, sunlit: float, x: float, y: float, z: float) -> tuple[float, float]:
    """The diffuse light on a surface with this normal, and its highlight."""
    facing = max(x * light.sun[0] + y * light.sun[1] + z * light.sun[2], 0.0)
    skyward = x * light.up[0] + y * light.up[1] + z * light.up[2]
    shine = max(facing * sunlit, skyward)
    return light.ambient * (0.8 + 0.25 * skyward) + light.direct * sunlit * facing, 200 * shine * shine * shine


@inlined
def _paint(
    pixel: Bytes, part: Record, patterns: Floats, folds: Floats, place: tuple[float, float], lit: tuple[float, float]
) -> None:
    across, along = place[0] / part["repeat_m"], place[1] / part["repeat_m"]
    second, fold = tile_at(patterns[int(part["pattern"])], across, along), tile_at(folds, 0.77 * across, 0.46 * along)
    diffuse, highlight = lit[0] * (1 + 0.5 * part["folds"] * fold), lit[1] * part["gloss"] * (1 + 0.4 * fold)
    for channel in range(3):
        colour = part["colour"][channel] + second * (part["second"][channel] - part["colour"][channel])
        pixel[channel] = min(max(colour * diffuse + highlight, 0), 255)
    pixel[3] = 255


@kernel
def _draw_rod(
    canvas: Canvas, lens: Lens, light: Lighting, part: Record, owner: int, sunlit: float, shift: float
) -> int:
    """A rod is the path of a growing ball. Returns how many pixels it adds to its owner's outline."""
    colour, depths, owners, last_drawn = canvas
    points, patterns, folds = part["points"], light.patterns, light.folds
    x0, y0, z0 = _project(lens, points[0, 0], points[0, 1], points[0, 2])
    x1, y1, z1 = _project(lens, points[1, 0], points[1, 1], points[1, 2])
    if min(z0, z1) < NEAREST_M:
        return 0
    r0, r1 = part["radii"][0] * lens.focal_px / z0, part["radii"][1] * lens.focal_px / z1
    metre_px, widest = 2 * lens.focal_px / (z0 + z1), max(r0, r1)
    length = max(math.hypot(x1 - x0, y1 - y0), 1e-3)
    along_x, along_y = (x1 - x0 + 1e-6) / length, (y1 - y0) / length
    true_length = math.hypot(length, (z1 - z0) * metre_px)
    recession, per_px, metres = (z1 - z0) * metre_px / true_length, 1 / length, 1 / metre_px
    low, high = min(x0 - r0, x1 - r1), max(x0 + r0, x1 + r1)
    slope, half_chord = along_x / (along_y + 1e-9), widest / (abs(along_y) + 1e-9) + 1
    top, bottom = _span(min(y0 - r0, y1 - r1), max(y0 + r0, y1 + r1), depths.shape[0])
    added = 0
    for y in range(top, bottom):
        middle = x0 + slope * (y + 0.5 - y0)
        left, right = _span(max(low, middle - half_chord), min(high, middle + half_chord), depths.shape[1])
        for x in range(left, right):
            dx, dy = x + 0.5 - x0, y + 0.5 - y0
            aside, along = dx * along_y - dy * along_x, dx * along_x + dy * along_y
            radius = r0 + (r1 - r0) * min(max(along * per_px, 0.0), 1.0)
            # Of the balls that cover this pixel, this one is nearest to the lens.
            share = (along - recession * math.sqrt(max(radius * radius - aside * aside, 0.0))) * per_px
            share = min(max(share, 0.0), 1.0)
            radius = r0 + (r1 - r0) * share
            dx, dy = dx - share * (x1 - x0), dy - share * (y1 - y0)
            bulge = radius * radius - dx * dx - dy * dy
            if bulge <= 0:
                continue
            added += last_drawn[y, x] != owner
            last_drawn[y, x] = owner
            bulge = math.sqrt(bulge)
            depth = z0 + share * (z1 - z0) - bulge * metres
            if depth < depths[y, x]:
                depths[y, x], owners[y, x] = depth, owner
                place = aside * metres + shift, (share * true_length + along - share * length) * metres + owner * 0.37
                lit = _brightness(light, sunlit, dx / radius, dy / radius, -bulge / radius)
                _paint(colour[y, x], part, patterns, folds, place, lit)
    return added


@kernel
def _draw_triangle(canvas: Canvas, lens: Lens, light: Lighting, part: Record, owner: int, sunlit: float) -> int:
    colour, depths, owners, last_drawn = canvas
    points, patterns, folds = part["points"], light.patterns, light.folds
    x0, y0, z0 = _project(lens, points[0, 0], points[0, 1], points[0, 2])
    x1, y1, z1 = _project(lens, points[1, 0], points[1, 1], points[1, 2])
    x2, y2, z2 = _project(lens, points[2, 0], points[2, 1], points[2, 2])
    area = (x1 - x0) * (y2 - y0) - (x2 - x0) * (y1 - y0)
    left, right = _span(min(x0, x1, x2), max(x0, x1, x2), depths.shape[1])
    top, bottom = _span(min(y0, y1, y2), max(y0, y1, y2), depths.shape[0])
    if min(z0, z1, z2) < NEAREST_M or abs(area) < 1e-3 or left == right or top == bottom:
        return 0
    first, second = points[1] - points[0], points[2] - points[0]
    normal = np.cross(first, second)
    normal = (lens.axes * normal).sum(axis=1) / (math.sqrt((normal * normal).sum()) + 1e-9)
    normal *= -1 if area > 0 else 1
    lit = _brightness(light, sunlit, normal[0], normal[1], normal[2])
    # The texture is fixed to the triangle, with its first side across.
    side = math.sqrt((first * first).sum()) + 1e-9
    skew = (first * second).sum() / side
    rise = math.sqrt(max((second * second).sum() - skew * skew, 0.0))
    added = 0
    for y in range(top, bottom):
        for x in range(left, right):
            dx, dy = x + 0.5 - x0, y + 0.5 - y0
            a, b = (dx * (y2 - y0) - dy * (x2 - x0)) / area, (dy * (x1 - x0) - dx * (y1 - y0)) / area
            if a < 0 or b < 0 or a + b > 1:
                continue
            added += last_drawn[y, x] != owner
            last_drawn[y, x] = owner
            depth = 1 / ((1 - a - b) / z0 + a / z1 + b / z2)
            if depth < depths[y, x]:
                depths[y, x], owners[y, x] = depth, owner
                a, b = a * depth / z1, b * depth / z2
                _paint(colour[y, x], part, patterns, folds, (a * side + b * skew + owner * 0.37, b * rise), lit)
    return added


@kernel
def draw(canvas: Canvas, lens: Lens, light: Lighting, batch: Batch) -> np.ndarray:
    """Returns, by owner, the pixels that each thing would cover if nothing hid it."""
    areas, first_part = np.zeros(len(batch.sunlit), np.int64), 0
    for index in range(len(batch.parts)):
        part, owner = batch.parts[index], batch.owners[index]
        first_part = first_part if owner == batch.owners[first_part] else index
        if part["shape"] == ROD:
            shift = 0.13 * (index - first_part)
            areas[owner] += _draw_rod(canvas, lens, light, part, owner, batch.sunlit[owner], shift)
        else:
            areas[owner] += _draw_triangle(canvas, lens, light, part, owner, batch.sunlit[owner])
    return areas


@inlined
def _inside_triangle(flat: Floats, x: float, y: float) -> bool:
    turns = 0
    for corner in range(3):
        x0, y0, x1, y1 = flat[corner - 1, 0], flat[corner - 1, 1], flat[corner, 0], flat[corner, 1]
        turns += 1 if (x1 - x0) * (y - y0) > (y1 - y0) * (x - x0) else -1
    return abs(turns) == 3


@inlined
def _inside_rod(flat: Floats, radii: Floats, x: float, y: float) -> bool:
    span_x, span_y, x, y = flat[1, 0] - flat[0, 0], flat[1, 1] - flat[0, 1], x - flat[0, 0], y - flat[0, 1]
    share = min(max((x * span_x + y * span_y) / (span_x * span_x + span_y * span_y + 1e-9), 0.0), 1.0)
    return (x - share * span_x) ** 2 + (y - share * span_y) ** 2 < (radii[0] + share * (radii[1] - radii[0])) ** 2


@kernel
def cast_shadows(shadow: Bytes, ground_m: Floats, lens: Lens, parts: np.ndarray, slant: tuple[float, float]) -> None:
    """`slant` is how far a shadow falls for each metre of height, and `ground_m` the x and y under each pixel."""
    flat = np.empty((3, 2), np.float32)
    for part in parts:
        reach = part["radii"].max()
        low_x = low_y = nearest = np.inf
        high_x = high_y = -np.inf
        for corner in range(3):
            for axis in range(2):
                flat[corner, axis] = part["points"][corner, axis] + slant[axis] * part["points"][corner, 2]
            x, y, depth = _project(lens, flat[corner, 0], flat[corner, 1], 0.0)
            margin, nearest = 1.5 * reach * lens.focal_px / max(depth, NEAREST_M), min(nearest, depth)
            low_x, high_x = min(low_x, x - margin), max(high_x, x + margin)
            low_y, high_y = min(low_y, y - margin), max(high_y, y + margin)
        if nearest < NEAREST_M:
            continue
        (left, right), (top, bottom) = _span(low_x, high_x, shadow.shape[1]), _span(low_y, high_y, shadow.shape[0])
        radii, is_rod = part["radii"], part["shape"] == ROD
        for row in range(top, bottom):
            for column in range(left, right):
                if not shadow[row, column]:
                    x, y = ground_m[0, row, column], ground_m[1, row, column]
                    if x == x and (_inside_rod(flat, radii, x, y) if is_rod else _inside_triangle(flat, x, y)):
                        shadow[row, column] = 255

"""Slow and obvious forms of what the kernels compute."""

import numpy as np

from footfall.vision import channels, features, network
from footfall.vision.pyramid import SCALES


def channel_cells(luma, planes):
    """The twelve channels of one octave, with its border."""
    _, rows, columns = planes.shape
    pixels = np.pad(luma.astype(int), 1)[: 2 * rows + 2, : 2 * columns + 2]
    across, down = pixels[1:-1, 2:] - pixels[1:-1, :-2], pixels[2:, 1:-1] - pixels[:-2, 1:-1]
    both = np.minimum(abs(across), abs(down))
    alike = across * down >= 0
    edges = np.array([abs(across) - both, both * 3 // 2 * alike, abs(down) - both, both * 3 // 2 * ~alike])
    edges = edges.reshape(4, rows, 2, columns, 2).sum(axis=(2, 4)).astype(np.float32)
    scale = np.float32(255) / (edges.sum(axis=0) + channels.HALF_CONTRAST)
    y, u, v, *moving = planes.astype(int)
    cells = np.array([y, u, v, y * y // 64, edges.sum(axis=0) * scale, *(edges * scale), *moving]).astype(int)
    border = (channels.PAD_TOP + 1, channels.PAD_BOTTOM + 1), (channels.PAD_SIDE + 1,) * 2
    return np.pad(cells[:, 1:-1, 1:-1], ((0, 0), *border), mode="edge")


def atlas_cells(frame, street):
    starts = channels.octave_rows(frame.size)
    atlas, luma = np.zeros((channels.CHANNELS, starts[-1], channels.ATLAS_COLUMNS), int), frame.luma
    for start, planes in zip(starts, street.planes, strict=False):
        cells = channel_cells(luma, planes)
        atlas[:, start : start + cells.shape[1], : cells.shape[2]], luma = cells, planes[0]
    return atlas


def feature_values(atlas, level, column, row, pool):
    window = atlas[:, row : row + level["rows"], column : column + level["columns"]]
    assert window.shape[1:] == (level["rows"], level["columns"])
    means = window.mean(axis=(1, 2))
    spread = np.sqrt(max((means[channels.LUMA_SQUARED] + 0.5) * 64 - means[channels.LUMA] ** 2, 0))
    divisors = [1, *np.add([spread, means[channels.GRADIENT], means[channels.DIFFERENCE]], features.NOISE_FLOOR)]
    values = []
    for channel, normaliser, rectangles, weights in zip(*pool, strict=True):
        total = 0
        for (left, top, right, bottom), weight in zip(
            np.rint(rectangles * SCALES[level["scale"]]), weights, strict=True
        ):
            left, top = int(min(left, level["columns"] - 1)), int(min(top, level["rows"] - 1))
            total += weight * window[channel, top : int(max(bottom, top + 1)), left : int(max(right, left + 1))].mean()
        values.append(total / divisors[normaliser])
    return values


def votes(trees, values):
    """Each tree's leaf for one window."""
    found = []
    for feature, threshold, leaves in zip(*trees, strict=True):
        node = 0
        while node < len(feature):
            node = 2 * node + (2 if values[feature[node]] > threshold[node] else 1)
        found.append(leaves[node - len(feature)])
    return np.array(found)


def overlap(first, second):
    (left, top, right, bottom), other = ((x - 0.205 * h, y - h, x + 0.205 * h, y) for x, y, h in (first, second))
    shared = max(min(right, other[2]) - max(left, other[0]), 0) * max(min(bottom, other[3]) - max(top, other[1]), 0)
    return shared / (0.41 * (first["height"] ** 2 + second["height"] ** 2) - shared)


def network_outputs(layers, weights, patch):
    values = (patch.astype(float) - network.PATCH_ZERO) / network.PATCH_UNIT
    for number, (outputs, stride) in enumerate(layers, 1):
        if stride == network.DENSE:
            inputs = values.ravel()
        else:
            padded, (rows, columns, _) = np.pad(values, ((1, 1), (1, 1), (0, 0))), values.shape
            corners = range(0, rows, stride), range(0, columns, stride)
            inputs = np.array([[padded[y : y + 3, x : x + 3].ravel() for x in corners[1]] for y in corners[0]])
        own, weights = np.split(weights, [outputs * (1 + inputs.shape[-1])])
        own = own.reshape(outputs, -1)
        values = np.maximum(inputs @ own[:, 1:].T + own[:, 0], 0 if number < len(layers) else -np.inf)
    assert not len(weights)
    return values

"""Runs the verifier's network on one patch: 3x3 convolutions, then dense layers. All but the last are rectified."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from footfall.base.arrays import Bytes, Floats, Ints
from footfall.kernels.jit import inlined, kernel
from footfall.kernels.lanes import LANES, keep_rolled, load, multiply_add, store

PATCH_SHAPE = (24, 24, 8)  # rows, columns and channels
PATCH_ZERO, PATCH_UNIT = 128, 48  # a byte of a patch stands for (byte - zero) / unit
DENSE = 0  # in place of a stride
GROUP = 6  # pixels that are convolved together: with 128-bit vectors their sums take 24 of a Pi's 32 registers

u64, f32 = np.uint64, np.float32


class Network(NamedTuple):
    layers: Ints  # (layers, 2): the outputs, a multiple of 16, and the stride, which is 1, 2 or DENSE
    weights: Floats  # layer after layer, as (outputs, 1 + inputs): a bias, then weights by row, column and channel


class Layer(NamedTuple):
    rows: int  # of its output
    columns: int
    outputs: int
    stride: int
    inputs: int  # of each output


def each_layer(layers: Ints) -> Iterator[Layer]:
    rows, columns, channels = PATCH_SHAPE
    for outputs, stride in layers.tolist():
        if stride == DENSE:
            layer = Layer(1, 1, outputs, stride, rows * columns * channels)
        else:
            layer = Layer(-(-rows // stride), -(-columns // stride), outputs, stride, 9 * channels)
        yield layer
        rows, columns, channels = layer[:3]


def multiplications(layers: Ints) -> int:
    return sum(layer.rows * layer.columns * layer.outputs * layer.inputs for layer in each_layer(layers))


STEP = np.dtype([(name, np.uint64) for name in ("dense", "outputs", "run", "pitch", "weights", "first", "pixels")])


class Plan(NamedTuple):
    """A network laid out for the kernel. All values lie in one array, and a convolution's inputs have a zero border."""

    steps: np.ndarray  # of STEP
    places: np.ndarray  # for each output pixel of each step: where its inputs start, and where it goes
    weights: Floats  # for each 16 outputs: their biases, then their weights for each input
    values: Floats


def plan_network(network: Network) -> Plan:
    layers = list(each_layer(network.layers))
    steps, places, weights = [], [], []
    rows, columns, channels = PATCH_SHAPE
    source = used = first = 0
    target = (rows + 2) * (columns + 2) * channels
    for layer, following in zip(layers, [*layers[1:], None], strict=True):
        border = int(following is not None and following.stride != DENSE)
        pitch, pixels = (columns + 2) * channels, layer.rows * layer.columns
        padded = pixels if layer.stride == DENSE else -(-pixels // GROUP) * GROUP
        y, x = np.divmod(np.minimum(np.arange(padded), pixels - 1), layer.columns)
        goes = target + ((y + border) * (layer.columns + 2 * border) + x + border) * layer.outputs
        places.append(np.column_stack([source + layer.stride * (y * pitch + x * channels), goes]))
        run = layer.inputs if layer.stride == DENSE else 3 * channels
        steps.append((layer.stride == DENSE, layer.outputs, run, pitch, used, first, padded))
        own = network.weights[used : used + layer.outputs * (1 + layer.inputs)]
        weights.append(own.reshape(-1, LANES, 1 + layer.inputs).transpose(0, 2, 1).ravel())
        used, first, (rows, columns, channels) = used + len(own), first + padded, layer[:3]
        source, target = target, target + (rows + 2 * border) * (columns + 2 * border) * channels
    return Plan(
        np.array(steps, STEP),
        np.vstack(places).astype(u64),
        _aligned(np.concatenate(weights)),
        _aligned(np.zeros(target, f32)),
    )


def _aligned(array: Floats) -> Floats:
    """A copy that starts on a cache line, so that no vector straddles two."""
    room = np.empty(len(array) + LANES, f32)
    copy = room[-room.ctypes.data // 4 % LANES :][: len(array)]
    copy[:] = array
    return copy


@kernel
def run_network(plan: Plan, patch: Bytes) -> Floats:
    """The last layer's outputs, which the next run overwrites."""
    steps, places, weights, values = plan
    width = PATCH_SHAPE[1] * PATCH_SHAPE[2]
    for row in range(PATCH_SHAPE[0]):
        source, start = patch[row].ravel(), u64((row + 1) * (width + 2 * PATCH_SHAPE[2]) + PATCH_SHAPE[2])
        for i in range(width):
            values[start + u64(i)] = (f32(source[i]) - f32(PATCH_ZERO)) * f32(1 / PATCH_UNIT)
    for index in range(len(steps)):
        step = steps[index]
        if step["dense"]:
            _dense(step, places[step["first"]], weights, values, f32(0) if index + 1 < len(steps) else f32(-np.inf))
        else:
            _convolve(step, places, weights, values)
    return values[len(values) - int(steps[-1]["outputs"]) :]


@inlined
def _dense(step: np.ndarray, place: np.ndarray, weights: Floats, values: Floats, least: np.float32) -> None:
    at, inputs = step["weights"], place[0]
    for block in range(0, int(step["outputs"]), LANES):
        total = load(weights, at)
        for i in range(int(step["run"])):
            at += u64(LANES)
            total = multiply_add(total, load(weights, at), values[inputs + u64(i)])
        at += u64(LANES)
        store(values, place[1] + u64(block), total, least)


@kernel
def _convolve(step: np.ndarray, places: np.ndarray, weights: Floats, values: Floats) -> None:
    run, pitch, first = step["run"], step["pitch"], int(step["first"])
    for block in range(int(step["outputs"]) // LANES):
        biases, channel = step["weights"] + u64(block * LANES) * (u64(1) + u64(3) * run), u64(block * LANES)
        for pixel in range(first, first + int(step["pixels"]), GROUP):
            group = places[pixel : pixel + GROUP]
            a = b = c = d = e = f = load(weights, biases)
            at = biases
            for row in range(3):
                down = u64(row) * pitch
                at_a, at_b, at_c = group[0, 0] + down, group[1, 0] + down, group[2, 0] + down
                at_d, at_e, at_f = group[3, 0] + down, group[4, 0] + down, group[5, 0] + down
                for i in range(int(run)):
                    keep_rolled()
                    at += u64(LANES)
                    weight = load(weights, at)
                    a = multiply_add(a, weight, values[at_a + u64(i)])
                    b = multiply_add(b, weight, values[at_b + u64(i)])
                    c = multiply_add(c, weight, values[at_c + u64(i)])
                    d = multiply_add(d, weight, values[at_d + u64(i)])
                    e = multiply_add(e, weight, values[at_e + u64(i)])
                    f = multiply_add(f, weight, values[at_f + u64(i)])
            store(values, group[0, 1] + channel, a, f32(0))
            store(values, group[1, 1] + channel, b, f32(0))
            store(values, group[2, 1] + channel, c, f32(0))
            store(values, group[3, 1] + channel, d, f32(0))
            store(values, group[4, 1] + channel, e, f32(0))
            store(values, group[5, 1] + channel, f, f32(0))

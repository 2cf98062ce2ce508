"""Checks that the kernels which touch every pixel compile to NEON, and that the network's sums stay in registers.

Run it on arm64, with an empty kernel cache.
"""

import re

import numpy as np

from footfall.base.frame import Size
from footfall.camera import scaling
from footfall.kernels.lanes import LANES
from footfall.vision import background, channels, median, network, planes
from footfall.vision.boxes import BOX
from footfall.vision.street import Street

KERNELS = (
    scaling._interpolate,
    planes.halve,
    planes.double,
    median._subtract,
    median._new_edges,
    median._step_towards,
    background._convert,
    background._segment,
    background._learn,
    channels._orient,
    channels._gradients,
    network.run_network,
    network._convolve,
)
FUSED_PER_TURN = network.GROUP * LANES // 4  # in the convolution's inner loop, with four floats in a register

scaling.warm_up()
frame = scaling.blank_frame(Size(64, 64))
street, atlas = Street(frame), channels.Channels(frame.size)
street.look(frame)
street.learn(1.0, np.empty(0, BOX))
atlas.wanted[:] = 1
atlas.compute(frame.luma, street.planes)
layers = np.array([(LANES, 2), (LANES, network.DENSE)], np.int32)
weights = np.zeros(sum(layer.outputs * (1 + layer.inputs) for layer in network.each_layer(layers)), np.float32)
network.run_network(network.plan_network(network.Network(layers, weights)), np.zeros(network.PATCH_SHAPE, np.uint8))

scalar = []
for kernel in KERNELS:
    assembly = kernel.inspect_asm(kernel.signatures[0])
    vectors = len(re.findall(r"^.*\bv\d+\.(?:16b|8b|8h|4h|4s)", assembly, re.MULTILINE))
    print(f"{kernel.__module__}.{kernel.__name__}: {vectors} vector instructions")
    if vectors < 4:
        scalar.append(kernel.__name__)
if scalar:
    raise SystemExit(f"Not vectorised: {', '.join(scalar)}")

blocks = re.split(r"^\.LBB\w+:", network._convolve.inspect_asm(network._convolve.signatures[0]), flags=re.MULTILINE)
loops = [block.partition("\tb.")[0] for block in blocks if "\tfmla\t" in block]
fused = [len(re.findall(r"\tfmla\tv\d+\.4s", loop)) for loop in loops]
spills = sum(loop.count("[sp") for loop in loops)
print(f"The convolution's inner loops have {fused} fused multiply-adds, and use the stack {spills} times.")
if spills or not fused or any(count % FUSED_PER_TURN for count in fused):
    raise SystemExit(f"Each should have a multiple of {FUSED_PER_TURN}, and should not use the stack.")

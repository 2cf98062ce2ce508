"""Checks that the kernels which touch every pixel compile to NEON. Run it on arm64, with an empty kernel cache."""

import re

import numpy as np

from footfall.base.frame import Size
from footfall.camera import scaling
from footfall.vision import background, channels, median, planes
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
)

scaling.warm_up()
frame = scaling.blank_frame(Size(64, 64))
street, atlas = Street(frame), channels.Channels(frame.size)
street.look(frame)
street.learn(1.0, np.empty(0, BOX))
atlas.wanted[:] = 1
atlas.compute(frame.luma, street.planes)

scalar = []
for kernel in KERNELS:
    assembly = kernel.inspect_asm(kernel.signatures[0])
    vectors = len(re.findall(r"^.*\bv\d+\.(?:16b|8b|8h|4h|4s)", assembly, re.MULTILINE))
    print(f"{kernel.__module__}.{kernel.__name__}: {vectors} vector instructions")
    if vectors < 4:
        scalar.append(kernel.__name__)
if scalar:
    raise SystemExit(f"Not vectorised: {', '.join(scalar)}")

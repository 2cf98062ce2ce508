"""Hue, saturation and value, each from 0 to 1 (Seitner 2.1.2 and 2.2)."""

import numpy as np

from footfall.kernels.jit import inlined

f32 = np.float32


@inlined
def hsv(y: np.uint8, u: np.uint8, v: np.uint8) -> tuple[np.float32, np.float32, np.float32]:
    """From limited-range BT.601. Written without branches, so that loops over it vectorise."""
    luma, blueness, redness = (f32(y) - f32(16)) * f32(1 / 219), f32(u) - f32(128), f32(v) - f32(128)
    red = luma + f32(1.402 / 224) * redness
    green = luma - f32(0.344136 / 224) * blueness - f32(0.714136 / 224) * redness
    blue = luma + f32(1.772 / 224) * blueness
    value = max(red, green, blue)
    chroma = value - min(red, green, blue)
    turn = green - blue if value == red else (blue - red if value == green else red - green)
    base = f32(0) if value == red else (f32(1 / 3) if value == green else f32(2 / 3))
    hue = base + turn / (f32(6) * chroma + f32(1e-6))
    hue = hue + f32(1) if hue < 0 else hue
    return hue, min(chroma / max(value, f32(1e-3)), f32(1)), min(max(value, f32(0)), f32(1))


@inlined
def hue_turn(start: np.float32, end: np.float32) -> np.float32:
    """The shorter way round the circle, from -0.5 to 0.5."""
    turn = end - start
    turn = turn - f32(1) if turn > f32(0.5) else turn
    return turn + f32(1) if turn < f32(-0.5) else turn

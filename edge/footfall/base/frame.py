"""The picture that every source delivers and the pipeline reads."""

from typing import NamedTuple

from footfall.base.arrays import Bytes

# Larger finds smaller people, and costs time and memory by area.
LONG_SIDE_PX = 640
SHORT_SIDE_PX = 480
SIDE_STEP_PX = 8  # the picture is halved three times without remainder
LEAST_SIDE_PX = 64


class Size(NamedTuple):
    width: int
    height: int


class Frame(NamedTuple):
    """Limited-range BT.601 YUV 4:2:0 at working size. The source may reuse the planes for its next frame."""

    luma: Bytes  # (height, width), contiguous
    chroma: Bytes  # (2, height / 2, width / 2), contiguous: U, then V
    time_s: float  # monotonic, from any origin

    @property
    def size(self) -> Size:
        return Size(self.luma.shape[1], self.luma.shape[0])


def working_size(source: Size) -> Size:
    """The source's shape, scaled up or down to fill 640x480 or 480x640."""
    scale = min(LONG_SIDE_PX / max(source), SHORT_SIDE_PX / min(source))
    return Size(*(max(LEAST_SIDE_PX, SIDE_STEP_PX * round(side * scale / SIDE_STEP_PX)) for side in source))

import cv2
import numpy as np
import pytest

from footfall.base.frame import Size, working_size
from footfall.camera.scaling import Scaler


def test_interpolation_agrees_with_opencv_at_any_size():
    rng = np.random.default_rng(1)
    for _ in range(40):
        size = Size(*map(int, 8 * rng.integers(2, 20, 2)))
        width, height = (2 * int(rng.integers(2, side)) for side in size)
        planes = [rng.integers(0, 256, (height // step, width // step), np.uint8) for step in (1, 2, 2)]
        frame = Scaler(size).from_planes(planes, 0.0)
        for plane, scaled in zip(planes, (frame.luma, *frame.chroma), strict=True):
            assert cv2.absdiff(scaled, cv2.resize(plane, scaled.shape[::-1])).max() <= 2


@pytest.mark.parametrize(("bgr", "yuv"), [((0, 0, 255), (82, 90, 240)), ((255, 255, 255), (235, 128, 128))])
def test_colours_are_limited_range_bt601(bgr, yuv):
    frame = Scaler(Size(64, 48)).from_bgr(np.full((101, 133, 3), bgr, np.uint8), 1.5)
    assert [np.unique(plane).tolist() for plane in (frame.luma, *frame.chroma)] == [[value] for value in yuv]
    assert frame.time_s == 1.5


@pytest.mark.parametrize("size", [Size(1920, 1080), Size(3840, 2160), Size(1081, 1921)])
def test_fine_stripes_in_a_large_picture_average_out(size):
    picture = np.zeros((size.height, size.width, 3), np.uint8)
    picture[::2, ::2] = 255
    luma = Scaler(working_size(size)).from_bgr(picture, 0.0).luma
    assert (luma.min(), luma.max()) == (71, 71)


def test_things_stay_in_place_when_the_source_changes_size():
    rng = np.random.default_rng(2)
    scaler = Scaler(Size(128, 96))
    for width, height in rng.integers(100, 1500, (20, 2)):
        picture = np.zeros((height, width, 3), np.uint8)
        picture[height // 4 :, width // 2 :] = 255
        bright = scaler.from_bgr(picture, 0.0).luma > 125
        assert (bright[-1].argmax(), bright[:, -1].argmax()) == pytest.approx((64, 24), abs=1)

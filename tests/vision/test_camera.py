import math

import numpy as np
import pytest

from footfall.vision.camera_fit import SIGHTING, fit_camera
from footfall.vision.camera_model import feet_under, up_direction
from footfall.vision.perspective import Perspective
from support.boxes import SIZE, camera_at, seen_by

# Height, tilt, field of view and roll.
CAMERAS = [(1.6, 3, 60, 1), (4, 15, 40, -2), (5, 30, 90, 3), (9, 50, 64, 0), (6, 70, 75, -2), (5, 90, 85, 0)]


def feet_in_view(camera, random, count):
    feet = random.uniform((0, 0), SIZE, (20 * count, 2))
    heights = Perspective(camera).height_px(*feet.T)
    return feet[(heights > 25) & (heights < 300)][:count]


@pytest.mark.parametrize("mounting", CAMERAS)
def test_a_pixel_comes_back_from_the_ground(mounting):
    camera = camera_at(*mounting)
    feet = feet_in_view(camera, np.random.default_rng(0), 50)
    ground = np.column_stack([*camera.ground_m(*feet.T), np.zeros(len(feet))])
    np.testing.assert_allclose(camera.pixels(ground)[:, :2], feet)


def test_above_the_horizon_there_is_no_ground_and_no_height():
    camera = camera_at(3, 5)
    assert np.isnan(camera.ground_m(np.array([320.0]), np.array([100.0]))).all()
    assert Perspective(camera).height_px(320, 100) < 0


@pytest.mark.parametrize("mounting", CAMERAS)
def test_a_box_is_centred_between_head_and_feet_and_gives_the_feet_back(mounting):
    camera = camera_at(*mounting)
    feet = feet_in_view(camera, np.random.default_rng(0), 50)
    heads = camera.pixels(np.column_stack([*camera.ground_m(*feet.T), np.full(len(feet), 1.7)]))[:, :2]
    boxes = seen_by(camera, feet)
    centres = np.column_stack([boxes["x"], boxes["y"] - boxes["height"] / 2])
    np.testing.assert_allclose(centres, (feet + heads) / 2)
    assert (boxes["height"] >= np.hypot(*(heads - feet).T)).all()
    for centre, height, expected in zip(centres, boxes["height"], feet, strict=True):
        assert feet_under(camera, up_direction(camera), *centre, height) == pytest.approx(expected, abs=0.03 * height)


@pytest.mark.parametrize("seed", range(2))
@pytest.mark.parametrize("mounting", CAMERAS)
def test_the_fit_recovers_a_camera_from_people_of_many_statures(mounting, seed):
    random, camera = np.random.default_rng(seed), camera_at(*mounting)
    feet = feet_in_view(camera, random, 200)
    statures_m = np.where(random.random(200) < 0.1, 1.1, random.normal(1.7, 0.08, 200))
    sightings = seen_by(camera, feet, statures_m)[list(SIGHTING.names)].astype(SIGHTING)
    for name in ("shift_x", "shift_y"):
        sightings[name] += random.normal(0, 0.03, 200)
    fitted, with_lens = (fit_camera(sightings, SIZE, lens, robust=True) for lens in (None, camera.focal_px))
    assert Perspective(fitted).height_px(*feet.T) == pytest.approx(Perspective(camera).height_px(*feet.T), rel=0.08)
    assert math.degrees(fitted.tilt) == pytest.approx(mounting[1], abs=8)
    assert math.degrees(with_lens.tilt) == pytest.approx(mounting[1], abs=3)
    assert math.degrees(with_lens.roll) == pytest.approx(mounting[3], abs=2)
    assert with_lens.height_m == pytest.approx(camera.height_m, rel=0.06)

import math

import numpy as np
import pytest

from footfall.counting.ground import fit_ground
from footfall.site.geometry import Distance, Geometry, Scene
from footfall.vision.boxes import BOX
from footfall.vision.perspective import Perspective, fit_plane
from support.strolls import SIZE, count_strolls


class Pinhole:
    def __init__(self, height_m, tilt_deg, view_deg, person_m=1.7):
        self.height_m, self.tilt, self.person_m = height_m, math.radians(tilt_deg), person_m
        self.focal_px = SIZE.width / 2 / math.tan(math.radians(view_deg) / 2)
        self.ahead_m = height_m / math.tan(self.tilt + 0.1)  # somewhat below the middle of the picture

    def pixel(self, across, ahead, up=0.0):
        drop, cos, sin = self.height_m - up, math.cos(self.tilt), math.sin(self.tilt)
        scale = self.focal_px / (ahead * cos + drop * sin)
        return SIZE.width / 2 + scale * across, SIZE.height / 2 + scale * (drop * cos - ahead * sin)

    def box(self, across, ahead):
        x, y = self.pixel(across, ahead)
        return x, y, y - self.pixel(across, ahead, self.person_m)[1]

    def perspective(self):
        boxes = [self.box(across, share * self.ahead_m) for across in (-2, 2) for share in np.linspace(0.7, 1.8, 8)]
        return fit_plane(np.array(boxes, BOX), np.ones(len(boxes)), SIZE)

    def distance(self, start, end):
        return Distance(*(tuple(np.divide(self.pixel(*at), SIZE)) for at in (start, end)), math.dist(start, end))

    def speed(self, scene, across_m_s, ahead_m_s):
        def walker(time_s):
            return self.box(across_m_s * (time_s - 2.5), 1.15 * self.ahead_m + ahead_m_s * (time_s - 2.5))

        def bystander(_):
            return self.box(-0.25 * self.ahead_m, 0.8 * self.ahead_m)

        return count_strolls(Geometry(scene), [walker, bystander], 5, jitter_px=1, perspective=self.perspective())[
            0
        ].speed_m_s


@pytest.mark.parametrize(("height_m", "tilt_deg", "view_deg"), [(3, 12, 64), (6, 17, 36), (5, 25, 90), (8, 30, 50)])
def test_with_a_known_lens_the_camera_and_the_speed_are_found(height_m, tilt_deg, view_deg):
    camera, scene = Pinhole(height_m, tilt_deg, view_deg), Scene(field_of_view_deg=view_deg)
    ground = fit_ground(camera.perspective(), scene, SIZE)
    assert ground.camera_height_m == pytest.approx(height_m, rel=0.1)
    assert math.degrees(ground.tilt) == pytest.approx(tilt_deg, abs=4)
    assert (camera.speed(scene, 1.2, 0), camera.speed(scene, 0, -1.2)) == pytest.approx((1.2, 1.2), rel=0.15)


def test_a_narrow_lens_that_is_not_known_shortens_only_walks_along_the_view_until_a_distance_is_measured():
    camera = Pinhole(6, 17, 36)
    assert camera.speed(Scene(), 1.2, 0) == pytest.approx(1.2, rel=0.15)
    assert camera.speed(Scene(), 0, 1.2) < 0.9
    measured = Scene(distance=camera.distance((0, 13), (1, 22)))
    assert (camera.speed(measured, 1.2, 0), camera.speed(measured, 0, 1.2)) == pytest.approx((1.2, 1.2), rel=0.07)


def test_short_people_are_scaled_by_their_typical_height_or_by_a_distance():
    camera = Pinhole(5, 20, 64, person_m=1.3)
    assert camera.speed(Scene(), 1.2, 0) > 1.45
    for scene in (
        Scene(typical_height_m=1.3),
        Scene(field_of_view_deg=64, distance=camera.distance((-3, 11), (3, 11))),
    ):
        assert camera.speed(scene, 1.2, 0) == pytest.approx(1.2, rel=0.07)


def test_there_is_no_ground_from_straight_above_or_with_a_distance_in_the_sky():
    assert fit_ground(Perspective(0, -0.01, 80), Scene(), SIZE) is None
    assert fit_ground(Perspective(0, 0.8, -150), Scene(distance=Distance((0.2, 0.1), (0.8, 0.1), 5)), SIZE) is None

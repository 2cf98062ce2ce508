import math

import numpy as np
import pytest

from footfall.counting.ground import fit_ground
from footfall.site.geometry import Distance, Geometry, Scene
from footfall.vision.camera_fit import SIGHTING, fit_camera
from footfall.vision.perspective import Perspective
from support.boxes import camera_at, seen_by
from support.strolls import SIZE, count_strolls


class Pinhole:
    def __init__(self, height_m, tilt_deg, view_deg, person_m=1.7):
        self.height_m, self.tilt, self.person_m = height_m, math.radians(tilt_deg), person_m
        self.focal_px = SIZE.width / 2 / math.tan(math.radians(view_deg) / 2)
        self.ahead_m = height_m / math.tan(self.tilt + 0.1)  # somewhat below the middle of the picture

    def pixel(self, across, ahead):
        drop, cos, sin = self.height_m, math.cos(self.tilt), math.sin(self.tilt)
        scale = self.focal_px / (ahead * cos + drop * sin)
        return SIZE.width / 2 + scale * across, SIZE.height / 2 + scale * (drop * cos - ahead * sin)

    def box(self, across, ahead):
        """With its shift. Seen from above, a body's depth makes it taller than the distance from head to feet."""
        camera = camera_at(self.height_m, math.degrees(self.tilt))._replace(focal_px=self.focal_px)
        return seen_by(camera, [self.pixel(across, ahead)], self.person_m)[list(SIGHTING.names)][0].tolist()

    def perspective(self):
        boxes = [self.box(across, share * self.ahead_m) for across in (-2, 2) for share in np.linspace(0.7, 1.8, 8)]
        return Perspective(fit_camera(np.array(boxes, SIGHTING), SIZE, robust=True))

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
    assert ground.height_m == pytest.approx(height_m, rel=0.1)
    assert math.degrees(ground.tilt) == pytest.approx(tilt_deg, abs=4)
    assert (camera.speed(scene, 1.2, 0), camera.speed(scene, 0, -1.2)) == pytest.approx((1.2, 1.2), rel=0.15)


def test_a_narrow_lens_that_is_not_known_shortens_only_walks_along_the_view_until_a_distance_is_measured():
    camera = Pinhole(6, 17, 36)
    assert camera.speed(Scene(), 1.2, 0) == pytest.approx(1.2, rel=0.15)
    assert 1.2 * 2 / 3 < camera.speed(Scene(), 0, 1.2) < 1.15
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


@pytest.mark.parametrize("heading", [(1, 0), (0, 1)])
def test_speed_is_measured_from_straight_above_where_people_stand(heading):
    camera = camera_at(6, 90)

    def walker(time_s):
        feet = camera.pixels(np.array([[*np.multiply(heading, 1.2 * (time_s - 2)), 0]]))[:, :2]
        return seen_by(camera, feet)[list(SIGHTING.names)][0].tolist()

    activity, _ = count_strolls(Geometry(), [walker], 4, jitter_px=1, perspective=Perspective(camera))
    assert activity.speed_m_s == pytest.approx(1.2, rel=0.1)


def test_there_is_no_ground_with_a_distance_in_the_sky():
    assert fit_ground(Perspective(camera_at(2, 5)), Scene(distance=Distance((0.2, 0.1), (0.8, 0.1), 5)), SIZE) is None

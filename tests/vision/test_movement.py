import numpy as np
import pytest

from footfall.vision.background import MOVING, SHADOW
from footfall.vision.clipping import MASK_CELL_PX
from footfall.vision.movement import measure_movement
from support.boxes import SIZE, as_detections

WALKER = (300, 300, 100, 9)


def measured(rows, *rectangles, value=MOVING):
    """The first detection, with foreground in these rectangles of left, top, right and bottom."""
    detections = as_detections(rows)
    foreground = np.zeros((SIZE.height // MASK_CELL_PX, SIZE.width // MASK_CELL_PX), np.uint8)
    for left, top, right, bottom in np.array(rectangles) // MASK_CELL_PX:
        foreground[top:bottom, left:right] = value
    measure_movement(detections, foreground)
    return detections[0]


def clutter(*arguments, **options):
    return measured(*arguments, **options)["clutter"]


@pytest.mark.parametrize(("bottom", "share"), [(200, 0), (260, 0.6), (400, 1)])
def test_the_moving_share_is_of_the_box_alone(bottom, share):
    assert measured([WALKER], (100, 100, 500, bottom))["moving"] == pytest.approx(share)


def test_a_walkers_own_motion_is_no_clutter():
    assert clutter([WALKER], (276, 196, 324, 304)) == 0


def test_the_rest_of_a_vehicle_is_clutter():
    # The vehicle fills 40 by 100 px of surroundings that are 140 by 200.
    assert clutter([WALKER], (280, 200, 500, 300)) == pytest.approx(1 / 7, abs=0.02)


def test_a_shadow_is_no_clutter():
    assert clutter([WALKER], (280, 200, 500, 300), value=SHADOW) == 0


@pytest.mark.parametrize(("confidence", "explained"), [(9, True), (1, False)])
def test_a_neighbour_explains_the_motion_only_if_they_are_likely_to_be_a_person(confidence, explained):
    assert (clutter([WALKER, (350, 300, 100, confidence)], (280, 200, 370, 300)) == 0) == explained


@pytest.mark.parametrize("place", [(-500, 300), (300, -500), (2000, 2000)])
def test_a_box_outside_the_picture_has_no_clutter_and_explains_none(place):
    everything = (0, 0, SIZE.width, SIZE.height)
    assert clutter([(*place, 100, 9)], everything) == 0
    assert clutter([WALKER, (*place, 100, 9)], everything) == clutter([WALKER], everything) > 0.5

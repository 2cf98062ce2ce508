import numpy as np

from footfall.base.frame import Size
from footfall.recording.overlay import Overlay
from footfall.recording.results import Box, Standing
from footfall.site.geometry import Geometry, Zone

SIZE = Size(320, 240)


def drawn(geometry, feet_y, cyclist=False):
    """Someone walks to the right in a box whose bottom is at 200."""
    overlay = Overlay(geometry, SIZE)
    for frame, x in enumerate((40, 240), 1):
        picture = np.zeros((SIZE.height, SIZE.width, 3), np.uint8)
        overlay.draw(picture, [Standing(Box(frame, 1, x - 20, 100, 40, 100), (x, feet_y), cyclist)], frame)
    return picture


def test_a_trail_runs_where_someone_stood_and_not_along_the_bottom_of_their_box():
    picture = drawn(Geometry(lines=()), feet_y=150)
    assert picture[150, 60:140].any(axis=1).all()
    assert not picture[200, 60:140].any()


def test_a_zone_is_marked_with_those_who_stand_in_it_and_not_with_cyclists():
    geometry = Geometry(lines=(), zones=(Zone("stop", ((0.05, 0.3), (0.95, 0.5), (0.95, 0.7), (0.05, 0.9))),))
    inside, also_inside, outside = (drawn(geometry, feet_y)[215:235, :120] for feet_y in (150, 140, 200))
    assert (inside == also_inside).all()
    assert (inside != outside).any()
    assert (drawn(geometry, 150, cyclist=True)[215:235, :120] == outside).all()

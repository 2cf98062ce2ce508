import numpy as np
import pytest

from footfall.base.frame import Size
from footfall.setup.advice import advise
from footfall.setup.figures import figures, to_correct
from footfall.site.geometry import Distance, Geometry, Line, Person, Scene, Zone
from footfall.vision.perspective import Perspective, stated_perspective
from support.boxes import camera_at
from support.strolls import SIZE

FROM_A_POLE, FROM_EYE_LEVEL = Perspective(camera_at(6, 28)), Perspective(camera_at(1.6, 3, roll_deg=2))
STEEP, FROM_ABOVE = Perspective(camera_at(8, 60)), Perspective(camera_at(5, 90))
GATE = Geometry(lines=(Line("gate", (0.5, 0.1), (0.5, 1)),))


def walk(from_x, to_x, y=0.6):
    return np.array([(0, from_x, y), (5, to_x, y)])


@pytest.mark.parametrize(
    ("perspective", "paths", "starts"),
    [
        (FROM_A_POLE, [walk(0, 1)] * 10, []),
        (FROM_A_POLE, [walk(0, 0.2), walk(0.25, 1)] * 10, []),
        (FROM_A_POLE, [walk(0, 0.48), walk(0.53, 1), walk(0, 1)] * 2, ["Tracks often break at “gate”: 4 of 6"]),
        (FROM_A_POLE, [walk(0, 1, y=0.25)] * 3, []),
        (FROM_A_POLE, [walk(0, 1, y=0.1)] * 3, ["People are too small at “gate”: 5%"]),
        (FROM_EYE_LEVEL, [walk(0, 1, y=0.8)], ["The camera is too low, about 1.6 m"]),
        (STEEP, [walk(0, 1)], []),
        (FROM_ABOVE, [walk(0, 1)], []),
        (FROM_ABOVE, [np.array([(0, 0.45, 0.02), (5, 0.55, 0.98)])] * 5, []),
        (None, [], ["Nobody has been followed yet", "The perspective is not known yet"]),
    ],
)
def test_advice_names_what_is_wrong_and_nothing_else(perspective, paths, starts):
    advice = list(advise(GATE, perspective, SIZE, paths, watched_s=100))
    assert [text[: len(start)] for text, start in zip(advice, starts, strict=True)] == starts


@pytest.mark.parametrize("perspective", [FROM_A_POLE, FROM_EYE_LEVEL, STEEP, FROM_ABOVE])
def test_the_figures_are_the_perspective_and_can_be_saved_as_it(perspective):
    assert len(figures(perspective, SIZE)) >= 3
    for person in figures(perspective, SIZE):
        assert person.height * 480 == pytest.approx(perspective.height_px(640 * person.x, 480 * person.y), abs=1)
    stated = stated_perspective(Scene(tuple(to_correct(perspective, SIZE))).people, SIZE)
    assert stated.height_px(300, 400) == pytest.approx(perspective.height_px(300, 400), rel=0.03)
    assert stated.camera.tilt == pytest.approx(perspective.camera.tilt, abs=0.25)


def test_figures_at_one_distance_are_said_to_be_of_no_use():
    scene = Scene((Person(0.2, 0.8, 0.2), Person(0.8, 0.8, 0.2)))
    assert "one distance" in next(advise(Geometry(scene), FROM_A_POLE, SIZE, [], 0))


def test_a_distance_in_the_sky_is_said_not_to_fit():
    scene = Scene(distance=Distance((0.2, 0.1), (0.8, 0.1), 5))
    assert "measured distance" in next(advise(Geometry(scene), FROM_EYE_LEVEL, SIZE, [], 0))


def area(name, left, top, right, bottom):
    return Zone(name, ((left, top), (right, top), (right, bottom), (left, bottom)))


@pytest.mark.parametrize(
    ("ignore", "hidden"),
    [
        ([area("road", 0.4, 0, 0.6, 1)], ["The line “gate”"]),
        ([area("far", 0.4, 0, 0.6, 0.6), area("near", 0.3, 0.5, 0.7, 1)], ["The line “gate”"]),
        ([area("road", 0, 0, 1, 0.7)], ["The zone “stop”"]),
        ([area("window", 0.7, 0, 1, 1), area("post", 0.15, 0, 0.18, 1)], []),
    ],
    ids=["inside one", "inside two", "through one", "beside them"],
)
def test_a_line_or_zone_in_an_area_to_ignore_is_said_to_count_nobody(ignore, hidden):
    geometry = Geometry(lines=GATE.lines, zones=(area("stop", 0.1, 0.4, 0.3, 0.6),), ignore=tuple(ignore))
    for perspective in (None, FROM_A_POLE):
        advice = advise(geometry, perspective, SIZE, [], 0)
        assert [text.split(" is in an area to ignore")[0] for text in advice if "counts nobody" in text] == hidden


def test_the_height_that_is_needed_follows_the_pictures_shape():
    """Camera Module 3 gives 640x360, and so needs a larger share than a 4:3 camera."""
    for size, share in ((SIZE, "7%"), (Size(640, 360), "9%")):
        (advice,) = advise(GATE, FROM_A_POLE, size, [walk(0, 1, y=0.1)], 0)
        assert f"where {share} is needed" in advice

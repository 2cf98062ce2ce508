import numpy as np
import pytest

from footfall.setup.advice import advise
from footfall.setup.figures import figures, to_correct
from footfall.site.geometry import Geometry, Line, Person, Scene
from footfall.vision.perspective import Perspective, stated_perspective
from support.strolls import SIZE

FROM_A_POLE = Perspective(0, 0.24, 15)
GATE = Geometry(lines=(Line("gate", (0.5, 0.1), (0.5, 1)),))


def walk(from_x, to_x, y=0.6):
    return np.array([(0, from_x, y), (5, to_x, y)])


@pytest.mark.parametrize(
    ("perspective", "paths", "starts"),
    [
        (FROM_A_POLE, [walk(0, 1)] * 10, []),
        (FROM_A_POLE, [walk(0, 0.2), walk(0.25, 1)] * 10, []),
        (FROM_A_POLE, [walk(0, 0.48), walk(0.53, 1), walk(0, 1)] * 2, ["Tracks often break at “gate”: 4 of 6"]),
        (FROM_A_POLE, [walk(0, 1, y=0.2)] * 3, ["People are too small at “gate”: 8%"]),
        (Perspective(0, 1.05, -220), [walk(0, 1, y=0.8)], ["The camera is too low, about 1.6 m"]),
        (Perspective(0, 0.01, 70), [walk(0, 1)], ["The camera is too steep"]),
        (Perspective(0, -0.05, 90), [walk(0, 1)], ["The camera is too steep"]),
        (None, [], ["Nobody has been followed yet", "The perspective is not known yet"]),
    ],
)
def test_advice_names_what_is_wrong_and_nothing_else(perspective, paths, starts):
    advice = list(advise(GATE, perspective, SIZE, paths, watched_s=100))
    assert [text[: len(start)] for text, start in zip(advice, starts, strict=True)] == starts


@pytest.mark.parametrize("perspective", [FROM_A_POLE, Perspective(0.03, 1.05, -220), Perspective(0, 0.01, 70)])
def test_the_figures_are_the_perspective_and_can_be_saved_as_it(perspective):
    for person in figures(perspective, SIZE):
        assert person.height * 480 == pytest.approx(perspective.height_px(640 * person.x, 480 * person.y), abs=1)
    stated = stated_perspective(Scene(tuple(to_correct(perspective, SIZE))).people, SIZE)
    assert stated.height_px(300, 400) == pytest.approx(perspective.height_px(300, 400), abs=2)


def test_figures_at_one_distance_are_said_to_be_of_no_use():
    scene = Scene((Person(0.2, 0.8, 0.2), Person(0.8, 0.8, 0.2)))
    assert "one distance" in next(advise(Geometry(scene), FROM_A_POLE, SIZE, [], 0))

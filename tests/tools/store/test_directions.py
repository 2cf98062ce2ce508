"""What an older revision's `in` and `out` mean once the line has been redrawn."""

import pytest

from footfall.site.geometry import Labels, Line
from footfall_tools.store.directions import direction_rows
from footfall_tools.store.drawings import Drawing

DOWN, UP = ((0.5, 0), (0.5, 1)), ((0.5, 1), (0.5, 0))
MOVED, MOVED_UP, ACROSS = ((0.2, 0), (0.4, 1)), ((0.4, 1), (0.2, 0)), ((0, 0.5), (1, 0.5))
PLAIN, EAST, WEST, NORTH = ("in", "out"), ("east", "west"), ("west", "east"), ("north", "south")


def drawing(revision, ends, labels, device="pole-7", views_confirmed=0):
    return Drawing(device, revision, 0, views_confirmed, (Line("middle", *ends, Labels(*labels)),))


@pytest.mark.parametrize(
    ("labels", "later", "flipped", "labels_today"),
    [
        pytest.param(EAST, [(UP, WEST)], True, WEST, id="flipped and relabelled"),
        pytest.param(EAST, [(UP, EAST)], True, EAST, id="flipped to fit its labels"),
        pytest.param(EAST, [(DOWN, WEST)], False, WEST, id="relabelled to fit its arrow"),
        pytest.param(PLAIN, [(UP, PLAIN)], True, PLAIN, id="flipped with no labels"),
        pytest.param(PLAIN, [(UP, PLAIN), (DOWN, EAST)], False, EAST, id="flipped back"),
        pytest.param(PLAIN, [(MOVED_UP, WEST)], True, WEST, id="moved, flipped and first labelled"),
        pytest.param(EAST, [(MOVED, NORTH)], False, EAST, id="moved and renamed"),
        pytest.param(EAST, [(MOVED_UP, NORTH)], True, WEST, id="moved, flipped and renamed"),
        pytest.param(EAST, [(ACROSS, NORTH)], False, EAST, id="turned"),
        pytest.param(EAST, [(ACROSS, WEST)], True, WEST, id="turned with the same words"),
        pytest.param(EAST, [(UP, EAST, "pole-7", 1)], False, EAST, id="seen from the other side"),
        pytest.param(EAST, [(DOWN, WEST, "pole-8")], True, WEST, id="seen by another device"),
        pytest.param(PLAIN, [(UP, PLAIN, "pole-8")], False, PLAIN, id="another device with no labels"),
    ],
)
def test_the_first_revision_is_given_in_todays_directions(labels, later, flipped, labels_today):
    drawings = [drawing(1, DOWN, labels), *(drawing(number, *one) for number, one in enumerate(later, 2))]
    *_, first = direction_rows("market", drawings)
    assert first[-3:] == (flipped, *labels_today)

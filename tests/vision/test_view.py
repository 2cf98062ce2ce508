import cv2
import numpy as np
import pytest

from footfall.vision.view import Remembered, ViewWatch
from support.appliance import TOWN, town


class Watcher:
    """Looks once a second, through sensor noise."""

    def __init__(self):
        self.view, self._time_s = ViewWatch(Remembered()), 0
        self._noise = np.random.default_rng(0).normal(0, 5, (7, *TOWN.shape)).astype(np.float32)
        assert self.states([TOWN] * 10) == {"ok"}

    def states(self, pictures):
        states = set()
        for picture in pictures:
            self._time_s += 1
            self.view.look((picture + self._noise[self._time_s % 7]).clip(0, 255).astype(np.uint8), self._time_s)
            states.add(self.view.state)
        return states


def moved(right=0.0, down=0.0):
    return np.roll(TOWN, (round(down * 480), round(right * 640)), axis=(0, 1))


def warped(right=0.0, zoom=1.0, roll_deg=0.0):
    motion = cv2.getRotationMatrix2D((320, 240), roll_deg, zoom)
    motion[0, 2] += right * 640
    return cv2.warpAffine(TOWN, motion, (640, 480), borderMode=cv2.BORDER_REFLECT)


def crowded(seed):
    picture = TOWN.copy()
    for x, y in np.random.default_rng(seed).integers((0, 150), (640, 480), (50, 2)).tolist():
        cv2.ellipse(picture, (x, y), (18, 55), 0, 0, 360, x % 200, -1)
    return picture


@pytest.mark.parametrize(
    "pictures",
    [
        lambda: map(crowded, range(60)),
        lambda: [16 + TOWN * np.linspace(0.02, 0.4, 640, dtype=np.float32)] * 60,
        lambda: [255 - TOWN] * 60,
        lambda: [np.where(np.arange(480)[:, None] > 200, 230, TOWN)] * 60,
        lambda: (moved(0.02 * np.sin(turn), 0.02 * np.cos(3 * turn)) for turn in range(60)),
        lambda: [town(1)] * 10 + [TOWN] * 30,
        lambda: [0 * TOWN] * 2 + [TOWN] * 30,
    ],
    ids=["crowd", "lamplight", "infrared", "snow", "swaying pole", "bus", "bird"],
)
def test_ordinary_life_raises_no_alarm(pictures):
    assert Watcher().states(pictures()) == {"ok"}


@pytest.mark.parametrize(
    ("picture", "state"),
    [
        (moved(right=0.06), "turned"),
        (moved(down=-0.1), "turned"),
        (town(2), "turned"),
        (warped(right=0.08, zoom=1.08), "turned"),
        (warped(right=0.03, zoom=1.08), "turned"),
        (warped(zoom=1.13), "turned"),
        (warped(roll_deg=7), "turned"),
        (cv2.GaussianBlur(150 + TOWN // 4, (0, 0), 25), "covered"),
        (np.full_like(TOWN, 20), "dark"),
    ],
    ids=["panned", "tilted", "elsewhere", "knocked", "nudged", "zoomed", "rolled", "fogged", "night"],
)
def test_a_fault_lasts_until_the_view_is_restored(picture, state):
    watcher = Watcher()
    watcher.states([picture] * 25)
    assert watcher.states([picture] * 100) == {state}
    watcher.states([TOWN] * 5)
    assert watcher.view.state == "ok"


def test_a_street_that_is_slowly_rebuilt_is_followed_but_a_slow_slip_is_not():
    rebuilt, columns = town(3), np.arange(640)
    seasons = (np.where(columns < built, rebuilt, TOWN) for built in np.linspace(0, 640, 2000))
    assert Watcher().states(seasons) == {"ok"}
    watcher = Watcher()
    watcher.states(moved(right) for right in np.linspace(0, 0.08, 2000))
    assert watcher.view.state == "turned"


def test_a_view_that_wavers_about_the_limit_stays_turned():
    watcher = Watcher()
    watcher.states([warped(zoom=1.13)] * 25)
    assert watcher.states(warped(zoom=1.11 + 0.02 * np.cos(second / 4)) for second in range(100)) == {"turned"}


def test_an_accepted_view_joins_the_first():
    watcher = Watcher()
    watcher.states([town(4)] * 30)
    watcher.view.accept(40)
    assert watcher.states([town(4)] * 30 + [TOWN] * 30) == {"ok"}

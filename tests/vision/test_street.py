import colorsys

import cv2
import numpy as np
import pytest

from footfall.vision import background, median, planes
from footfall.vision.background import MOVING, SHADOW, Background
from footfall.vision.boxes import BOX
from footfall.vision.planes import DIFFERENCE, FOREGROUND, NEW_EDGE, Y
from footfall.vision.street import SETTLED_AGE_S, Street
from support.pictures import as_frame, random_frame

NOBODY = np.empty(0, BOX)
SEEDS = range(4)


def yuv_to_hsv(y, u, v):
    y, u, v = (int(y) - 16) / 219, (int(u) - 128) / 224, (int(v) - 128) / 224
    return colorsys.rgb_to_hsv(y + 1.402 * v, y - 0.344136 * u - 0.714136 * v, y + 1.772 * u)


def textured(seed=0):
    return cv2.resize(np.random.default_rng(seed).uniform(60, 190, (16, 20, 3)), (160, 128))


def with_thing(picture):
    picture = picture.copy()
    picture[40:100, 68:92] = (10, 10, 230)
    return picture


def moving_share(street):
    return (street.planes[0][FOREGROUND] > 0).mean()


@pytest.mark.parametrize("seed", SEEDS)
def test_halving_averages_blocks_and_doubling_repeats_them(seed):
    source = np.random.default_rng(seed).integers(256, size=(2, 9, 131), dtype=np.uint8)
    half, doubled = np.empty((2, 4, 65), np.uint8), np.empty((8, 130), np.uint8)
    planes.halve(source, half)
    planes.double(half[0], doubled)
    assert (half == (source[:, :8, :130].reshape(2, 4, 2, 65, 2).sum(axis=(2, 4)) + 2) // 4).all()
    assert (doubled == np.kron(half[0], np.ones((2, 2)))).all()


@pytest.mark.parametrize("seed", SEEDS)
def test_the_difference_planes_and_the_median_step_match_plain_arithmetic(seed):
    random = np.random.default_rng(seed)
    usual, now = (Street(random_frame(random)).planes[0] for _ in range(2))
    picture = median.MedianPicture(usual)
    gain = picture.compare(now)
    before, luma = usual[:3].astype(int), now[Y].astype(int)
    change = luma - np.minimum(np.floor((before[Y] - 16) * gain) + 16, 255)
    assert (now[DIFFERENCE] == np.minimum(abs(change) + abs(now[1:3] - before[1:]).sum(axis=0), 64)).all()
    seen, changed = (abs(p[1:-1, 2:] - p[1:-1, :-2]) + abs(p[2:, 1:-1] - p[:-2, 1:-1]) for p in (luma, change))
    assert (now[NEW_EDGE, 1:-1, 1:-1] == np.minimum(np.minimum(seen, changed), 48)).all()

    held = random.integers(2, size=luma.shape, dtype=np.uint8)
    picture.learn(now, 3, held)
    steps = np.clip([change, *(now[1:3] - before[1:])], -3, 3) * (held == 0)
    assert (picture.picture == before + steps).all()


@pytest.mark.parametrize("gain", [0.5, 0.75, 1.0, 1.25])
def test_exposure_is_measured_past_a_large_object(gain):
    usual = np.random.default_rng(0).integers(60, 170, (120, 160), dtype=np.uint8)
    now = np.rint(16 + gain * (usual - 16.0)).astype(np.uint8)
    now[:, :50] = 30
    assert median.exposure_gain(now, usual) / 64 == pytest.approx(gain, abs=0.02)


@pytest.mark.parametrize("seed", SEEDS)
def test_the_hsv_model_follows_the_four_cases_and_learns_only_reliable_channels(seed):
    random = np.random.default_rng(seed)
    usual = Street(random_frame(random)).planes[1]
    now = np.clip(usual + random.normal(0, 6, usual.shape), 30, 225).astype(np.uint8)
    model = Background(usual)
    model.segment(now, 1.0)
    means, mask = model.mean.copy(), now[FOREGROUND].ravel()
    model.learn(now, 0.3, 2, np.zeros_like(now[Y]))
    wrong = 0
    for i, pixel in enumerate(now[:3].reshape(3, -1).T):
        (h, s, v), (mean_h, mean_s, mean_v) = np.minimum(yuv_to_hsv(*pixel), 1), means[:, i]
        gaps = np.array([(h - mean_h + 0.5) % 1 - 0.5, s - mean_s, v - mean_v])
        hue, saturation, value = abs(gaps) > 3 * np.array(background.LEAST_SPREAD)
        if min(v, mean_v) < 0.2 or max(s, mean_s) < 0.2:
            hue = saturation = False
        elif min(s, mean_s) < 0.2:
            hue = False
        shadow = value and 0.65 * mean_v < v < mean_v
        expected = MOVING if hue or saturation or (value and not shadow) else SHADOW if shadow else 0
        steps = np.clip(gaps * (1 if expected else 0.1), -2 / 255, 2 / 255) * [min(s, v) >= 0.2, v >= 0.2, True]
        moved = (model.mean[:, i] - means[:, i] + 0.5) % 1 - 0.5
        wrong += mask[i] != expected or not np.allclose(moved, steps, atol=1e-4)
    assert wrong <= 2  # of 1,280: a pixel can lie on a threshold
    assert set(mask) == {0, SHADOW, MOVING}


def test_the_spread_grows_where_the_street_flickers():
    random, street = np.random.default_rng(0), Street(as_frame(textured()), SETTLED_AGE_S)
    shares = []
    for _ in range(300):
        flicker = np.kron(random.normal(0, 10, (32, 40, 1)), np.ones((4, 4, 1)))
        street.look(as_frame(textured() + flicker))
        street.learn(0.1, NOBODY)
        shares.append(moving_share(street))
    assert shares[0] > 0.15
    assert shares[-1] < 0.03


def test_what_is_held_stays_foreground_and_what_is_not_fades():
    held, left = (Street(as_frame(textured()), SETTLED_AGE_S) for _ in range(2))
    frame = as_frame(with_thing(textured()))
    for _ in range(90):
        for street, people in ((held, np.array([(80, 102, 64)], BOX)), (left, NOBODY)):
            street.look(frame)
            street.learn(1.0, people)
    assert (held.planes[0][FOREGROUND, 22:48, 36:44] == MOVING).all()
    assert moving_share(left) == 0


def test_someone_in_the_first_frame_leaves_no_ghost():
    street = Street(as_frame(with_thing(textured())))
    for _ in range(80):
        street.look(as_frame(textured()))
        street.learn(0.1, NOBODY)
    assert moving_share(street) == 0
    assert street.planes[0][DIFFERENCE].max() < 10


def infrared(picture):
    return np.repeat(255 * (picture.mean(axis=2, keepdims=True) / 255) ** 0.5, 3, axis=2)


@pytest.mark.parametrize(
    "change", [lambda p: 0.35 * p, lambda p: 1.3 * p, infrared], ids=["darker", "brighter", "infrared"]
)
def test_a_change_of_light_leaves_only_the_real_foreground(change):
    picture = textured().mean(axis=2, keepdims=True) * (0.8, 1.0, 1.1)
    street = Street(as_frame(picture), SETTLED_AGE_S)
    for time_s, lit in enumerate([change, lambda p: p]):
        street.look(as_frame(lit(np.where(with_thing(picture) == picture, picture, 5)), time_s))
        assert (street.planes[0][FOREGROUND, 22:48, 36:44] > 0).mean() > 0.9
        assert moving_share(street) < 0.2  # the thing is 0.07, and clipping and rounding add some


@pytest.mark.parametrize("seed", SEEDS)
def test_a_floodlight_over_part_of_the_street_leaves_only_the_real_foreground(seed):
    picture = cv2.resize(np.random.default_rng(seed).uniform(40, 90, (48, 64)), (640, 480))[..., None].repeat(3, axis=2)
    y, x = np.mgrid[:480, :640]
    flood = 1 + 1.5 * np.exp(-(((x - 400) / 160) ** 2) - ((y - 250) / 100) ** 2)[..., None] * (0.7, 0.9, 1.0)
    walked_on = picture.copy()
    walked_on[200:280, 380:410] = (10, 10, 90)
    street = Street(as_frame(picture), SETTLED_AGE_S)
    for time_s, light in enumerate([flood, 1.0]):
        street.look(as_frame(walked_on * light, time_s))
        assert (street.planes[0][FOREGROUND, 104:136, 192:203] > 0).mean() > 0.9
        assert moving_share(street) < 0.04
        assert street.relit[31, 50] and not street.relit[5, 5]


def test_a_bus_that_fills_the_picture_is_not_taken_for_a_change_of_light():
    street = Street(as_frame(textured()), SETTLED_AGE_S)
    street.look(as_frame(np.full((128, 160, 3), (30, 30, 200))))
    street.look(as_frame(textured(), 1.0))
    assert moving_share(street) == 0


def test_another_view_is_learned_within_seconds():
    street = Street(as_frame(textured(0)), SETTLED_AGE_S)
    for step in range(70):
        street.look(as_frame(textured(1), step / 10))
        street.learn(0.1, NOBODY)
    assert moving_share(street) < 0.02

import numpy as np
import pytest

from footfall.base.frame import Size
from footfall.model.bundle import load_model
from footfall.vision import cubes
from footfall.vision.boxes import DETECTION, HIT, boxes_at, coordinates, overlaps
from footfall.vision.cascade import Cascade
from footfall.vision.channels import ATLAS_COLUMNS, PAD_SIDE, Channels, octave_rows
from footfall.vision.clipping import LEAST_FOREGROUND, Candidates, Clipper
from footfall.vision.cubes import CUBE, NO_CUBES, Cubes
from footfall.vision.features import measure, scale_features
from footfall.vision.merging import merge
from footfall.vision.perspective import Perspective
from footfall.vision.pyramid import LEVELS_PER_OCTAVE, SMALL_LEVELS, build_pyramid, narrowed
from footfall_tools.training.pool import channel_pool
from support import references
from support.boxes import as_detections, camera_at, seen_by
from support.pictures import SIZE, every_window, looked_at, random_frame

SEEDS = range(3)
PYRAMID = build_pyramid(SIZE)
WINDOWS = every_window(PYRAMID)


@pytest.mark.parametrize("seed", SEEDS)
def test_features_are_plain_means_over_the_channels(seed):
    random = np.random.default_rng(seed)
    frame, street, channels = looked_at(random)
    pool, windows = channel_pool(80, random), random.permutation(WINDOWS)[:40]
    windows = np.vstack([windows, WINDOWS[np.unique(WINDOWS[:, 0], return_index=True)[1]], WINDOWS[-1]])
    atlas = references.atlas_cells(frame, street)
    expected = [references.feature_values(atlas, PYRAMID.levels[level], *place, pool) for level, *place in windows]
    values = measure(channels.integral, PYRAMID.levels, scale_features(pool), windows)
    np.testing.assert_allclose(values, expected, rtol=2e-3, atol=2e-3)


@pytest.mark.parametrize("seed", SEEDS)
def test_computing_only_the_wanted_tiles_over_a_stale_atlas_changes_nothing(seed):
    random = np.random.default_rng(seed)
    _, street, channels = looked_at(random)
    frame, whole = random_frame(random), Channels(SIZE)
    street.look(frame)
    foreground = np.zeros((32, 40), np.uint8)
    for row, column in random.integers(32, size=(3, 2)):
        foreground[row : row + 8, column : column + 3] = 255
    windows = Clipper(PYRAMID).clip(foreground, NO_CUBES, channels.wanted).windows
    assert 0 < channels.wanted.mean() < 0.2
    whole.wanted[:] = 1
    table, values = scale_features(channel_pool(100, random)), []
    for each in (channels, whole):
        each.compute(frame.luma, street.planes)
        values.append(measure(each.integral, PYRAMID.levels, table, windows))
    assert (values[0] == values[1]).all()


@pytest.mark.parametrize(
    "size", [Size(640, 480), Size(480, 640), Size(640, 360), Size(640, 64), Size(64, 640), Size(64, 64)]
)
def test_every_window_lies_inside_its_own_octave_of_the_atlas(size):
    pyramid, starts = build_pyramid(size), np.array(octave_rows(size))
    level, column, row = every_window(pyramid).T
    octave = np.maximum(level - SMALL_LEVELS, 0) // LEVELS_PER_OCTAVE
    assert (column >= 0).all()
    assert (column + pyramid.levels["columns"][level] <= min(size.width // 2 + 2 * PAD_SIDE, ATLAS_COLUMNS - 1)).all()
    assert (row >= starts[octave]).all()
    assert (row + pyramid.levels["rows"][level] <= starts[octave + 1]).all()


@pytest.mark.parametrize("camera", [camera_at(4, 25, roll_deg=3), camera_at(9, 50), camera_at(7, 90, 80)])
def test_everyone_whom_the_perspective_expects_has_a_window_on_them(camera):
    size, random = Size(640, 480), np.random.default_rng(0)
    pyramid = narrowed(build_pyramid(size), Perspective(camera))
    people = seen_by(camera, random.uniform((0, 80), size, (300, 2)), 1.7 * random.uniform(0.87, 1.13, 300))
    x, y, height = coordinates(people)
    people = people[(x > 0) & (x < size.width) & (y > height) & (y < size.height + height / 4)]
    assert len(people) > 200
    assert overlaps(people, pyramid.boxes(every_window(pyramid))).max(axis=1).min() > 0.55
    assert pyramid.window_count < build_pyramid(size).window_count / 5


@pytest.mark.parametrize("seed", SEEDS)
def test_clipping_keeps_exactly_the_windows_with_foreground_or_in_a_cube(seed):
    random = np.random.default_rng(seed)
    foreground = np.kron(random.random((8, 10)) < 0.12, np.full((4, 4), 255)).astype(np.uint8)
    cube_x, cube_y = random.uniform(60, 120, 2)
    cube = np.array([(cube_x, cube_y, 50, 9.3, 1.5, 0)], CUBE)
    kept = Clipper(PYRAMID).clip(foreground, cube, Channels(SIZE).wanted)
    expected = {}
    for window, (x, y, height) in zip(WINDOWS, PYRAMID.boxes(WINDOWS), strict=True):
        left, right, top, bottom = (
            max(int(v / 4 + 0.5), 0) for v in (x - 0.205 * height, x + 0.205 * height, y - height, y)
        )
        near = max(abs(x - cube_x), abs(y - cube_y)) <= 9.3 and max(height / 50, 50 / height) <= cubes.HEIGHT_RANGE
        if near or foreground[top:bottom, left:right].mean() >= 255 * LEAST_FOREGROUND:
            expected[tuple(window)] = 1.5 * near
    assert dict(zip(map(tuple, kept.windows), kept.slack, strict=True)) == expected
    assert 1.5 in expected.values()


def test_past_its_budget_clipping_gives_every_window_a_turn():
    clipper, seen = Clipper(PYRAMID, most_windows=len(WINDOWS) // 3), set()
    for _ in range(6):
        windows = clipper.clip(np.full((32, 40), 255, np.uint8), NO_CUBES, Channels(SIZE).wanted).windows
        assert len(windows) == len(WINDOWS) // 3
        seen |= set(map(tuple, windows))
    assert len(seen) == len(WINDOWS)


@pytest.mark.parametrize("seed", SEEDS)
def test_the_cascade_and_its_corrections_match_a_walk_down_each_tree(seed):
    random, detector = np.random.default_rng(seed), load_model().detector
    _, _, channels = looked_at(random)
    windows = random.permutation(WINDOWS)[:300]
    slack = random.choice([0, 2, 6, 50], len(windows)).astype(np.float32)
    values = measure(channels.integral, PYRAMID.levels, scale_features(detector.features), windows)
    expected = []
    for row, lowered, (x, y, height) in zip(values, slack, PYRAMID.boxes(windows), strict=True):
        sums = references.votes(detector.trees, row)[:, 0].cumsum()
        if (sums + lowered >= detector.exits.reject).all():
            across, down, growth = references.votes(detector.corrections, row).sum(axis=0)
            expected.append((x + across * height, y + down * height, height * np.exp(growth), sums[-1]))
    hits = Cascade(detector).scan(channels.integral, PYRAMID.levels, Candidates(windows, slack))
    assert 50 < len(hits) < 280
    assert np.isclose(hits.tolist(), expected, atol=1e-3).all(axis=1).mean() > 0.98  # a value can lie on a threshold


def test_overlap_is_intersection_over_union():
    boxes = boxes_at(*np.random.default_rng(0).uniform(40, 90, (3, 30)))
    np.testing.assert_allclose(overlaps(boxes, boxes), [[references.overlap(a, b) for b in boxes] for a in boxes])


def test_hits_on_one_person_merge_by_score_and_a_neighbour_stays_apart():
    hits = np.array([(100, 200, 100, 4), (104, 200, 100, 2), (135, 200, 100, 3), (86, 200, 100, 0)], HIT)
    weight = np.exp(-1)
    expected = [[(100 + 104 * weight) / (1 + weight), 200, 100, 4 + np.log(2)], [135, 200, 100, 3]]
    np.testing.assert_allclose(merge(hits)[["x", "y", "height", "confidence"]][:2].tolist(), expected)
    assert merge(hits)["confidence"][2] < -1  # mostly within the first, and so in doubt


def test_a_cube_widens_and_weakens_until_it_dies():
    live = Cubes()
    live.advance(0.2, as_detections([(100, 200, 80, 9)]))
    history = [live.live]
    while len(live.live):
        live.advance(0.2, np.empty(0, DETECTION))
        history.append(live.live)
    history = np.concatenate(history)
    ages = np.arange(1, len(history) + 1) * 0.2
    assert ages[-1] == pytest.approx(cubes.LIFE_S - 0.1, abs=0.11)
    np.testing.assert_allclose(history["radius_px"], 80 * (cubes.FIRST_RADIUS + cubes.GROWTH_PER_S * ages))
    np.testing.assert_allclose(history["slack"], cubes.FULL_SLACK * (1 - ages / cubes.LIFE_S), atol=1e-9)


def test_a_detection_that_needs_its_cube_cannot_keep_it_alive():
    live = Cubes()
    live.advance(0.1, as_detections([(100, 200, 80, 9)]))
    for _ in range(11):
        live.advance(0.1, as_detections([(100, 200, 80, cubes.START_CONFIDENCE - 0.1)]))
    assert len(live.live) == 0

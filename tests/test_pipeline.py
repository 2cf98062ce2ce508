"""Drawn streets through the whole pipeline, with the bundled model."""

import subprocess
import sys
from pathlib import Path

import cv2
import numpy as np
import pytest

from footfall.base.frame import Size
from footfall.model.bundle import load_model
from footfall.pipeline import Classifiers, Pipeline
from footfall.recording.survey import survey
from footfall.site.detector import Stages
from footfall.site.geometry import Geometry, Line, Person, Scene, Zone
from footfall.vision.perspective import stated_perspective
from support.bundles import blind, without_verifier
from support.networks import constant_verifier
from support.pictures import as_frame
from support.walkers import draw_person

SIZE, FPS = Size(480, 272), 8
MODEL = load_model()
MIDDLE = [Line("middle", (0.5, 0.0), (0.5, 1.0))]
PAVING = cv2.resize(np.random.default_rng(1).normal(150, 12, (17, 30)), SIZE)[..., None] * (0.9, 1.0, 1.05)
RED, BLUE = (40, 40, 150), (140, 60, 30)


def film(seconds, *people, effect=lambda picture, time_s: picture):
    """Each person is a coat and waypoints of (time, x, y). They are 0.4 of their y tall."""
    for number in range(round(seconds * FPS)):
        time_s, picture = number / FPS, PAVING.astype(np.uint8)
        for coat, *waypoints in people:
            times, xs, ys = np.transpose(waypoints)
            if times[0] <= time_s <= times[-1]:
                x, y = np.interp(time_s, times, xs), np.interp(time_s, times, ys)
                draw_person(picture, x, y, 0.4 * y, coat, x / 12)
        yield as_frame(np.clip(effect(cv2.GaussianBlur(picture, (0, 0), 0.8), time_s), 0, 255), time_s)


def run(frames, stages=None, model=MODEL, **perspective):
    pipeline, in_view, outcomes = Pipeline(model, SIZE, MIDDLE, stages=stages, **perspective), [], []
    for frame in frames:
        outcomes.append(pipeline.step(frame))
        in_view.append(pipeline.in_view)
    outcomes.append(pipeline.finish())
    return [(c.direction, round(c.time_s)) for outcome in outcomes for c in outcome.crossings], in_view, pipeline


def crossing_at(time_s, direction=1, y=230, coat=RED):
    return coat, (time_s - 3.5, 240 - 270 * direction, y), (time_s + 3.5, 240 + 270 * direction, y)


@pytest.mark.parametrize("stage", [None, *Stages.__struct_fields__])
def test_walkers_are_counted_from_a_cold_start_with_any_stage_switched(stage):
    stages = Stages(**{stage: not getattr(Stages(), stage)} if stage else {})
    assert run(film(9, crossing_at(4), crossing_at(5, -1, 160, BLUE)), stages)[0] == [("in", 4), ("out", 5)]


def test_counting_goes_on_after_the_tracks_are_ended():
    pipeline, outcomes = Pipeline(MODEL, SIZE, MIDDLE), []
    pipeline.redraw(Geometry(lines=tuple(MIDDLE), zones=(Zone("far", ((0.6, 0), (0.9, 0), (0.9, 1), (0.6, 1))),)))
    for frame in film(10, crossing_at(4), crossing_at(7, 1, 160, BLUE)):
        outcomes += [pipeline.step(frame), *([pipeline.finish()] if frame.time_s == 4.5 else [])]
    outcomes.append(pipeline.finish())
    assert [round(crossing.time_s) for outcome in outcomes for crossing in outcome.crossings] == [4, 7]
    assert pipeline.take_activity().zones["far"].entered == 2


def test_a_model_in_format_1_counts_walkers():
    frames = film(9, crossing_at(4), crossing_at(5, -1, 160, BLUE))
    assert run(frames, model=without_verifier())[0] == [("in", 4), ("out", 5)]


@pytest.mark.parametrize("value", [-1e6, -3, 3, 1e6])
@pytest.mark.parametrize("output", range(1, 8))
def test_a_verifier_with_a_wild_output_does_no_harm(output, value):
    model = MODEL._replace(verifier=constant_verifier({0: 20, output: value}))
    pipeline = Pipeline(model, SIZE, MIDDLE, stages=Stages(verification=True))
    for frame in film(1.5, (RED, (0.1, 200, 230), (1.5, 280, 230))):
        assert np.isfinite(pipeline.step(frame).points.tolist()).all()
    pipeline.take_activity()


def test_a_model_in_shadow_gets_no_help_from_the_tracks_of_the_model_in_force():
    """With their boxes, the verifier of a model whose cascade finds nobody would pass its trial."""
    pipeline = Pipeline(MODEL, SIZE, MIDDLE)
    for frame in film(3, crossing_at(3)):
        pipeline.step(frame)
    assert len(pipeline.look_again(Classifiers(MODEL))) >= pipeline.in_view == 1
    assert len(pipeline.look_again(Classifiers(blind()))) == 0


@pytest.mark.parametrize("given", ["people", "learned"])
@pytest.mark.parametrize("error", [0.45, 2.2])
def test_a_wrong_perspective_does_not_hide_people(given, error):
    wrong = [Person(0.5, 0.5, 0.2 * error), Person(0.5, 1, 0.4 * error)]
    frames = film(12, crossing_at(5), crossing_at(7, -1, 160, BLUE))
    assert [direction for direction, _ in run(frames, **{given: wrong})[0]] == ["in", "out"]


def test_a_wrong_remembered_perspective_is_corrected():
    people = [crossing_at(4 + 3 * i, y=y) for i, y in enumerate((130, 250, 190))]
    pipeline = run(film(14, *people), learned=[Person(0.5, 0.5, 0.45), Person(0.5, 1, 0.9)])[2]
    assert pipeline.search.perspective.height_px(240, [130, 250]) == pytest.approx([52, 100], rel=0.15)


def test_people_who_are_28_pixels_tall_are_counted():
    people = (RED, (0.5, 150, 70), (9, 330, 70)), (BLUE, (3, 330, 70), (11.5, 150, 70))
    assert [direction for direction, _ in run(film(12, *people))[0]] == ["in", "out"]


def test_the_perspective_is_learned_while_counting_and_by_a_survey():
    people = [crossing_at(4 + 3 * i, y=y) for i, y in enumerate((130, 250, 190))]
    learned = stated_perspective(run(film(14, *people))[2].learned_people(), SIZE)
    surveyed = survey(MODEL, lambda: film(14, *people), []).learner.perspective()
    for perspective in (learned, surveyed):
        assert perspective.height_px(240, [130, 250]) == pytest.approx([52, 100], rel=0.12)


def test_a_remembered_perspective_returns_when_a_stated_one_is_taken_away():
    """This happens at each start of a device whose site file states people, and whose geometry in force does not."""
    stated, learned = [Person(0.5, 0.5, 0.3), Person(0.5, 1, 0.6)], [Person(0.5, 0.5, 0.2), Person(0.5, 1, 0.4)]
    pipeline = Pipeline(MODEL, SIZE, MIDDLE, stated, learned=learned)
    for scene in (Scene(), Scene(tuple(stated)), Scene()):
        pipeline.redraw(Geometry(scene))
    assert pipeline.search.perspective.height_px(240, [130, 250]) == pytest.approx([52, 100], rel=0.02)


def test_a_survey_finds_the_street_behind_the_people():
    stated = [Person(0.5, 0.5, 0.2), Person(0.5, 1, 0.4)]
    empty = survey(MODEL, lambda: film(7, crossing_at(2)), stated).empty
    assert (empty.luma == next(film(1)).luma).all()


def test_a_survey_learns_the_perspective_when_the_stated_people_are_too_small_to_find():
    assert survey(MODEL, lambda: film(1), [Person(0.5, 0.2, 0.01), Person(0.5, 0.9, 0.01)]).learner is not None


def test_someone_who_waits_five_minutes_stays_in_view_and_leaves_no_ghost():
    waiter = RED, (1, -30, 230), (3, 130, 230), (303, 130, 230), (308, 510, 230)
    crossings, in_view, _ = run(
        frame for frame in film(314, waiter) if not 10 < frame.time_s < 300 or frame.time_s % 0.25 == 0
    )
    assert crossings == [("in", 304)]
    assert set(in_view[3 * FPS : -8 * FPS]) == {1}
    assert set(in_view[-4 * FPS :]) == {0}


def minutes_of(minutes, *people, **options):
    """Four seconds of film at two frames a second, again and again."""
    frames = list(film(4, *people, **options))[:: FPS // 2]
    return (frames[number % len(frames)]._replace(time_s=number / 2) for number in range(round(120 * minutes)))


def dappled(picture, time_s):
    shade = 1 - 0.3 * np.exp(-(((np.arange(SIZE.width) - 130) / 70) ** 4)) * (time_s % 4 > 2)
    return picture * shade[:, None]


STANDER = RED, (0, 130, 230), (4, 130, 230)


@pytest.mark.parametrize("surveyed", [False, True])
def test_someone_who_stands_there_from_the_first_frame_is_in_view_until_they_leave(surveyed):
    frames = list(film(70, (RED, (0, 130, 230), (60, 130, 230), (65, 510, 230))))[::2]
    pipeline, in_view, crossings = Pipeline(MODEL, SIZE, MIDDLE), [], []
    if surveyed:
        pipeline.adopt(survey(MODEL, lambda: iter(frames), ()))
    for frame in frames:
        crossings += pipeline.step(frame).crossings
        in_view.append(pipeline.in_view)
    assert set(in_view[FPS : 30 * FPS]) == {1} and set(in_view[-FPS:]) == {0}
    assert [crossing.direction for crossing in crossings] == ["in"]


def test_a_poster_under_a_moving_shadow_leaves_within_half_an_hour_and_stays_out_after_a_restart():
    crossings, in_view, pipeline = run(minutes_of(30, STANDER, effect=dappled))
    assert (crossings, in_view[20 * 120], max(in_view[-120:])) == ([], 1, 0)
    (fixture,) = pipeline.fixtures()
    assert (fixture.x, fixture.y) == pytest.approx((130 / SIZE.width, 230 / SIZE.height), abs=0.04)
    for remembered in ([fixture], []):
        restarted, in_view = Pipeline(MODEL, SIZE, MIDDLE), []
        restarted.remember_fixtures(remembered)
        for frame in minutes_of(1, STANDER, effect=dappled):
            restarted.step(frame)
            in_view.append(restarted.in_view)
        assert max(in_view) == (not remembered)


def test_without_the_grid_the_poster_stays():
    assert run(minutes_of(30, STANDER, effect=dappled), Stages(grid=False))[1][-1] == 1


@pytest.mark.parametrize("stated", [False, True])
def test_children_are_counted_among_adults(stated):
    def with_child(picture, time_s):
        if time_s > 9:
            draw_person(picture, (time_s - 9) * 70, 230, 0.6 * 0.4 * 230, BLUE, 7 * time_s)
        return picture

    people = [Person(0.5, y / SIZE.height, 0.4 * y / SIZE.height) for y in (130, 250)] * stated
    frames = film(16, crossing_at(4), crossing_at(5, -1, 160, BLUE), effect=with_child)
    assert run(frames, people=people)[0] == [("in", 4), ("out", 5), ("in", 12)]


def test_a_floodlight_that_switches_changes_nobodys_id():
    y, x = np.mgrid[: SIZE.height, : SIZE.width]
    pool = np.exp(-(((x - 240) / 130) ** 2) - ((y - 190) / 90) ** 2)[..., None] * (0.7, 0.9, 1.0)
    frames = film(
        10, crossing_at(6), effect=lambda picture, time_s: picture * (0.35 + pool * (time_s % 2 > 1) * (time_s > 4))
    )
    pipeline = Pipeline(MODEL, SIZE, MIDDLE)
    outcomes = [*map(pipeline.step, frames), pipeline.finish()]
    assert {track for outcome in outcomes for track in outcome.points["track"]} == {1}
    assert [crossing.direction for outcome in outcomes for crossing in outcome.crossings] == ["in"]


@pytest.mark.parametrize(
    "change",
    [lambda p: 0.4 * p, lambda p: 1.5 * p, lambda p: np.repeat(16 * p.mean(axis=2, keepdims=True) ** 0.5, 3, axis=2)],
    ids=["darker", "brighter", "infrared"],
)
def test_a_jump_of_exposure_counts_nobody_and_counting_resumes_within_two_seconds(change):
    def effect(picture, time_s):
        share = np.clip((time_s - 20) * FPS / 3, 0, 1)
        return (1 - share) * picture + share * change(picture)

    assert run(film(26, crossing_at(22), effect=effect))[0] == [("in", 22)]


def test_a_dark_grey_noisy_and_blurred_street_is_still_counted():
    random = np.random.default_rng(0)

    def night(picture, _time_s):
        grey = 0.25 * cv2.GaussianBlur(picture, (0, 0), 1.2).mean(axis=2, keepdims=True)
        return np.repeat(grey + random.normal(0, 3, grey.shape), 3, axis=2)

    assert run(film(10, crossing_at(4), crossing_at(6, -1, 170, BLUE), effect=night))[0] == [("in", 4), ("out", 6)]


def sweeping(draw):
    def effect(picture, time_s):
        picture = picture.copy()
        draw(picture, round(80 * time_s - 150))
        return cv2.GaussianBlur(picture, (0, 0), 0.8)

    return effect


def beam(strength):
    def draw(picture, x):
        mask = cv2.ellipse(np.zeros(picture.shape), (x, 180), (22, 55), 10, 0, 360, (1, 1, 1), -1)
        picture[:] = np.clip(picture * (1 + strength * cv2.blur(mask, (9, 9))), 0, 255)

    return draw


def dog(picture, x):
    for start, end, width in (
        ((-18, 205), (18, 205), 16),
        ((18, 203), (30, 192), 11),
        ((-16, 210), (-20, 230), 5),
        ((14, 210), (18, 230), 5),
    ):
        cv2.line(picture, (x + start[0], start[1]), (x + end[0], end[1]), (30, 50, 80), width)


def car(picture, x):
    cv2.rectangle(picture, (x - 110, 175), (x + 110, 220), RED, -1)
    cv2.rectangle(picture, (x - 60, 145), (x + 50, 175), (60, 50, 40), -1)
    for wheel in (-70, 70):
        cv2.circle(picture, (x + wheel, 220), 17, (20, 20, 20), -1)


def swaying_tree(picture, x):
    top = 240 + round(30 * np.sin(x / 40))
    cv2.line(picture, (240, 240), (top, 150), (30, 50, 60), 8)
    for dx, dy in np.random.default_rng(0).integers(-28, 28, (40, 2)):
        cv2.circle(picture, (top + int(dx), 140 + int(dy)), 7, (30, 90 + int(dx), 40), -1)


@pytest.mark.parametrize(
    "thing", [beam(-0.45), beam(0.6), dog, car, swaying_tree], ids=["shadow", "headlight", "dog", "car", "tree"]
)
def test_what_is_not_a_person_is_not_counted(thing):
    assert run(film(10, effect=sweeping(thing)))[0] == []


def test_people_side_by_side_count_separately():
    couple = [(coat, (0, -60 + gap, y), (7, 480 + gap, y)) for coat, gap, y in ((BLUE, 26, 222), (RED, 0, 230))]
    assert [direction for direction, _ in run(film(8, *couple))[0]] == ["in", "in"]


def test_a_long_gap_between_frames_joins_nobody_across_it():
    before, after = film(3, (RED, (0, 0, 230), (3, 200, 230))), film(3, (RED, (0, 280, 230), (3, 480, 230)))
    assert run([*before, *(frame._replace(time_s=frame.time_s + 600) for frame in after)])[0] == []


def test_nothing_is_compiled_after_the_warm_up():
    """A kernel that compiles in the frame loop stalls the count, and on a Pi can outlast the watchdog."""
    program = """
import sys
import test_pipeline as t
from footfall.warm_up import warm_up

def forms():
    modules = [module for name, module in list(sys.modules.items()) if name.startswith("footfall.")]
    values = [item for module in modules for item in vars(module).items()]
    return {(name, form) for name, value in values for form in getattr(value, "signatures", [])}

warm_up(t.MODEL)
before = forms()
people = [t.crossing_at(4 + 2 * i, y=y) for i, y in enumerate((130, 250, 190))]
people.append((t.BLUE, (0, 60, 200), (12, 60, 200)))
for stages in (None, t.Stages(verification=True)):
    frames = t.film(12, *people, effect=lambda picture, time_s: picture * (0.5 if time_s > 6 else 1))
    t.run(frames, stages)[2].take_activity()
print(forms() - before)
"""
    result = subprocess.run(
        [sys.executable, "-c", program], cwd=Path(__file__).parent, capture_output=True, text=True, check=True
    )
    assert result.stdout.strip() == "set()"

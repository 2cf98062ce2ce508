import json
from random import Random

import numpy as np
import pytest
from typer.testing import CliRunner

from footfall.base.errors import FootfallError
from footfall.model.bundle import load_model
from footfall.pipeline import Pipeline, Survey
from footfall.site.geometry import Line
from footfall.vision.boxes import rectangles
from footfall_tools.cli import app
from footfall_tools.clips import find_clips
from footfall_tools.evaluation.trial import run_trial, variant
from footfall_tools.rendering.actors import Kind
from footfall_tools.rendering.footage import Footage
from footfall_tools.rendering.motorcycles import Motorcycle
from footfall_tools.rendering.parts import Parts
from footfall_tools.rendering.people import BicycleWheeler, Runner
from footfall_tools.rendering.riders import Cyclist, ScooterRider
from footfall_tools.rendering.stills import render_stills
from support.pictures import as_frame
from support.rendered import SIZE, plain_stage, walker


def test_a_seed_always_gives_the_same_pictures_and_labels():
    def clip(seed):
        return [(frame.luma.tobytes(), people.tobytes()) for frame, people in Footage(seed, 0.3).frames()]

    assert clip(3) == clip(3) != clip(4)
    np.testing.assert_equal(render_stills(3, 1), render_stills(3, 1))


@pytest.mark.parametrize("tilt_deg", [5, 30, 60, 90])
def test_a_label_lies_on_its_person(tilt_deg):
    stage = plain_stage(tilt_deg)
    empty = stage.shoot([], 0).image.astype(int)
    for seed, feet in enumerate([(100, 210), (240, 190), (370, 240)]):
        image, labels = stage.shoot([walker(stage, seed, feet)], 0)
        (left, top, width, height), (label,) = rectangles(labels)[0], labels
        rows, columns = np.nonzero(np.abs(image - empty).max(axis=2) > 25)
        assert (label["feet_x"], label["feet_y"], label["visible"]) == pytest.approx((*feet, 1), abs=0.05)
        centre = np.median(columns), np.median(rows)
        assert centre == pytest.approx((left + width / 2, top + height / 2), abs=0.2 * height)
        assert ((rows > top - 0.1 * height) & (rows < top + 1.1 * height)).mean() > 0.95
        assert np.hypot(np.ptp(columns), np.ptp(rows)) > 0.6 * height


def test_someone_behind_another_is_labelled_as_partly_hidden():
    stage = plain_stage(5)
    labels = stage.shoot([walker(stage, 0, (240, 230)), walker(stage, 1, (240, 215))], 0).labels
    near, far = labels["visible"][np.argsort(-labels["feet_y"])]
    assert far < 0.6 < 0.95 < near


@pytest.mark.parametrize(
    ("make", "kind"),
    [
        (Cyclist, Kind.RIDER),
        (ScooterRider, Kind.RIDER),
        (BicycleWheeler, Kind.PEDESTRIAN),
        (Runner, Kind.PEDESTRIAN),
        (Motorcycle, Kind.MOTORCYCLIST),
    ],
)
def test_a_label_says_how_its_person_travels(make, kind):
    stage = plain_stage(30)
    empty = stage.shoot([], 0).image.astype(int)
    for seed in range(10):
        image, labels = stage.shoot([walker(stage, seed, (240, 190))._replace(actor=make(Random(seed), 0.5))], 0)
        assert labels["kind"].tolist() == [kind]
        assert (np.abs(image - empty).max(axis=2) > 15).sum() > 100


@pytest.mark.parametrize(("make", "within"), [(Cyclist, 0.12), (ScooterRider, 0.12), (Motorcycle, 0.25)])
def test_a_rider_is_as_tall_as_their_label(make, within):
    """A motorcycle's passenger sits higher than its driver."""
    for seed in range(30):
        rider = make(Random(seed), 0.5)
        rider.draw(parts := Parts(), seed, seed % 2 * 4.0, 0)
        top_m = (parts.array()["points"][:, :2, 2] + parts.array()["radii"]).max()
        assert top_m == pytest.approx(rider.stature_m, rel=within)


def test_people_seen_from_straight_above_are_counted_where_they_stand():
    """The bottom of each box meets the line about half a second away from the feet."""
    stage, fps, crossings = plain_stage(90), 8, []
    pipeline = Pipeline(load_model(), SIZE, [Line("level", (0.0, 0.5), (1.0, 0.5))])
    pipeline.adopt(Survey(as_frame(stage.shoot([], 0).image)))
    for time_s in np.arange(0, 5, 1 / fps):
        people = [
            walker(stage, seed, (x, SIZE.height / 2 + way * 65 * (time_s - when_s)), -way * np.pi / 2, time_s)
            for seed, (x, way, when_s) in enumerate([(180, 1, 2), (300, -1, 3)])
        ]
        crossings += pipeline.step(as_frame(stage.shoot(people, time_s).image, time_s)).crossings
    crossings += pipeline.finish().crossings
    assert [(c.direction, c.time_s) for c in crossings] == [
        ("out", pytest.approx(2, abs=0.2)),
        ("in", pytest.approx(3, abs=0.2)),
    ]


def test_render_writes_clips_that_evaluate_reads_and_overwrites_none(tmp_path):
    command = f"render {tmp_path} --seed 7 --seconds 5 --fps 6 --tilt 50 --person-px 70 --cover 0.1".split()
    CliRunner().invoke(app, command, catch_exceptions=False)
    (clip,) = find_clips(tmp_path)
    assert json.loads((clip.folder / "about.json").read_text())["tilt_deg"] == 50
    result = run_trial(clip, variant(load_model(), {}), survey=True)
    listed = (clip.folder / "crossings.csv").read_text().count("pedestrian")
    assert sum(score.true for score in result.lines) == listed > 3
    assert sum(score.matched for score in result.lines) > listed / 2
    assert result.tracks.misses < result.tracks.people / 2
    with pytest.raises(FootfallError, match="seed-7"):
        CliRunner().invoke(app, command, catch_exceptions=False)

"""The updater alone, so that a power cut or a crash can come at a chosen point."""

import itertools
import os
import shutil
from pathlib import Path

import msgspec
import numpy as np
import pytest

from footfall.counting.in_force import InForceSummary
from footfall.model.bundle import load_model
from footfall.pipeline import Pipeline
from footfall.service.geometry_command import show_geometry
from footfall.site import load_site
from footfall.site.geometry import Geometry, Labels, Line
from footfall.site.writer import with_geometry
from footfall.storage.models import TrialTally
from footfall.updating.trial import judge
from footfall.updating.updater import Updater
from footfall.vision.boxes import DETECTION
from support.appliance import write_site
from support.bundles import as_bytes, flat, good, with_detector
from support.pushing import KEY, LEFT, MIDDLE, PASS_FRAMES, PAUSE_FRAMES, SIZE, layout, signed, street_frames, trusting

RIGHT = Line("right", (0.7, 0), (0.7, 1))


class Cut(BaseException):
    pass


def start(folder, lines=(MIDDLE,), keys=(KEY,), fps=15):
    (folder / "state").mkdir(parents=True, exist_ok=True)
    site = load_site(
        write_site(folder, more=f"fps = {fps}\n" + trusting(*keys) + with_geometry("", Geometry(lines=lines)))
    )
    updater = Updater(site, "own", folder, InForceSummary())
    updater.turn()
    return updater


def give(updater, body, counter, kind="model", **more):
    updater.inbox.put(kind, signed(body, counter, kind=kind, **more))
    updater.turn()
    state = msgspec.json.decode(updater.retained["footfall/pole-7/update/state"])
    return state["refused"] or state[kind]


def let_pass(updater, people, look_again=None):
    pipeline = Pipeline(updater.in_force_with_model[1], SIZE, [MIDDLE])
    frames = people * (PASS_FRAMES + PAUSE_FRAMES) + PAUSE_FRAMES
    for frame in itertools.islice(street_frames(lambda: True), frames):
        outcome = pipeline.step(frame)
        if updater.trial:
            updater.trial.observe(look_again or pipeline.look_again, outcome, frame.time_s)
        updater.turn()
    updater.save_progress_soon()
    updater.turn()
    return updater.models.index.answer


def install(updater, name, counter):
    give(updater, as_bytes(good(name)), counter, action="force")
    return let_pass(updater, 0)


def summary(updater):
    return updater.in_force.summary("pole-7")


def lines_of(updater):
    return updater.in_force.revision, summary(updater).lines


def test_a_shadow_goes_on_where_it_left_off_after_a_restart_or_a_second_push(tmp_path):
    give(updater := start(tmp_path), as_bytes(good()), 1)
    assert let_pass(updater, 1).comparison.people == 1
    give(updater := start(tmp_path), as_bytes(good()), 2)
    assert let_pass(updater, 1).state == "shadow"
    assert let_pass(start(tmp_path), 1).state == "promoted"
    assert start(tmp_path).in_force.model == "tuned"


def test_a_model_that_sees_people_everywhere_is_rejected(tmp_path):
    give(updater := start(tmp_path, fps=1), as_bytes(flat("eager", 20)._replace(verifier=None)), 1)
    answer = let_pass(updater, 3)
    assert (answer.state, updater.in_force.model) == ("rejected", "own")
    assert answer.comparison.ratio > 2


def test_a_model_that_blows_the_frame_budget_is_rejected(tmp_path):
    give(updater := start(tmp_path, fps=60), as_bytes(flat("heavy", -1, trees=5000, nodes=63)), 1)
    assert "too slow" in let_pass(updater, 2).reason


def test_a_model_that_misplaces_its_boxes_is_rejected(tmp_path):
    corrections = load_model().detector.corrections
    corrections.leaves[0, :, 0] += 0.4
    give(updater := start(tmp_path), as_bytes(with_detector("beside", corrections=corrections)), 1)
    answer = let_pass(updater, 3)
    assert (answer.state, updater.in_force.model) == ("rejected", "own")


def test_the_verdict_waits_for_people_and_has_bounds():
    def passes(**tally):
        return (
            verdict := judge(TrialTally(**{"frames": 9000, "people": 50, "old": 100, "shared": 90} | tally), 50, False)
        ) and verdict.passed

    assert [passes(new=new) for new in (49, 50, 200, 201)] == [False, True, True, False]
    assert [passes(new=100, people=49), passes(old=0), passes(new=100, shared=39)] == [None, None, False]


def test_even_a_forced_model_is_rejected_if_it_raises_or_kills_the_process(tmp_path):
    def failing(fail):
        calls = itertools.count()
        return lambda _classifiers: fail() if next(calls) % 2 else np.empty(0, DETECTION)

    give(updater := start(tmp_path), as_bytes(good()), 1, action="force")
    assert let_pass(updater, 0, failing(lambda: 1 / 0)).reason == "it crashed with ZeroDivisionError"

    def die():
        shutil.copy(tmp_path / "shadow", tmp_path / "as it was")
        raise Cut

    give(updater, as_bytes(good()), 2, action="force")
    for _ in range(2):
        with pytest.raises(Cut):
            let_pass(start(tmp_path), 0, failing(die))
        shutil.copy(tmp_path / "as it was", tmp_path / "shadow")
    updater = start(tmp_path)
    assert (updater.models.index.answer.reason, updater.in_force.model) == ("it crashed the service", "own")


def test_rolling_back_goes_by_name_and_an_old_message_cannot_undo_it(tmp_path):
    updater = start(tmp_path)
    install(updater, "first", 1)
    assert install(updater, "own", 2).model.startswith("own+")
    assert give(updater, b"other", 3, action="roll back")["model"].startswith("own+")
    assert give(updater, b"own", 4, action="roll back")["model"] == "first"
    assert give(updater, b"first", 5, action="roll back")["model"] == "own"
    assert updater.in_force_with_model[1] is updater.own_model
    assert list(tmp_path.glob("state/*.npz")) == []
    assert "replay" in give(start(tmp_path), as_bytes(good("first")), 1, action="force")["reason"]


def test_a_power_cut_at_any_write_leaves_the_old_or_the_new_and_the_update_still_arrives(tmp_path, monkeypatch):
    def update(updater):
        give(updater, layout(LEFT), 1, "site")
        give(updater, as_bytes(good("new")), 2, action="force")
        if updater.trial:
            updater.trial.tally = TrialTally(frames=1)
        updater.turn()

    def cutting(call):
        def maybe(*arguments):
            if next(steps) == cut_at:
                raise Cut
            return call(*arguments)

        return maybe

    install(start(tmp_path / "before"), "old", 1)
    survivors = []
    for cut_at in itertools.count():
        folder, steps = shutil.copytree(tmp_path / "before", tmp_path / str(cut_at)), itertools.count()
        try:
            updater = start(folder)
            with monkeypatch.context() as patch:
                patch.setattr(os, "fsync", cutting(os.fsync))
                patch.setattr(Path, "write_bytes", cutting(Path.write_bytes))
                update(updater)
            break
        except Cut:
            updater = start(folder)
        assert not any(updater.problems.values())
        survivors.append((updater.in_force.model, *lines_of(updater)))
        update(updater)
        assert summary(updater) == InForceSummary("pole-7", "new", 2, ("left",))
    assert list(dict.fromkeys(survivors)) == [("old", 1, ("middle",)), ("old", 2, ("left",)), ("new", 2, ("left",))]


def test_a_truncated_file_is_set_aside_and_reported(tmp_path):
    install(updater := start(tmp_path / "whole"), "pushed", 5)
    give(updater, layout(LEFT), 5, "site")
    for path in (tmp_path / "whole/state").iterdir():
        folder = shutil.copytree(tmp_path / "whole", tmp_path / path.name)
        os.truncate(folder / "state" / path.name, path.stat().st_size // 2)
        updater = start(folder)
        assert summary(updater) == InForceSummary("pole-7", "own" if path.suffix == ".npz" else "pushed", 2, ("left",))
        assert updater.problems["updates"]
        assert "replay" in give(updater, as_bytes(good()), 4)["reason"]


def test_a_disk_that_refuses_leaves_the_update_at_the_broker(tmp_path):
    updater = start(tmp_path)
    (tmp_path / "state/.draft-geometry.json.gz").mkdir()
    assert "cannot write" in give(updater, layout(LEFT), 1, "site")["reason"]
    assert (lines_of(updater), updater.inbox.take_answered()) == ((1, ("middle",)), [])


def test_without_keys_everything_is_refused(tmp_path):
    assert "no public_keys" in give(start(tmp_path, keys=()), layout(LEFT), 1, "site")["reason"]


@pytest.mark.parametrize("section", ["mqtt", "updates", "camera", "device", "model"])
def test_an_update_cannot_carry_any_setting_but_geometry(tmp_path, section):
    answer = give(updater := start(tmp_path), layout(LEFT)[:-1] + b',"%s":{}}' % section.encode(), 1, "site")
    assert (answer["state"], lines_of(updater)) == ("rejected", (1, ("middle",)))


def test_an_edit_does_not_undo_a_push_until_it_is_told_to(tmp_path):
    assert give(start(tmp_path), layout(LEFT), 1, "site")["reason"] == "revision 2 replaces revision 1 (site file)"
    assert (lines_of(updater := start(tmp_path)), updater.problems["geometry"]) == ((2, ("left",)), None)
    updater = start(tmp_path, lines=(MIDDLE, RIGHT))
    assert lines_of(updater) == (2, ("left",))
    assert "revision 2 (push) stays in force" in updater.problems["geometry"]
    shown = show_geometry(load_site(tmp_path / "site.toml"), None)
    (tmp_path / "shown.toml").write_text(shown)
    assert shown.startswith("# This is revision 2 (push), in force.")
    assert load_site(tmp_path / "shown.toml").lines == (LEFT,)
    updater.revisions.use_site_file(Geometry(lines=(MIDDLE, RIGHT)))
    updater = start(tmp_path, lines=(MIDDLE, RIGHT))
    assert (lines_of(updater), updater.problems["geometry"]) == ((3, ("middle", "right")), None)


def test_a_site_file_that_has_caught_up_with_a_push_can_be_edited_again(tmp_path):
    give(start(tmp_path), layout(LEFT), 1, "site")
    assert lines_of(start(tmp_path, lines=(LEFT,))) == (2, ("left",))
    assert lines_of(start(tmp_path, lines=(LEFT, RIGHT))) == (3, ("left", "right"))


def test_a_push_does_not_undo_an_edit_that_its_signer_had_not_seen(tmp_path):
    start(tmp_path)
    updater = start(tmp_path, lines=(RIGHT,))
    assert "would undo revision 2 (site file)" in give(updater, layout(LEFT), 1, "site")["reason"]
    assert give(updater, layout(LEFT), 2, "site", replaces=1)["state"] == "rejected"
    assert give(updater, layout(LEFT), 3, "site", replaces=2)["state"] == "applied"
    give(updater, layout(msgspec.structs.replace(LEFT, labels=Labels("east", "west"))), 4, "site")
    assert (lines_of(updater), updater.in_force.geometry.lines[0].labels.inward) == ((3, ("left",)), "east")


def test_a_confirmed_view_is_a_revision_that_lasts_and_does_not_hold_back_a_push(tmp_path):
    updater = start(tmp_path)
    updater.revisions.confirm_view()
    updater.turn()
    updater = start(tmp_path)
    assert lines_of(updater) == (2, ("middle",))
    assert give(updater, layout(LEFT), 1, "site")["state"] == "applied"
    drawn = msgspec.json.decode(updater.retained["footfall/pole-7/geometry"])
    views = [(one["revision"], one["views_confirmed"]) for one in (*drawn["earlier"], drawn)]
    assert views == [(1, 0), (2, 1), (3, 1)]


def test_the_earlier_lines_leave_the_geometrys_message_small(tmp_path):
    updater = start(tmp_path)
    for revision in range(2, 12):
        lines = tuple(Line(f"{revision}-{n}".ljust(64, "é"), (0.5, 0), (0.5, 1)) for n in range(32))
        updater.revisions.save(Geometry(lines=lines), "page")
    updater.turn()
    message = updater.retained["footfall/pole-7/geometry"]
    assert len(message) < 40_000
    assert msgspec.json.decode(message)["earlier"][-1]["revision"] == 10


def test_a_swap_at_any_frame_counts_a_crossing_once():
    frames = list(itertools.islice(street_frames(lambda: True), PAUSE_FRAMES - 5, PAUSE_FRAMES + PASS_FRAMES))
    model = good()
    for swap_at in range(15, 40):
        pipeline, crossings = Pipeline(model, SIZE, [RIGHT, MIDDLE]), []
        for number, frame in enumerate(frames):
            if number == swap_at:
                pipeline.use_model(model)
                pipeline.redraw(Geometry(lines=(MIDDLE, LEFT)))
            crossings += pipeline.step(frame).crossings
        crossings += pipeline.finish().crossings
        assert [(one.direction, one.track) for one in crossings if one.line == "middle"] == [("in", 1)]


def test_bearings_travel_beside_the_geometry_and_outlast_a_push_that_has_none(tmp_path):
    lines = [msgspec.structs.replace(line, bearing=90) for line in (MIDDLE, LEFT, RIGHT)]
    updater = start(tmp_path, tuple(lines))

    def published():
        return msgspec.json.decode(updater.retained["footfall/pole-7/geometry"])

    give(updater, layout(msgspec.structs.replace(MIDDLE, bearing=80), LEFT, RIGHT), 1, "site")
    assert (published()["revision"], published()["bearings"]) == (1, {"middle": 80, "left": 90, "right": 90})
    moved, flipped = Line("middle", (0.4, 0), (0.45, 1)), Line("left", LEFT.end, LEFT.start)
    give(updater, layout(moved, flipped, Line("right", (0, 0.5), (1, 0.5))), 2, "site")
    assert published()["bearings"] == {"middle": 80, "left": 270}
    assert {key for line in published()["geometry"]["lines"] for key in line} == {"name", "from", "to", "labels"}

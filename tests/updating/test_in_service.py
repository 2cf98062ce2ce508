"""What is in force, what counts and what the records say must be the same thing."""

from contextlib import closing

from footfall.link.messages import Answer
from footfall.model.bundle import load_model
from footfall.service import control
from footfall.site import load_site
from footfall.site.geometry import Geometry
from footfall.site.writer import with_geometry
from footfall.storage.models import ModelStore, NamedModel, TrialTally
from footfall.storage.revisions import Revisions
from support.appliance import Day, ScriptedPipeline, lasting, live_through, write_site
from support.bundles import as_bytes, good
from support.pushing import KEY, LEFT, MIDDLE, trusting
from support.records import drain, open_outbox


class UpdatablePipeline(ScriptedPipeline):
    def __init__(self):
        super().__init__(lambda _: [])
        self.models, self.lines = [], []

    def use_model(self, model):
        self.models.append(model.name)

    def redraw(self, geometry):
        self.lines.append(geometry.lines)


def stored(folder):
    with closing(open_outbox(folder / "state", 256)) as outbox:
        return drain(outbox)


def test_a_model_that_is_promoted_while_the_service_starts_is_named_in_its_records(tmp_path):
    """As when `shadow_people` is lowered to what has already passed."""
    (tmp_path / "state").mkdir()
    models = ModelStore(tmp_path / "state", NamedModel("scripted", load_model()))
    models.offer(as_bytes(good()), False, Answer("", 1, "shadow"))
    tally = TrialTally(frames=20, people=10, old=20, new=20, shared=20)
    models.record_trial(tally, tally.comparison(50), None)
    live_through(write_site(tmp_path, more=trusting(KEY, people=10)), Day(lasting(3)), pipeline := UpdatablePipeline())
    assert pipeline.models == ["tuned"]
    assert {record["model"] for record in stored(tmp_path)} == {"tuned"}


def test_use_site_file_takes_the_file_as_it_is_and_not_as_it_was_at_the_start(tmp_path):
    site_file, both = write_site(tmp_path), Geometry(lines=(MIDDLE, LEFT))
    (tmp_path / "state").mkdir()
    Revisions(tmp_path / "state", Geometry()).save(Geometry(lines=(LEFT,)), "page")

    def script(day):
        yield from day.showing(1)
        site_file.write_text(with_geometry(site_file.read_text(), both))
        control.ask(tmp_path / "state", control.UseSiteFile(load_site(site_file).geometry))
        while len(pipeline.lines) < 2:
            yield None

    live_through(site_file, Day(script), pipeline := UpdatablePipeline())
    assert pipeline.lines == [(LEFT,), both.lines]
    revisions = Revisions(tmp_path / "state", both)
    assert (str(revisions.current), revisions.conflict, revisions.unstored) == ("revision 3 (site file)", None, False)

"""What is in force, what counts and what the records say must be the same thing."""

from contextlib import closing

from appliance import DEVICE, Day, Walkers, lasting, live_through, write_site
from bundles import as_bytes, good
from footfall.link.messages import Answer
from footfall.link.outbox import Outbox
from footfall.model.bundle import load_model
from footfall.updating.shelf import Named, Shelf
from footfall.updating.trial import Tally
from pushing import KEY, trusting
from records import drain


class Refittable(Walkers):
    def __init__(self):
        super().__init__(lambda _: [])
        self.models, self.lines = [], []

    def use_model(self, model):
        self.models.append(model.name)

    def redraw(self, geometry):
        self.lines.append(geometry.lines)


def stored(folder):
    with closing(Outbox(folder / "state", DEVICE, 256)) as outbox:
        return drain(outbox)


def test_a_model_that_is_promoted_while_the_service_starts_is_named_in_its_records(tmp_path):
    """As when `shadow_people` is lowered to what has already passed."""
    (tmp_path / "state").mkdir()
    shelf = Shelf(tmp_path / "state", Named("scripted", load_model()))
    shelf.offer(as_bytes(good()), False, Answer("", 1, "shadow"))
    tally = Tally(frames=20, people=10, old=20, new=20, shared=20)
    shelf.note(tally, tally.comparison(50), None)
    live_through(write_site(tmp_path, more=trusting(KEY, people=10)), Day(lasting(3)), walkers := Refittable())
    assert walkers.models == ["tuned"]
    assert {record["model"] for record in stored(tmp_path)} == {"tuned"}

"""The changes at a site after which its counts may not be comparable."""

from collections.abc import Iterable, Iterator, Mapping
from datetime import datetime
from typing import NamedTuple

from footfall_tools.report.period import Period
from footfall_tools.store.directions import is_in_place, is_reversed
from footfall_tools.store.drawings import Drawing
from footfall_tools.store.site_tables import SURVEY

VIEW_CONFIRMED = "the camera's new view was confirmed"


class Setup(NamedTuple):
    """What made a count."""

    device: str
    model: str
    revision: int
    from_s: int | None  # as in its drawing; None if the collector has none

    @property
    def is_survey(self) -> bool:
        return self.device == SURVEY

    def drawing(self, drawings: Mapping[tuple, Drawing]) -> Drawing | None:
        return drawings.get((self.device, self.revision, self.from_s))


class Change(NamedTuple):
    time: datetime
    text: str


class View(NamedTuple):
    """One device's picture of the street, in which places can be compared."""

    device: str
    since_s: float
    drawing: Drawing | None  # the newest


class SiteChanges(NamedTuple):
    first_setup: Setup | None
    changes: list[Change]
    last_view: View | None


def find_changes(setups: Iterable[tuple[float, Setup]], drawn: Iterable[Drawing], period: Period) -> SiteChanges:
    """`setups` are in the order of time. Each device is followed separately, because two may count at once."""
    drawings: dict[tuple, Drawing] = {drawing.key: drawing for drawing in drawn}
    first_setup, last_view, changes = None, None, []
    in_force: dict[str, tuple[Setup, float]] = {}
    for at_s, setup in setups:
        before, since_s = in_force.get(setup.device, (None, period.start_s))
        if before:
            texts = list(_differences(before, setup, drawings)) if before != setup else []
        else:
            start = f"device {setup.device} starts counting, with model {setup.model}"
            texts = ["a survey's counts start" if setup.is_survey else start] * bool(in_force)
        if texts:
            changes.append(Change(period.local(at_s), "; ".join(texts)))
        since_s = at_s if VIEW_CONFIRMED in texts else since_s
        in_force[setup.device] = (setup, since_s)
        first_setup = first_setup or setup
        if not setup.is_survey:  # it has no tracks
            last_view = View(setup.device, since_s, setup.drawing(drawings))
    return SiteChanges(first_setup, changes, last_view)


def _differences(before: Setup, after: Setup, drawings: Mapping[tuple, Drawing]) -> Iterator[str]:
    if after.model != before.model:
        yield f"model {after.model} replaces {before.model}"
    if after.revision != before.revision:
        yield f"geometry revision {after.revision} replaces {before.revision}"
    if (old := before.drawing(drawings)) and (new := after.drawing(drawings)):
        if new.views_confirmed > old.views_confirmed:
            yield VIEW_CONFIRMED
        yield from _redrawn(old, new)


def _redrawn(old: Drawing, new: Drawing) -> Iterator[str]:
    gone = {line.name: line for line in old.lines}
    pairs = [(gone.pop(line.name, None), line) for line in new.lines]
    for before, line in pairs:
        if before and not is_in_place(before, line):
            yield f"line {line.name} was moved"
        elif before and is_reversed(before, line):
            yield f"line {line.name} was flipped"
        elif not before and (name := next((name for name in gone if is_in_place(gone[name], line)), None)):
            yield f"line {gone.pop(name).name} was renamed {line.name}"
        elif not before:
            yield f"line {line.name} was added"
    yield from (f"line {name} was removed" for name in gone)

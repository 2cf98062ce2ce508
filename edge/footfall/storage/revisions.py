"""The geometry in force, and those before it.

The service cannot write to its site file, so geometry from elsewhere is kept here. A change takes effect only if its
author had seen what it replaces: otherwise an edit is held back, and a push is rejected, and each says why.
"""

import threading
from pathlib import Path

import msgspec
from msgspec.structs import replace

from footfall.counting.in_force import InForce
from footfall.link.messages import Answer, EarlierLines
from footfall.site.bearings import keeping_bearings
from footfall.site.geometry import Geometry, GeometrySource, Labels, expect_tag
from footfall.storage.two_copy_file import TwoCopyFile

MOST_REVISIONS = 10
MOST_EARLIER_BYTES = 32_000  # more would take the geometry's message nearer to a broker's limit


class Revision(msgspec.Struct, frozen=True):
    number: int
    source: GeometrySource
    geometry: Geometry
    views_confirmed: int = 0  # each of them raised the number too

    def __str__(self) -> str:
        return f"revision {self.number} ({self.source})"

    def in_force_with(self, model: str) -> InForce:
        return InForce(self.geometry, model, self.number, self.source, str(self))


class History(msgspec.Struct, frozen=True):
    revisions: tuple[Revision, ...] = ()  # the last is in force
    site_file: Geometry | None = None  # as it was when it last agreed with the geometry in force
    answer: Answer | None = None  # to the last push


class Revisions:
    """Safe to share between threads. A drawing is on disk before it is in force, and raises FootfallError if not."""

    def __init__(self, folder: Path, site_file: Geometry, last_number: int = 0) -> None:
        """This only reads. `last_number` is the newest record's revision, in case the history is lost."""
        self._stored = TwoCopyFile(folder, "geometry", History())
        self._site_file = site_file
        self._last_number = last_number
        self._lock = threading.RLock()
        self.damage = self._stored.damage
        self.history = history = self._stored.value
        edited = site_file != history.site_file
        if edited and (not history.revisions or self.current.geometry in (history.site_file, site_file)):
            self.history = replace(self._with(site_file, "site file"), site_file=site_file)

    @property
    def current(self) -> Revision:
        return self.history.revisions[-1]

    @property
    def earlier_lines(self) -> tuple[EarlierLines, ...]:
        """As many of the newest as fit into a message."""
        revisions = self.history.revisions[:-1]
        earlier = tuple(EarlierLines(one.number, one.views_confirmed, one.geometry.lines) for one in revisions)
        while len(msgspec.json.encode(earlier)) > MOST_EARLIER_BYTES:
            earlier = earlier[1:]
        return earlier

    @property
    def conflict(self) -> str | None:
        if self._site_file in (self.history.site_file, self.current.geometry):
            return None
        return (
            f"the site file's geometry was edited, but {self.current} stays in force, since the edit would undo it: "
            "see it with `footfall geometry`, or replace it with `footfall geometry --use-site-file`"
        )

    @property
    def unstored(self) -> bool:
        """Whether the site file or a confirmed view has changed something that is not yet on disk."""
        return self.history is not self._stored.value

    def flush(self) -> None:
        with self._lock:
            if self.unstored:
                self._commit(self.history)

    def save(self, geometry: Geometry, source: GeometrySource, drawn_over: str | None = None) -> None:
        """`drawn_over` is the tag of the geometry that its author saw."""
        with self._lock:
            if drawn_over is not None:
                expect_tag(self.current.geometry, drawn_over)
            self._commit(self._with(geometry, source))

    def use_site_file(self, geometry: Geometry) -> None:
        with self._lock:
            self._commit(replace(self._with(geometry, "site file"), site_file=geometry))
            self._site_file = geometry

    def confirm_view(self) -> None:
        """The same lines now lie on other ground, so they become a new revision. `flush` stores it."""
        with self._lock:
            before = self.current
            after = replace(before, number=before.number + 1, views_confirmed=before.views_confirmed + 1)
            self.history = replace(self.history, revisions=(*self.history.revisions, after)[-MOST_REVISIONS:])

    def push(self, geometry: Geometry, replaces: int | None, answer: Answer) -> None:
        with self._lock:
            before = self.current
            geometry = keeping_bearings(geometry, before.geometry)
            redrawn = before.number - before.views_confirmed > 1
            made_here = before.source != "push" and (redrawn or before.source != "site file")
            if made_here and before.number != replaces and geometry != before.geometry:
                self.reject(answer, f"it would undo {before}, which was made on the device: push with --replace")
                return
            history = self._with(geometry, "push")
            after = history.revisions[-1]
            reason = f"{before} was the same" if after is before else f"revision {after.number} replaces {before}"
            self._commit(replace(history, answer=replace(answer, state="applied", reason=reason)))

    def reject(self, answer: Answer, reason: str) -> None:
        with self._lock:
            self._commit(replace(self.history, answer=replace(answer, state="rejected", reason=reason)))

    def _with(self, geometry: Geometry, source: GeometrySource) -> History:
        revisions = self.history.revisions
        if revisions and geometry == self.current.geometry:
            return self.history
        number = max(self.current.number if revisions else 0, self._last_number) + 1
        if revisions and _unlabelled(geometry) == _unlabelled(self.current.geometry):  # the counts stay comparable
            revisions, number = revisions[:-1], self.current.number
        revision = Revision(number, source, geometry, self.current.views_confirmed if self.history.revisions else 0)
        return replace(self.history, revisions=(*revisions, revision)[-MOST_REVISIONS:])

    def _commit(self, history: History) -> None:
        self._stored.write(history)
        self.history = history


def _unlabelled(geometry: Geometry) -> Geometry:
    return replace(
        geometry, lines=tuple(replace(line, labels=Labels(), bearing=msgspec.UNSET) for line in geometry.lines)
    )

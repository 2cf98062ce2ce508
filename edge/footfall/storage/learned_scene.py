"""What the device has learned of its street, kept across restarts as notes in the outbox."""

import hashlib
import threading
from collections.abc import Sequence
from typing import TypeVar

import msgspec

from footfall.site import Site
from footfall.site.geometry import Person
from footfall.storage.outbox import Outbox
from footfall.vision.view import Remembered

Note = TypeVar("Note")


class LearnedScene:
    """Everything learned is forgotten when the camera's source or its correction changes."""

    def __init__(self, outbox: Outbox, site: Site) -> None:
        self._outbox = outbox
        self._lock = threading.Lock()
        self._unstored: dict[str, bytes] = {}
        self.view = self._read("view", Remembered, Remembered())
        self.people: Sequence[Person] = self._read("people", list[Person], [])
        self.fixtures: Sequence[Person] = self._read("fixtures", list[Person], [])
        view = f"{site.camera.source}{site.camera.rotate or ''}{site.camera.aspect or ''}"
        camera = hashlib.sha256(view.encode()).hexdigest()[:8]  # its address may hold a password
        if camera != self._read("camera", str, ""):
            self._write("camera", camera)
            self.forget()

    def keep_view(self, view: Remembered) -> None:
        if view is not self.view:
            self.view = view
            self._write("view", view)

    def keep_people(self, people: Sequence[Person]) -> None:
        if people and people != self.people:
            self.people = people
            self._write("people", people)

    def keep_fixtures(self, fixtures: Sequence[Person]) -> None:
        if fixtures != self.fixtures:
            self.fixtures = fixtures
            self._write("fixtures", fixtures)

    def forget(self) -> None:
        self.keep_view(Remembered())
        self.keep_fixtures([])
        self.people = []
        self._write("people", self.people)

    def unstored(self) -> dict[str, bytes]:
        with self._lock:
            return dict(self._unstored)

    def mark_stored(self, notes: dict[str, bytes]) -> None:
        with self._lock:
            self._unstored = {name: note for name, note in self._unstored.items() if notes.get(name) != note}

    def _read(self, name: str, kind: type[Note], default: Note) -> Note:
        note = self._outbox.note(name)
        try:
            return msgspec.msgpack.decode(note, type=kind) if note else default
        except msgspec.ValidationError:
            return default  # it can be learned again

    def _write(self, name: str, note: object) -> None:
        with self._lock:
            self._unstored[name] = msgspec.msgpack.encode(note)

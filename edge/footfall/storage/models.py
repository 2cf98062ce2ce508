"""The pushed models on this device: one in force, a few to roll back to, and perhaps one in shadow."""

from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import msgspec
from msgspec.structs import replace

from footfall.base.durable import write_durably
from footfall.base.errors import FootfallError
from footfall.link.envelope import fingerprint
from footfall.link.messages import Answer, Comparison
from footfall.model.bundle import load_model, read_model
from footfall.model.structure import Model
from footfall.storage.two_copy_file import TwoCopyFile

MOST_INSTALLED = 3


class NamedModel(NamedTuple):
    name: str  # as records give it
    model: Model


class TrialTally(msgspec.Struct, frozen=True):
    """What a shadow trial has shown so far. Detections are summed over the sampled frames."""

    frames: int = 0
    busy_frames: int = 0
    slow_frames: int = 0
    people: int = 0  # who crossed a line
    old: int = 0
    new: int = 0
    shared: int = 0
    failure: str = ""

    def comparison(self, needed: int) -> Comparison:
        return Comparison(self.people, needed, self.old, self.new, round(self.new / self.old, 3) if self.old else None)


class Verdict(NamedTuple):
    passed: bool
    reason: str


class Entry(msgspec.Struct, frozen=True):
    name: str
    digest: str


class Candidate(msgspec.Struct, frozen=True):
    entry: Entry
    forced: bool = False
    tally: TrialTally = TrialTally()


class Index(msgspec.Struct, frozen=True):
    installed: tuple[Entry, ...] = ()  # the last is in force; with none, the site's own model is
    candidate: Candidate | None = None
    answer: Answer | None = None  # to the last push


class ModelStore:
    """A model's file is on disk before the index names it, and each change is one write of the index."""

    def __init__(self, folder: Path, own: NamedModel) -> None:
        """This only reads. `own` is the site file's model, or the bundled one."""
        self._folder, self._own = folder, own
        self._stored = TwoCopyFile(folder, "models", Index())
        self._loaded: dict[Entry, NamedModel] = {}
        self.damage = self._stored.damage
        index = self._stored.value
        index = replace(index, installed=tuple(filter(self._load, index.installed)))
        if index.candidate and index.answer and not self._load(index.candidate.entry):
            answer = replace(index.answer, state="rejected", reason="its file was damaged: push it again")
            index = replace(index, candidate=None, answer=answer)
        self._adopt(index)

    def offer(self, body: bytes, forced: bool, answer: Answer) -> None:
        index, digest = self.index, fingerprint(body)
        try:
            model = read_model(body, "that was pushed")
        except FootfallError as error:
            self._commit(replace(index, candidate=None), answer, state="rejected", reason=str(error))
            return
        if index.installed and index.installed[-1].digest == digest:
            name = index.installed[-1].name
            self._commit(replace(index, candidate=None), answer, state="promoted", model=name, reason="it already was")
            return
        # Records must show the change, even if the new model has an old one's name.
        taken = {self._own.name, *(entry.name for entry in index.installed if entry.digest != digest)}
        entry = Entry(f"{model.name}+{digest[:6]}" if model.name in taken else model.name, digest)
        tally = index.candidate.tally if index.candidate and index.candidate.entry == entry else TrialTally()
        write_durably(self._file(entry), body)
        self._loaded[entry] = NamedModel(entry.name, model)
        self._commit(replace(index, candidate=Candidate(entry, forced, tally)), answer, model=entry.name)

    def roll_back(self, name: str, answer: Answer) -> None:
        """Remove the model with this name, and end any shadow trial. A device that never took it keeps its model."""
        index, reason = replace(self.index, candidate=None), f"{name} was not in force"
        candidate = self.index.candidate
        if candidate and _has_name(candidate.entry, name):
            reason = f"{name} is withdrawn from shadow"
        elif index.installed and _has_name(index.installed[-1], name):
            index, reason = replace(index, installed=index.installed[:-1]), f"{name} is removed"
        model = index.installed[-1].name if index.installed else self._own.name
        self._commit(index, answer, state="rolled back", model=model, reason=reason)

    def record_trial(self, tally: TrialTally, comparison: Comparison, verdict: Verdict | None) -> None:
        """Store what the shadow trial has shown so far. A verdict ends the trial."""
        index = self.index
        assert index.candidate and index.answer
        entry = index.candidate.entry
        answer = replace(index.answer, model=entry.name, comparison=comparison)
        if verdict is None:
            self._commit(replace(index, candidate=replace(index.candidate, tally=tally)), answer)
            return
        if verdict.passed:
            earlier = (one for one in index.installed if one.digest != entry.digest)
            index = replace(index, installed=(*earlier, entry)[-MOST_INSTALLED:])
        state = "promoted" if verdict.passed else "rejected"
        self._commit(replace(index, candidate=None), answer, state=state, reason=verdict.reason)

    def _commit(self, index: Index, answer: Answer, **changes: object) -> None:
        index = replace(index, answer=replace(answer, **changes))
        self._stored.write(index)
        self._adopt(index)
        with suppress(OSError):
            for unused in set(self._folder.glob("*model-*.npz")) - set(map(self._file, self._loaded)):
                unused.unlink()

    def _adopt(self, index: Index) -> None:
        entries = [*index.installed, *([index.candidate.entry] if index.candidate else [])]
        self._loaded = {entry: self._loaded[entry] for entry in entries}
        self.index = index
        self.in_force = self._loaded[index.installed[-1]] if index.installed else self._own
        self.in_shadow = self._loaded[index.candidate.entry] if index.candidate else None

    def _load(self, entry: Entry) -> bool:
        try:
            self._loaded[entry] = NamedModel(entry.name, load_model(self._file(entry)))
        except FootfallError:
            self.damage.append(f"the pushed model {entry.name} cannot be read, and is set aside: push it again")
        return entry in self._loaded

    def _file(self, entry: Entry) -> Path:
        return self._folder / f"model-{entry.digest}.npz"


def _has_name(entry: Entry, name: str) -> bool:
    return entry.name in (name, f"{name}+{entry.digest[:6]}")

"""Checks what is pushed to the device, and decides what is in force. It runs on the background writer's thread."""

import logging
import time
from collections.abc import Mapping
from pathlib import Path

import msgspec

from footfall.base.errors import FootfallError
from footfall.base.token_bucket import TokenBucket
from footfall.counting.in_force import InForce, InForceSummary
from footfall.link.envelope import Kind, Order, Refused, fingerprint, verify
from footfall.link.inbox import Inbox
from footfall.link.messages import Answer, GeometryInForce, Refusal, UpdateState, topic
from footfall.model.bundle import load_model
from footfall.model.structure import Model
from footfall.site import Site
from footfall.site.bearings import bearings_of, with_bearings
from footfall.site.geometry import Geometry
from footfall.storage.models import ModelStore, NamedModel
from footfall.storage.revisions import Revisions
from footfall.storage.two_slot_file import TwoSlotFile
from footfall.updating.trial import Trial, judge

log = logging.getLogger(__name__)

PROGRESS_PERIOD_S = 60.0  # a power cut loses at most this much of a shadow trial
REFUSAL_BURST, REFUSALS_PER_S = 30, 1 / 60  # limits what a flood of bad updates costs in data and in the log
LONGEST_REASON = 300


class Updater:
    """The frame loop reads `in_force_with_model` and `trial`, and the link reads `retained`."""

    def __init__(self, site: Site, own_model: str, scratch_folder: Path, last: InForceSummary) -> None:
        self._site = site
        self.inbox = Inbox()
        self.own_model = load_model(site.model.path)
        self.models = ModelStore(site.device.state_dir, NamedModel(own_model, self.own_model))
        self.revisions = Revisions(site.device.state_dir, site.geometry, last.revision)
        self.in_force_with_model = self._choose()  # one attribute, so that another thread reads a matching pair
        self.retained: Mapping[str, bytes] = {}
        self.trial: Trial | None = None
        self._marker = TwoSlotFile(scratch_folder / "shadow")
        self._refusal: Refusal | None = None
        self._refusals = TokenBucket(REFUSAL_BURST, REFUSALS_PER_S)
        self._fault: str | None = None
        self._retained_from: object = None
        self._progress_due_s = 0.0
        self._begin_trial(crashes=self._marker.found[0] if self._marker.found else 0)

    @property
    def in_force(self) -> InForce:
        return self.in_force_with_model[0]

    @property
    def problems(self) -> dict[str, str | None]:
        damage = "; ".join(self.models.damage + self.revisions.damage)
        return {"geometry": self.revisions.conflict, "updates": self._fault or damage}

    def turn(self) -> None:
        try:
            self.revisions.flush()
            self._follow_trial()
            self._fault = None
        except FootfallError as fault:
            self._fault = str(fault)
        for _ in range(len(self.inbox.received)):
            self._receive(*self.inbox.received.popleft())
        if self._retained_from != (facts := (self._answers(), self._refusal, self.revisions.current)):
            self._retained_from, self.in_force_with_model = facts, self._choose()
            self._update_retained()

    def save_progress_soon(self) -> None:
        """Have the next turn store what the shadow trial has shown."""
        self._progress_due_s = 0.0

    def close(self) -> None:
        self._marker.close()

    def _receive(self, kind: Kind, payload: bytes) -> None:
        update, last = fingerprint(payload), self._answers()[kind]
        try:
            order, body = verify(payload, self._site.updates.public_keys, self._site.device.id, kind)
            if last is None or order.counter > last.counter:
                self._apply(order, body, Answer(update, order.counter, "shadow"))
                self._refusal = None
            elif update != last.update:  # a broker may deliver the same update twice
                raise Refused(f"it is a replay, or out of date: its counter is not above {last.counter}")
            self.inbox.answered.append((kind, payload))
        except (Refused, FootfallError) as reason:
            if self._refusals.spend():
                self._refusal = Refusal(update, kind, str(reason)[:LONGEST_REASON])
                log.warning("Refused a %s update: %r", kind, self._refusal.reason)

    def _apply(self, order: Order, body: bytes, answer: Answer) -> None:
        if order.kind == "site":
            try:
                geometry = msgspec.json.decode(body, type=Geometry)
            except ValueError as error:
                self.revisions.reject(answer, f"the geometry cannot be used: {error}"[:LONGEST_REASON])
            else:
                self.revisions.push(geometry, order.replaces, answer)
        else:
            self.save_progress_soon()
            self._follow_trial()
            if order.action == "roll back":
                self.models.roll_back(body.decode(errors="replace")[:LONGEST_REASON], answer)
            else:
                self.models.offer(body, order.action == "force", answer)
            self._begin_trial(crashes=0)
        self._log(order.kind)

    def _begin_trial(self, crashes: int) -> None:
        models, self.trial = self.models, None
        if models.in_shadow and models.index.candidate:
            pair, tally = (models.in_force.model, models.in_shadow.model), models.index.candidate.tally
            self.trial = Trial(*pair, tally, 1 / self._site.camera.fps, self._marker, crashes)

    def _follow_trial(self) -> None:
        if not (self.trial and (candidate := self.models.index.candidate)):
            return
        tally, needed, now_s = self.trial.tally, self._site.updates.shadow_people, time.monotonic()
        verdict = judge(tally, needed, candidate.forced)
        if verdict or (tally.people != candidate.tally.people and now_s >= self._progress_due_s):
            self.models.record_trial(tally, tally.comparison(needed), verdict)
            self._progress_due_s = now_s + PROGRESS_PERIOD_S
        if verdict:
            self.trial = None
            self._log("model")

    def _choose(self) -> tuple[InForce, Model]:
        name, model = self.models.in_force
        return self.revisions.current.in_force_with(name), model

    def _answers(self) -> dict[Kind, Answer | None]:
        return {"model": self.models.index.answer, "site": self.revisions.history.answer}

    def _log(self, kind: Kind) -> None:
        if answer := self._answers()[kind]:
            log.info("The %s update: %s", kind, answer)

    def _update_retained(self) -> None:
        device, answers, revision = self._site.device, self._answers(), self.revisions.current
        state = UpdateState(device=device.id, model=answers["model"], site=answers["site"], refused=self._refusal)
        geometry = GeometryInForce(
            device=device.id,
            site=device.site,
            revision=revision.number,
            source=revision.source,
            geometry=with_bearings(revision.geometry, {}),
            views_confirmed=revision.views_confirmed,
            earlier=self.revisions.earlier_lines,
            position=device.position,
            bearings=bearings_of(revision.geometry),
        )
        messages = {"geometry": geometry, "update/state": state}
        self.retained = {topic(device.id, name): msgspec.json.encode(one) for name, one in messages.items()}

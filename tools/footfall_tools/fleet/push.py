"""Signs an update for each device, sends it, and follows the answers."""

import time
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Literal, NamedTuple

import msgspec
from nacl.signing import SigningKey

from footfall.base.errors import FootfallError
from footfall.link.envelope import LARGEST_UPDATE_BYTES, Kind, Order, fingerprint, set_topic, sign
from footfall.link.messages import topic
from footfall.link.uplink import explain_refusal
from footfall.site import load_site
from footfall.site.geometry import DEFAULT_LINES, Geometry
from footfall_tools.fleet.watch import Device, Watch, printable

ANSWER_S = 30.0  # for a device that is online
POLL_S = 0.2
WINDOW = 5  # updates on their way to the broker
ENVELOPE_BYTES = 1000
MOST_AHEAD_MS = 100 * 365 * 86_400_000

Stage = Literal["sent", "queued", "shadow", "done", "failed"]


class Parcel(NamedTuple):
    kind: Kind
    body: bytes
    action: Literal["offer", "force", "roll back"] = "offer"
    replace: bool = False


def read_geometry(path: Path) -> Geometry:
    site = load_site(path)
    if site.lines is DEFAULT_LINES:
        raise FootfallError(f"{path} has no [[lines]]")
    return site.geometry


def pack(path: Path, force: bool, replace: bool) -> Parcel:
    """A model, or the scene, lines and zones of a site file. Either is checked as the device will check it."""
    if path.suffix.lower() == ".toml":
        if force:
            raise FootfallError("--force is for a model; for geometry, see --replace")
        return Parcel("site", msgspec.json.encode(read_geometry(path)), replace=replace)
    from footfall.model.bundle import load_model

    if replace:
        raise FootfallError("--replace is for geometry; for a model, see --force")
    load_model(path)
    if path.stat().st_size > LARGEST_UPDATE_BYTES - ENVELOPE_BYTES:
        raise FootfallError(f"{path} is too large to push: the limit is {LARGEST_UPDATE_BYTES - ENVELOPE_BYTES} bytes")
    return Parcel("model", path.read_bytes(), "force" if force else "offer")


def choose_devices(known: Mapping[str, Device], names: Sequence[str], sites: Sequence[str]) -> list[str]:
    """A name that the broker does not know is likely a slip, and an update to it would wait for ever."""
    if unknown := [name for name in names if name not in known]:
        raise FootfallError(
            f"the broker knows no device {unknown[0]!r}: for one that has never connected, use --devices"
        )
    chosen = list(names)
    for site in sites:
        if not (there := sorted(name for name, one in known.items() if one.status and one.status.site == site)):
            raise FootfallError(f"the broker knows no device at the site {site!r}")
        chosen += there
    return chosen


class Push:
    def __init__(self, watch: Watch, parcel: Parcel, key: SigningKey, tell: Callable[[str], None]) -> None:
        self.stages: dict[str, Stage] = {}
        self._watch, self._parcel, self._key, self._tell = watch, parcel, key, tell
        self._updates: dict[str, str] = {}
        self._told: dict[str, str] = {}

    def roll_out(self, devices: Sequence[str], first: int, wait_s: float) -> None:
        """Raises FootfallError if any device fails. The `first` few must all take it before the rest are sent it."""
        if first:
            pilots = [name for name in devices if self._watch.devices[name].online][:first]
            if len(pilots) < min(first, len(devices)):
                raise FootfallError(f"only {len(pilots)} of the devices are online, and --first asks for {first}")
            self._send_and_follow(pilots, wait_s, until_failure=True)
            if unfinished := [name for name in pilots if self.stages[name] != "done"]:
                advice = "" if "failed" in self.stages.values() else ". Run this again to go on waiting"
                raise FootfallError(
                    f"the roll-out is stopped: {', '.join(unfinished)} did not put it in force, "
                    f"and the other {len(devices) - len(pilots)} were sent nothing{advice}"
                )
        self._send_and_follow([name for name in devices if name not in self.stages], 0 if first else wait_s)
        if failed := [name for name, stage in self.stages.items() if stage in ("failed", "sent")]:
            raise FootfallError(
                f"{len(failed)} of {len(devices)} did not take it or did not answer: {', '.join(failed)}"
            )

    def _send_and_follow(self, devices: Sequence[str], wait_s: float, until_failure: bool = False) -> None:
        watch = self._watch
        for name, order in [(name, self._order(name)) for name in devices]:
            payload, address = sign(order, self._parcel.body, self._key), topic(name, set_topic(order.kind))
            self._updates[name] = fingerprint(payload)
            watch.connection.publish(address, payload, partial(_raise_refusal, address), retain=True)
            while watch.connection.in_flight >= WINDOW:
                watch.poll(POLL_S)
        while watch.connection.in_flight:
            watch.poll(POLL_S)
        sent_s = time.monotonic()
        while True:
            stages, waited_s = {self._look_at(name) for name in devices}, time.monotonic() - sent_s
            patience_s = max(wait_s, ANSWER_S) if "sent" in stages else wait_s if stages - {"done", "failed"} else 0
            if waited_s >= patience_s or (until_failure and "failed" in stages):
                return
            while time.monotonic() < sent_s + waited_s + POLL_S:
                watch.poll(POLL_S)

    def _order(self, name: str) -> Order:
        """The counter is the time, so that it rises from any workstation, or else one above the device's."""
        device, parcel, now_ms = self._watch.devices[name], self._parcel, round(1000 * time.time())
        last = getattr(device.updates, parcel.kind, None)
        if last and last.counter > now_ms + MOST_AHEAD_MS:  # anyone at the broker could claim it, to use counters up
            raise FootfallError(
                f"{name} reports a counter that no push can have given it: check who can publish for it"
            )
        replaces = device.geometry.revision if parcel.replace and device.geometry else None
        return Order(name, parcel.kind, max(now_ms, last.counter + 1 if last else 0), parcel.action, replaces)

    def _look_at(self, name: str) -> Stage:
        device, update = self._watch.devices[name], self._updates[name]
        answer, refusal = (getattr(device.updates, field, None) for field in (self._parcel.kind, "refused"))
        stage: Stage
        if answer and answer.update == update:
            stage = "failed" if answer.state == "rejected" else "done"
            if answer.state == "shadow":  # a forced model leaves it at the next frame
                stage = "sent" if self._parcel.action == "force" else "shadow"
            text = str(answer)
        elif refusal and refusal.update == update:
            stage, text = "failed", f"refused: {refusal.reason}"
        else:
            stage, text = ("sent", "sent") if device.online else ("queued", "offline: it will get this when it returns")
        if self._told.get(name) != text:
            self._tell(f"{name}: {printable(text)}")
        self.stages[name], self._told[name] = stage, text
        return stage


def _raise_refusal(address: str, refusal: str | None) -> None:
    if refusal:
        raise FootfallError(explain_refusal(address, refusal))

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
from footfall.site.bearings import bearings_of, with_bearings
from footfall.site.geometry import DEFAULT_LINES, Geometry
from footfall_tools.fleet.monitor import Device, FleetMonitor, printable

ANSWER_S = 30.0  # how long a device that is online has to answer
POLL_S = 0.2
MOST_IN_FLIGHT = 5  # updates on their way to the broker
ENVELOPE_BYTES = 1000
MOST_AHEAD_MS = 100 * 365 * 86_400_000

Stage = Literal["sent", "queued", "shadow", "done", "failed"]


class Update(NamedTuple):
    kind: Kind
    body: bytes
    action: Literal["offer", "force", "roll back"] = "offer"
    replace: bool = False
    without_bearings: bytes | None = None  # the body for a device of 0.1.0, if that would reject this one


def read_geometry(path: Path) -> Geometry:
    site = load_site(path)
    if site.lines is DEFAULT_LINES:
        raise FootfallError(f"{path} has no [[lines]]")
    return site.geometry


def read_update(path: Path, force: bool, replace: bool) -> Update:
    """Read a model, or the scene, lines and zones of a site file, and check it as the device will."""
    if path.suffix.lower() == ".toml":
        if force:
            raise FootfallError("--force is for a model; for geometry, see --replace")
        geometry = read_geometry(path)
        plain = msgspec.json.encode(with_bearings(geometry, {})) if bearings_of(geometry) else None
        return Update("site", msgspec.json.encode(geometry), replace=replace, without_bearings=plain)
    from footfall.model.bundle import load_model

    if replace:
        raise FootfallError("--replace is for geometry; for a model, see --force")
    load_model(path)
    if path.stat().st_size > LARGEST_UPDATE_BYTES - ENVELOPE_BYTES:
        raise FootfallError(f"{path} is too large to push: the limit is {LARGEST_UPDATE_BYTES - ENVELOPE_BYTES} bytes")
    return Update("model", path.read_bytes(), "force" if force else "offer")


def choose_devices(known: Mapping[str, Device], names: Sequence[str], sites: Sequence[str]) -> list[str]:
    """A name that the broker does not know is refused. It is likely a typo, and its update would wait for ever."""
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
    def __init__(self, monitor: FleetMonitor, update: Update, key: SigningKey, report: Callable[[str], None]) -> None:
        self.stages: dict[str, Stage] = {}
        self._monitor, self._update, self._key, self._report = monitor, update, key, report
        self._fingerprints: dict[str, str] = {}
        self._reported: dict[str, str] = {}

    def roll_out(self, devices: Sequence[str], first: int, wait_s: float) -> None:
        """Raises FootfallError if any device fails. The `first` few must all take it before the rest are sent it."""
        if first:
            first_devices = [name for name in devices if self._monitor.devices[name].online][:first]
            if len(first_devices) < min(first, len(devices)):
                raise FootfallError(
                    f"only {len(first_devices)} of the devices are online, and --first asks for {first}"
                )
            self._send_and_follow(first_devices, wait_s, until_failure=True)
            if unfinished := [name for name in first_devices if self.stages[name] != "done"]:
                advice = "" if "failed" in self.stages.values() else ". Run this again to go on waiting"
                raise FootfallError(
                    f"the roll-out is stopped: {', '.join(unfinished)} did not put it in force, "
                    f"and the other {len(devices) - len(first_devices)} were sent nothing{advice}"
                )
        self._send_and_follow([name for name in devices if name not in self.stages], 0 if first else wait_s)
        if failed := [name for name, stage in self.stages.items() if stage in ("failed", "sent")]:
            raise FootfallError(
                f"{len(failed)} of {len(devices)} did not take it or did not answer: {', '.join(failed)}"
            )

    def _send_and_follow(self, devices: Sequence[str], wait_s: float, until_failure: bool = False) -> None:
        monitor = self._monitor
        for name, order in [(name, self._order(name)) for name in devices]:
            payload, address = sign(order, self._body(name), self._key), topic(name, set_topic(order.kind))
            self._fingerprints[name] = fingerprint(payload)
            monitor.connection.publish(address, payload, partial(_raise_refusal, address), retain=True)
            while monitor.connection.in_flight >= MOST_IN_FLIGHT:
                monitor.poll(POLL_S)
        while monitor.connection.in_flight:
            monitor.poll(POLL_S)
        sent_s = time.monotonic()
        while True:
            stages, waited_s = {self._read_stage(name) for name in devices}, time.monotonic() - sent_s
            timeout_s = max(wait_s, ANSWER_S) if "sent" in stages else wait_s if stages - {"done", "failed"} else 0
            if waited_s >= timeout_s or (until_failure and "failed" in stages):
                return
            while time.monotonic() < sent_s + waited_s + POLL_S:
                monitor.poll(POLL_S)

    def _body(self, name: str) -> bytes:
        in_force, update = self._monitor.devices[name].geometry, self._update
        if update.without_bearings and not (in_force and in_force.bearings is not msgspec.UNSET):
            self._report(f"{name}: the bearings are left out, since it has not shown that its version reads them")
            return update.without_bearings
        return update.body

    def _order(self, name: str) -> Order:
        """The counter is the time, so it rises whichever workstation pushes. It is at least one above the device's."""
        device, update, now_ms = self._monitor.devices[name], self._update, round(1000 * time.time())
        last = getattr(device.updates, update.kind, None)
        if last and last.counter > now_ms + MOST_AHEAD_MS:  # a forged state could use up the counters
            raise FootfallError(
                f"{name} reports a counter that no push can have given it: check who can publish for it"
            )
        replaces = device.geometry.revision if update.replace and device.geometry else None
        return Order(name, update.kind, max(now_ms, last.counter + 1 if last else 0), update.action, replaces)

    def _read_stage(self, name: str) -> Stage:
        device, sent = self._monitor.devices[name], self._fingerprints[name]
        answer, refusal = (getattr(device.updates, field, None) for field in (self._update.kind, "refused"))
        stage: Stage
        if answer and answer.update == sent:
            stage = "failed" if answer.state == "rejected" else "done"
            if answer.state == "shadow":  # a forced model is promoted at the next frame
                stage = "sent" if self._update.action == "force" else "shadow"
            text = str(answer)
        elif refusal and refusal.update == sent:
            stage, text = "failed", f"refused: {refusal.reason}"
        else:
            stage, text = ("sent", "sent") if device.online else ("queued", "offline: it will get this when it returns")
        if self._reported.get(name) != text:
            self._report(f"{name}: {printable(text)}")
        self.stages[name], self._reported[name] = stage, text
        return stage


def _raise_refusal(address: str, refusal: str | None) -> None:
    if refusal:
        raise FootfallError(explain_refusal(address, refusal))

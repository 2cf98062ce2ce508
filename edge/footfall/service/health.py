"""How the device is: the `status` message, and its problems in words that say what to do."""

import logging
import time
from collections.abc import Hashable, Mapping
from importlib.metadata import version
from typing import Literal, NamedTuple

import msgspec

from footfall.base.errors import FootfallError
from footfall.base.token_bucket import TokenBucket
from footfall.device import board
from footfall.link import home_assistant
from footfall.link.messages import (
    CameraState,
    CameraStatus,
    GeometryStatus,
    Occupancy,
    OutboxStatus,
    Status,
    timestamp,
    topic,
)
from footfall.link.security import earliest_expiry_s
from footfall.link.uplink import Uplink
from footfall.site import Site
from footfall.storage.check_counts import CheckCountStore
from footfall.storage.journal import CountJournal
from footfall.updating.updater import Updater

log = logging.getLogger(__name__)

SENSOR_PERIOD_S = 10.0
LEAST_FPS = 4.5  # tracking is made for 5 a second and more
CERTIFICATE_WARNING_S = 30 * 86_400
MEMORY_MARGIN_MB = 50.0  # compiling leaves memory behind, which is no leak
UNSYNCED = "the clock is not synchronised, so times may be wrong: check the network, and `timedatectl status`"
CAMERA_ADVICE = {
    "covered": "the picture has no detail: clean or uncover the lens",
    "dark": "the picture is too dark to see anyone: light the street, or use an infrared camera",
    "turned": "the view is not the one that was set up: turn the camera back, "
    "or check the lines against the new view and run `footfall confirm-view`",
}


class LoopStatus(NamedTuple):
    """What the frame loop last said of itself."""

    state: CameraState = "starting"
    fault: str | None = None
    fps: float | None = None
    dropped: int = 0
    in_view: int = 0
    perspective: Literal["given", "learned", "learning"] = "learning"
    occupancy: Mapping[str, int] = {}  # empty while it cannot see


def certificate_problem(expiry_s: float | None, now_s: float) -> str | None:
    if expiry_s is None or expiry_s - now_s > CERTIFICATE_WARNING_S:
        return None
    return f"a certificate {'expires' if expiry_s > now_s else 'expired'} at {timestamp(expiry_s)}: renew it"


def board_problems(temperature_c: float | None, throttled: list[str] | None) -> dict[str, str | None]:
    hot = board.is_hot(temperature_c)
    return {
        "temperature": f"the board is over {board.HOT_C:.0f} °C: shade or cool it" if hot else None,
        "throttled": f"{', '.join(throttled)}: check the power supply and cooling" if throttled else None,
    }


class Health:
    """The frame loop sets `sight`, the keeper calls `examine`, and the link reads the rest."""

    def __init__(self, site: Site, updater: Updater, journal: CountJournal, uplink: Uplink | None, live: bool) -> None:
        self.sight = LoopStatus(perspective="given" if updater.in_force.revision.geometry.scene.people else "learning")
        self.problems: dict[str, str] = {}
        self.checkbook = CheckCountStore(site.device)
        self._site = site
        self._updater = updater
        self._journal = journal
        self._uplink = uplink
        self._live = live
        self._version = version("footfall")
        self._started_s = time.monotonic()
        self._memory_limit_mb = max(site.device.memory_limit_mb, (board.memory_mb() or 0) + MEMORY_MARGIN_MB)
        self._sensors_due_s = 0.0
        self._temperature_c: float | None = None
        self._throttled: list[str] | None = None
        self._expiry_s: float | None = None
        self._log_lines = TokenBucket(60, 1 / 60)
        self._announcements: dict[str, bytes] = {}
        self.examine(None)

    def examine(self, disk_fault: str | None) -> None:
        """Raises FootfallError if the process has grown too large, so that it is restarted in good order."""
        if time.monotonic() >= self._sensors_due_s:
            self._sensors_due_s = time.monotonic() + SENSOR_PERIOD_S
            self._read_sensors()
        problems = {name: problem for name, problem in self._find_problems(disk_fault).items() if problem}
        for name in problems | self.problems:
            if problems.get(name) != self.problems.get(name) and self._log_lines.spend():
                level = logging.WARNING if name in problems else logging.INFO
                log.log(level, "%s: %s", name, problems.get(name, "all right again"), extra={"PROBLEM": name})
        self.problems = problems

    def announce(self) -> None:
        """Bring Home Assistant's messages up to the newest record."""
        site, closed = self._site, self._journal.head.closed
        if site.mqtt and site.mqtt.home_assistant and closed:
            device, lines = site.device.id, self._updater.in_force.revision.geometry.lines
            zones = self._updater.in_force.revision.geometry.zones if site.mqtt.occupancy else ()
            config = home_assistant.discovery(device, site.device.site, self._version, lines, zones)
            totals = home_assistant.totals(lines, closed.totals)
            self._announcements = {home_assistant.discovery_topic(device): config, topic(device, "totals"): totals}

    def announcements(self) -> Mapping[str, bytes]:
        device, messages = self._site.device.id, {**self._announcements, **self._updater.announcements}
        if self._site.mqtt and self._site.mqtt.occupancy:
            zones = {zone: self.sight.occupancy.get(zone) for zone in self._updater.in_force.setup.zones}
            messages[topic(device, "occupancy")] = msgspec.json.encode(Occupancy(device=device, zones=zones))
        return messages | self.checkbook.announcements

    def condition(self) -> Hashable:
        sight = self.sight
        return (
            sight.state,
            sight.perspective,
            sight.fps is None,
            self._updater.in_force.setup,
            tuple(self._problems_to_send()),
        )

    def awaits_sync(self) -> bool:
        return self._live and not self._journal.head.latest.moment.synced

    def status(self) -> Status:
        sight, head, now = self.sight, self._journal.head, self._journal.latest.moment
        outbox, (setup, _, revision) = self._journal.outbox, self._updater.in_force
        return Status(
            device=self._site.device.id,
            site=setup.site,
            time=timestamp(round(now.wall_s)),
            clock_synced=now.synced,
            uptime_s=round(time.monotonic() - self._started_s),
            version=self._version,
            model=setup.model,
            geometry=GeometryStatus(revision.number, revision.source, sight.perspective),
            camera=CameraStatus(sight.state, round(sight.fps or 0.0, 1), sight.dropped),
            in_view=sight.in_view,
            memory_mb=board.memory_mb(),
            temperature_c=self._temperature_c,
            throttled=self._throttled,
            certificate_expires=timestamp(self._expiry_s) if self._expiry_s else None,
            outbox=OutboxStatus(head.epoch, head.seq, outbox.unsent(), round(outbox.used_mb(), 1)),
            problems=self._problems_to_send(),
        )

    def _problems_to_send(self) -> dict[str, str]:
        """The link's own state is taken afresh: a status that is sent on reconnecting must not say that it is down."""
        problems = {name: problem for name, problem in self.problems.items() if name != "broker"}
        if self._uplink and (fault := self._uplink.fault):
            problems["broker"] = fault
        return problems

    def _read_sensors(self) -> None:
        self._temperature_c, self._throttled = board.temperature_c(), board.throttling()
        if self._site.mqtt and self._uplink:
            self._expiry_s = earliest_expiry_s(self._site.mqtt, self._uplink.broker_certificate)
        if (board.memory_mb() or 0) > self._memory_limit_mb:
            raise FootfallError(f"memory has grown past {self._memory_limit_mb:.0f} MB")

    def _find_problems(self, disk_fault: str | None) -> dict[str, str | None]:
        sight, now, shed = self.sight, self._journal.latest.moment, self._journal.outbox.shed
        slow = self._live and sight.state == "ok" and sight.fps is not None and sight.fps < LEAST_FPS
        return {
            "camera": sight.fault if sight.state == "lost" else CAMERA_ADVICE.get(sight.state),
            "frame_rate": "under 5 frames a second: raise fps, or lighten the board's load" if slow else None,
            "broker": self._uplink.fault if self._uplink else None,
            "certificate": certificate_problem(self._expiry_s, now.wall_s),
            "clock": UNSYNCED if self._live and not now.synced else None,
            "disk": disk_fault,
            "outbox": shed and f"out of room, and giving up {shed}: free the disk, or raise outbox_mb",
            "state": "; ".join(self._journal.set_aside),
            **self._updater.problems,
            **board_problems(self._temperature_c, self._throttled),
        }

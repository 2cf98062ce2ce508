"""Finds the device's problems, each with advice on how to fix it, and makes the `status` message."""

import logging
import time
from collections.abc import Hashable
from importlib.metadata import version

from footfall.base.errors import FootfallError
from footfall.base.token_bucket import TokenBucket
from footfall.counting.doubt import Cause
from footfall.counting.remedies import doubt_advice
from footfall.device import board
from footfall.link.messages import CameraStatus, GeometryStatus, OutboxStatus, Status, timestamp
from footfall.link.security import earliest_expiry_s
from footfall.link.uplink import Uplink
from footfall.service.camera_monitor import CameraMonitor, LoopStatus
from footfall.site import Site
from footfall.storage.journal import CountJournal
from footfall.updating.updater import Updater

log = logging.getLogger(__name__)

VERSION = version("footfall")
SENSOR_PERIOD_S = 10.0
LEAST_FPS = 4.5  # tracking is made for 5 a second and more
CERTIFICATE_WARNING_S = 30 * 86_400
MEMORY_MARGIN_MB = 50.0  # compiling leaves memory behind, which is not a leak
UNSYNCED = "the clock is not synchronised, so times may be wrong: check the network, and `timedatectl status`"
CAMERA_ADVICE = {
    "covered": "the picture has no detail: clean or uncover the lens",
    "dark": "the picture is too dark to see anyone: light the street, or use an infrared camera",
    "turned": "the view is not the one that was set up: turn the camera back, "
    "or check the lines against the new view and run `footfall confirm-view`",
}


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


class HealthMonitor:
    """The background writer calls `examine`. The link and the control socket call the other methods."""

    def __init__(
        self, site: Site, updater: Updater, journal: CountJournal, uplink: Uplink | None, camera: CameraMonitor
    ) -> None:
        self._device, self._mqtt, self._outbox = site.device, site.mqtt, journal.outbox
        self._updater, self._journal, self._uplink, self._camera = updater, journal, uplink, camera
        self._problems: dict[str, str] = {}
        self._doubt: Cause | None = None  # as it was when the problems were found, so that a status agrees with itself
        self._started_s = time.monotonic()
        self._memory_limit_mb = max(site.device.memory_limit_mb, (board.memory_mb() or 0) + MEMORY_MARGIN_MB)
        self._sensors_due_s = 0.0
        self._temperature_c: float | None = None
        self._throttled: list[str] | None = None
        self._expiry_s: float | None = None
        self._log_lines = TokenBucket(60, 1 / 60)
        self.examine(None)

    def examine(self, disk_fault: str | None) -> None:
        """Raises FootfallError if the process has grown too large, so that it stops cleanly and is restarted."""
        if time.monotonic() >= self._sensors_due_s:
            self._sensors_due_s = time.monotonic() + SENSOR_PERIOD_S
            self._read_sensors()
        loop = self._camera.status
        problems = {name: problem for name, problem in self._find_problems(loop, disk_fault).items() if problem}
        for name in problems | self._problems:
            if problems.get(name) != self._problems.get(name) and self._log_lines.spend():
                level = logging.WARNING if name in problems else logging.INFO
                log.log(level, "%s: %s", name, problems.get(name, "all right again"), extra={"PROBLEM": name})
        self._problems, self._doubt = problems, loop.doubt

    def condition(self) -> Hashable:
        loop, in_force = self._camera.status, self._updater.in_force
        summary = in_force.summary(self._device.site)
        return loop.state, loop.perspective, loop.fps is None, summary, self._doubt, tuple(self._problems_to_send())

    def awaits_sync(self) -> bool:
        stored = self._journal.head.latest
        return self._camera.is_live and not stored.moment.synced

    def status(self) -> Status:
        loop, head, now = self._camera.status, self._journal.head, self._journal.latest.moment
        outbox, in_force = self._outbox, self._updater.in_force
        return Status(
            device=self._device.id,
            site=self._device.site,
            time=timestamp(round(now.wall_s)),
            clock_synced=now.synced,
            uptime_s=round(time.monotonic() - self._started_s),
            version=VERSION,
            model=in_force.model,
            geometry=GeometryStatus(in_force.revision or 0, in_force.source, loop.perspective),
            camera=CameraStatus(loop.state, round(loop.fps or 0.0, 1), loop.dropped),
            in_view=loop.in_view,
            memory_mb=board.memory_mb(),
            anonymous_memory_mb=board.anonymous_memory_mb(),
            temperature_c=self._temperature_c,
            throttled=self._throttled,
            certificate_expires=timestamp(self._expiry_s) if self._expiry_s else None,
            outbox=OutboxStatus(head.epoch, head.seq, outbox.unsent(), round(outbox.used_mb(), 1)),
            problems=self._problems_to_send(),
            doubt=self._doubt,
        )

    def _problems_to_send(self) -> dict[str, str]:
        """The link's state is read again, so that a status sent on reconnecting does not say that it is down."""
        problems = {name: problem for name, problem in self._problems.items() if name != "broker"}
        if self._uplink and (fault := self._uplink.fault):
            problems["broker"] = fault
        return problems

    def _read_sensors(self) -> None:
        self._temperature_c, self._throttled = board.temperature_c(), board.throttling()
        if self._mqtt and self._uplink:
            self._expiry_s = earliest_expiry_s(self._mqtt, self._uplink.broker_certificate)
        if (board.memory_mb() or 0) > self._memory_limit_mb:
            raise FootfallError(f"memory has grown past {self._memory_limit_mb:.0f} MB")

    def _find_problems(self, loop: LoopStatus, disk_fault: str | None) -> dict[str, str | None]:
        now, given_up = self._journal.latest.moment, self._outbox.given_up
        slow = self._camera.is_live and loop.state == "ok" and loop.fps is not None and loop.fps < LEAST_FPS
        return {
            "camera": loop.fault if loop.state == "lost" else CAMERA_ADVICE.get(loop.state),
            "frame_rate": "under 5 frames a second: raise fps, or lighten the board's load" if slow else None,
            "doubt": doubt_advice(loop.doubt) if loop.doubt else None,
            "broker": self._uplink.fault if self._uplink else None,
            "identity": self._uplink.echo.clash if self._uplink else None,
            "certificate": certificate_problem(self._expiry_s, now.wall_s),
            "clock": UNSYNCED if self._camera.is_live and not now.synced else None,
            "disk": disk_fault,
            "outbox": given_up and f"out of room, and giving up {given_up}: free the disk, or raise outbox_mb",
            "state": "; ".join(self._journal.set_aside),
            **self._updater.problems,
            **board_problems(self._temperature_c, self._throttled),
        }

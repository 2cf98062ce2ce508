"""Gathers preview updates into what the page shows: the picture, trails, running counts and recent paths."""

import base64
import threading
from collections import deque
from typing import Any

import cv2
import numpy as np

from footfall.base.arrays import Doubles
from footfall.base.errors import FootfallError
from footfall.camera.scaling import to_bgr
from footfall.counting.activity import Activity, ZoneUse
from footfall.counting.crossings import LineTotals
from footfall.counting.exactness import EXACTNESS
from footfall.counting.remedies import doubt_warning
from footfall.link.paths import PathCollector
from footfall.service.preview import PreviewUpdate, Still
from footfall.setup.check_count import CheckCountSession
from footfall.setup.local import LocalFeed
from footfall.setup.remote import ServiceFeed
from footfall.setup.trails import Trails
from footfall.tracking.paths import FRACTION_POINT

MOST_PATHS = 300  # the advice is based on this many of the newest
JPEG_QUALITY = 70

# The page's view of a frame loop. It is safe to share between threads, and every method may raise FootfallError.
Feed = LocalFeed | ServiceFeed


class PreviewState:
    """Hold `lock` to read it, or to use `check_count`."""

    def __init__(self, feed: Feed) -> None:
        self.lock = threading.Lock()
        self.check_count = CheckCountSession(feed.add_check_count)
        self.still: Still | None = None
        self.paths: deque[Doubles] = deque(maxlen=MOST_PATHS)  # rows of time, x and y
        self.watched_s = 0.0
        self.in_force = feed.in_force()
        self._feed = feed
        self._refreshing = threading.Lock()
        self._version: int | None = None
        self._fault: str | None = None
        self._collector = PathCollector()
        self._trails, self._cyclist_trails = Trails(), Trails()
        self._totals, self._cyclist_totals = LineTotals(), LineTotals()
        self._activity = Activity()

    def refresh(self) -> None:
        with self._refreshing:
            try:
                update = self._feed.take_update()
                in_force = self._feed.in_force() if update.version != self._version else None
            except FootfallError as error:
                with self.lock:
                    self._fault, self._version = str(error), None
                    self.check_count.interrupt("counting was interrupted")
                return
            with self.lock:
                if in_force:
                    self.in_force, self._version, self._fault = in_force, update.version, None
                    self._totals, self._cyclist_totals = LineTotals(), LineTotals()
                    self._activity, self._collector = Activity(), PathCollector()
                    self.check_count.interrupt("the geometry or the model changed")
                self._add(update)

    def live(self) -> dict[str, Any]:
        """During a check count, the device's boxes and counts are left out."""
        still, checking = self.still, self.check_count.counting
        return {
            "tag": self.in_force.geometry.tag,
            "fault": self._fault,
            "picture": _data_url(still) if still else None,
            "check": self.check_count.state(),
            "seen": self._seen(still) if still and not checking else None,
        }

    def _seen(self, still: Still) -> dict[str, Any]:
        geometry, activity = self.in_force.geometry, self._activity
        uses = {zone.name: activity.zones.get(zone.name, ZoneUse()) for zone in geometry.zones}
        return {
            "boxes": still.boxes,
            "trails": self._trails.places(),
            "cyclists": {
                "boxes": still.cyclist_boxes,
                "trails": self._cyclist_trails.places(),
            },
            "doubt": still.doubt and doubt_warning(still.doubt),
            "lines": [
                (line.name, *self._totals[line.name], *self._cyclist_totals[line.name]) for line in geometry.lines
            ],
            "zones": [
                (name, still.occupancy.get(name, 0), use.entered, use.mean_dwell_s) for name, use in uses.items()
            ],
            "trips": sorted(activity.trips()),
            "speed": activity.speed_m_s and f"{activity.speed_m_s:.2f} m/s, {EXACTNESS[geometry.scene.basis]}",
        }

    def _add(self, update: PreviewUpdate) -> None:
        if update.still and self.still:
            self.watched_s += max(update.still.time_s - self.still.time_s, 0)
        self.still = update.still or self.still
        self._totals.add_all(update.crossings)
        self._cyclist_totals.add_all(update.cyclist_crossings)
        self._activity = self._activity.plus(update.activity)
        self._collector.add(np.array([tuple(point) for point in update.points], FRACTION_POINT))
        self.paths.extend(path for _, path in self._collector.finish(update.finished))
        if self.still:
            self._trails.add(update.points, update.finished, self.still.time_s)
            self._cyclist_trails.add(update.cyclist_points, update.finished, self.still.time_s)
            self.check_count.observe(update.crossings, self.still.time_s)


def _data_url(still: Still) -> str:
    jpeg = cv2.imencode(".jpg", to_bgr(still.frame), (cv2.IMWRITE_JPEG_QUALITY, JPEG_QUALITY))[1]
    return f"data:image/jpeg;base64,{base64.b64encode(jpeg.tobytes()).decode()}"

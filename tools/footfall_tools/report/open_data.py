"""The three CSV files of etalab's schema-comptage-mobilites, version 0.2.4."""

import csv
import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple, TextIO

import numpy as np
from sqlalchemy import Connection

from footfall.base.arrays import Bools
from footfall.link.messages import timestamp
from footfall.report.spreadsheet import as_text
from footfall.site.bearings import opposite
from footfall.site.device import Position
from footfall_tools.report.flows import ClassName, LineFlows, SiteFlows
from footfall_tools.report.period import Period, Step
from footfall_tools.report.span import line_history
from footfall_tools.store.usable import LEAST_OBSERVED

FILES = {
    "site.csv": (
        *("site_id", "parent_site_id", "site_name", "fr_insee_code", "xlong", "ylat", "external_ids"),
        "infrastructure_type",
    ),
    "channel.csv": (
        *("channel_id", "channel_provider_id", "site_provider_id", "site_id", "mobility_type", "comment"),
        *("counter_transmission_type", "publication_transmission_type", "counter_type", "direction"),
        *("provider_direction_code", "provider_direction_name", "data_provider_name", "temporality", "started_at"),
        *("ended_at", "last_updated_at", "time_step", "provider_portal_url"),
    ),
    "measure.csv": ("channel_id", "counter_id", "start_datetime", "end_datetime", "count"),
}
MOBILITY_TYPES: dict[ClassName, str] = {"pedestrians": "PEDESTRIAN", "cyclists": "BIKE"}
COMPASS = ("N", "NE", "E", "SE", "S", "SW", "W", "NW")
TIME_STEPS_S = {"15min": 900, "hour": 3600, "day": ""}  # the days on which the clocks change have other lengths
NOTICES = {
    "partial": f"Counts left empty, as under {LEAST_OBSERVED:.0%} of their time was observed, or some of it twice",
    "doubt": "Counts that were in doubt for some of their time, which the schema cannot say",
    "spread": "Counts that have an even share of a longer interval, which the schema cannot say",
    "unsynced": "Counts from a clock that was not synchronised, which the schema cannot say",
}


class Way(NamedTuple):
    """The counts of one direction of a line under one pair of labels."""

    direction: str  # in or out
    where: Bools  # by bin
    is_newest: bool


class OpenData:
    """A channel is one class in one direction of a line. Its id has the label, which outlasts a flip of the line."""

    def __init__(self, connection: Connection, files: Sequence[TextIO], period: Period, step: Step) -> None:
        """`files` are in the order of FILES."""
        self._connection, self._bins, self._step = connection, period.bins[step], step
        self._times = [timestamp(start.timestamp()) for start in self._bins.starts]
        self._sites, self._channels, _ = writers = list(map(csv.DictWriter, files, FILES.values()))
        for writer in writers:
            writer.writeheader()
        self._measures = csv.writer(files[2])
        self._noted: Counter[str] = Counter()

    def add(self, site: SiteFlows, position: Position, bearings: Mapping[str, float]) -> None:
        place = {"xlong": f"{position.longitude:.6f}", "ylat": f"{position.latitude:.6f}"}
        self._sites.writerow({"site_id": _identifier(site.name), "site_name": as_text(site.name), **place})
        for line in site.lines:
            self._add_line(site.name, line, bearings.get(line.name))

    def notices(self) -> list[str]:
        return [f"{notice}: {self._noted[key]:,}." for key, notice in NOTICES.items() if self._noted[key]]

    def _add_line(self, site: str, line: LineFlows, bearing: float | None) -> None:
        first_s, by_device = line_history(self._connection, site, line.name)
        about_line = {
            "site_id": _identifier(site),
            "counter_type": "VIDEO SENSOR",
            "counter_transmission_type": "REMOTE TRANSMISSION" if by_device else "MANUAL",
            "temporality": "PERMANENT" if by_device else "TEMPORARY",
            "started_at": timestamp(first_s),
            "time_step": TIME_STEPS_S[self._step],
        }
        flags, by_label = line.notes(self._bins) | {"doubt": line.doubt.seconds(self._bins) > 0}, self._ways(line)
        for kind, flows in line.classes.items():
            totals = flows.totals(self._bins)
            whole = totals.seen & (totals.coverage >= LEAST_OBSERVED) & ~flags["overlap"]
            for label, ways in by_label.items():
                counts, seen = np.zeros_like(totals.inward), np.zeros_like(totals.seen)
                for way in ways:
                    counts += way.where * (totals.inward if way.direction == "in" else totals.outward)
                    seen |= way.where & totals.seen
                if seen.any():
                    channel = {"channel_id": _identifier(site, line.name, kind, label), **_direction(ways, bearing)}
                    channel |= {"mobility_type": MOBILITY_TYPES[kind], "provider_direction_name": as_text(label)}
                    self._channels.writerow(about_line | channel)
                    self._measures.writerows(self._rows(channel["channel_id"], counts, seen, seen & whole))
                    noted = {flag: whole & where for flag, where in flags.items()} | {"partial": ~whole}
                    self._noted.update({flag: int((seen & where).sum()) for flag, where in noted.items()})

    def _ways(self, line: LineFlows) -> dict[str, list[Way]]:
        """By label. A bin that mixes two pairs of labels is in no channel."""
        found, in_bins = defaultdict(list), line.labels_in(self._bins)
        for labels in line.labels:
            where = np.array([one == labels for one in in_bins])
            names = (labels.inward, labels.outward) if labels.inward != labels.outward else ("in", "out")
            for direction, name in zip(("in", "out"), names, strict=True):
                found[name].append(Way(direction, where, labels == line.newest_labels))
        return found

    def _rows(self, channel: str, counts: np.ndarray, seen: Bools, whole: Bools) -> Iterator[tuple[object, ...]]:
        """From the first observed bin to the last. The schema has no coverage, so part of a count is not given."""
        first, last = np.flatnonzero(seen)[[0, -1]]
        cells = np.where(whole, counts.astype(object), "")
        for index in range(first, last + 1):
            yield channel, "", self._times[index], self._times[index + 1], cells[index]


def _direction(ways: Sequence[Way], bearing: float | None) -> dict[str, str]:
    """A bearing is of the line as it is today, so a label that it no longer has gets none."""
    way = max(ways, key=lambda way: way.is_newest)
    cells = {"provider_direction_code": way.direction.upper()}
    if bearing is not None and way.is_newest:
        cells["direction"] = COMPASS[int((bearing if way.direction == "in" else opposite(bearing)) / 45 + 0.5) % 8]
    return cells


def _identifier(*names: str) -> str:
    """Different names never give one id."""
    return as_text("/".join(re.sub("[%/']", lambda found: f"%{ord(found[0]):02X}", name) for name in names))

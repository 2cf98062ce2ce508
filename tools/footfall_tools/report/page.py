"""The report as HTML, with no script and nothing to fetch. If it is too large, each site has its own page."""

import hashlib
import os
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any, NamedTuple, TextIO
from urllib.parse import quote

from markupsafe import Markup
from sqlalchemy import Connection

from footfall.base.durable import write_durably
from footfall.report.chart import FULL_COVERAGE
from footfall.report.templates import generate
from footfall_tools.report import days, interval, wording
from footfall_tools.report.activity import read_activity
from footfall_tools.report.checks import checks_by_site
from footfall_tools.report.comparison import Comparer, LineComparison
from footfall_tools.report.flows import SiteFlows
from footfall_tools.report.line_figures import DOUBTFUL_SHARE, describe_line
from footfall_tools.report.period import Period
from footfall_tools.report.span import misdated_s, site_names

LARGEST_MB = 50  # in one file; more keeps larger reports whole, and makes them slower to open
DIGITS = 12  # of the hash that names a site's page
CONSTANTS = {
    "DAY": wording.DAY,
    "MINUTE": wording.MINUTE,
    "WEEKDAYS": days.WEEKDAYS,
    "CONFIDENCE": interval.CONFIDENCE,
    "FULL_COVERAGE": FULL_COVERAGE,
    "DOUBTFUL_SHARE": DOUBTFUL_SHARE,
    "wording": wording,
}


class Listed(NamedTuple):
    """What the overview has of a site."""

    name: str
    anchor: str
    lines: list[dict[str, Any]]


class Page:
    def __init__(
        self, file: TextIO, path: Path, connection: Connection, period: Period, comparer: Comparer | None
    ) -> None:
        """`file` is the draft of `path`."""
        self.folder = path.with_name(f"{path.stem}-sites")
        self._file, self._path, self._connection, self._period = file, path, connection, period
        self._shared = {"period": period, "comparer": comparer, **CONSTANTS}
        self._checks = checks_by_site(connection, site_names(connection))
        self._listed: list[Listed] = []
        self._held: list[tuple[Listed, Markup]] = []  # the sections that are in no file yet
        self._characters = 0

    @property
    def is_split(self) -> bool:
        return len(self._listed) > 1 and self._characters > LARGEST_MB * 10**6

    def add(self, site: SiteFlows, comparisons: Mapping[str, LineComparison]) -> None:
        lines = [describe_line(line, site.changes, self._period, comparisons.get(line.name)) for line in site.lines]
        listed = Listed(site.name, f"site-{len(self._listed) + 1}", [line["summary"] for line in lines])
        parts = self._generate(
            "site.html",
            site=site,
            anchor=listed.anchor,
            lines=lines,
            activity=read_activity(self._connection, site.name, self._period, site.last_view),
            checks=self._checks.get(site.name),
            misdated_s=misdated_s(self._connection, site.name, self._period.end_s),
        )
        section = Markup("".join(parts))
        self._listed.append(listed)
        self._held.append((listed, section))
        self._characters += len(section)
        while self.is_split and self._held:
            self._write_own_page(*self._held.pop())

    def finish(self) -> None:
        """An earlier report's other pages are deleted, or they would be published with this one."""
        overview = [(site, self._link(site)) for site in self._listed] if len(self._listed) > 1 else ()
        sections = [section for _, section in self._held]
        self._file.writelines(self._generate("page.html", overview=overview, sections=sections, site_name="", back=""))
        current = {_file_name(site.name) for site in self._listed if self.is_split}
        for path in self.folder.glob(f"site-{'[0-9a-f]' * DIGITS}.html"):
            if path.name not in current:
                path.unlink()

    def _write_own_page(self, site: Listed, section: Markup) -> None:
        back = f"../{_in_link(self._path.name)}#{site.anchor}"
        page = self._generate("page.html", overview=(), sections=[section], site_name=site.name, back=back)
        self.folder.mkdir(exist_ok=True)
        write_durably(self.folder / _file_name(site.name), "".join(page).encode())

    def _link(self, site: Listed) -> str:
        return f"{_in_link(self.folder.name)}/{_file_name(site.name)}" if self.is_split else f"#{site.anchor}"

    def _generate(self, template: str, **values: object) -> Iterator[str]:
        return generate(__package__, template, **self._shared, **values)


def _file_name(site: str) -> str:
    """The same in every report, and safe on every file system."""
    return f"site-{hashlib.sha256(site.encode()).hexdigest()[:DIGITS]}.html"


def _in_link(name: str) -> str:
    return quote(os.fsencode(name))

"""The report as HTML, with no script and nothing to fetch. With many sites, each has a page of its own."""

import hashlib
import os
from collections.abc import Mapping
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

MOST_SITES_IN_ONE = 20  # more makes a page that is slow to open, and too large to send by mail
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
    link: str
    lines: list[dict[str, Any]]


class Page:
    def __init__(
        self,
        file: TextIO,
        path: Path,
        connection: Connection,
        names: list[str],
        period: Period,
        comparer: Comparer | None,
    ) -> None:
        """`file` is the draft of `path`."""
        self.folder = path.with_name(f"{path.stem}-sites") if len(names) > MOST_SITES_IN_ONE else None
        self._file, self._path, self._connection, self._period, self._comparer = (
            file,
            path,
            connection,
            period,
            comparer,
        )
        self._checks = checks_by_site(connection, site_names(connection))
        self._listed: list[Listed] = []
        self._sections: list[Markup] = []
        if self.folder:
            self.folder.mkdir(exist_ok=True)

    def add(self, site: SiteFlows, comparisons: Mapping[str, LineComparison]) -> None:
        lines = [describe_line(line, site.changes, self._period, comparisons.get(line.name)) for line in site.lines]
        anchor = f"site-{len(self._listed) + 1}"
        section = self._render(
            "site.html",
            site=site,
            anchor=anchor,
            lines=lines,
            activity=read_activity(self._connection, site.name, self._period, site.last_view),
            checks=self._checks.get(site.name),
            misdated_s=misdated_s(self._connection, site.name, self._period.end_s),
        )
        if self.folder:
            name, back = _file_name(site.name), f"../{_in_link(self._path.name)}#{anchor}"
            page = self._render("page.html", overview=(), sections=[section], site_name=site.name, back=back)
            write_durably(self.folder / name, page.encode())
            link = f"{_in_link(self.folder.name)}/{name}"
        else:
            self._sections.append(section)
            link = f"#{anchor}"
        self._listed.append(Listed(site.name, link, [line["summary"] for line in lines]))

    def finish(self) -> None:
        """The pages of an earlier report's other sites are deleted, or they would be published with this one."""
        overview = self._listed if len(self._listed) > 1 else ()
        self._file.write(self._render("page.html", overview=overview, sections=self._sections, site_name="", back=""))
        current = {_file_name(site.name) for site in self._listed}
        for path in self.folder.glob(f"site-{'[0-9a-f]' * DIGITS}.html") if self.folder else ():
            if path.name not in current:
                path.unlink()

    def _render(self, template: str, **values: object) -> Markup:
        shared = {"period": self._period, "comparer": self._comparer, **CONSTANTS}
        return Markup("".join(generate(__package__, template, **shared, **values)))


def _file_name(site: str) -> str:
    """The same in every report, and safe on every file system."""
    return f"site-{hashlib.sha256(site.encode()).hexdigest()[:DIGITS]}.html"


def _in_link(name: str) -> str:
    return quote(os.fsencode(name))

"""Writes a report's files."""

from collections.abc import Sequence
from contextlib import ExitStack
from datetime import date
from pathlib import Path
from typing import NamedTuple, TextIO

from footfall.base.durable import replacing
from footfall.base.errors import FootfallError
from footfall_tools.report.comparison import Comparer
from footfall_tools.report.comparison_table import ComparisonTable
from footfall_tools.report.page import Page
from footfall_tools.report.period import Step
from footfall_tools.report.reading import read_site
from footfall_tools.report.selection import Selection, choose_sites
from footfall_tools.report.span import site_names
from footfall_tools.report.table import CsvTable
from footfall_tools.store.database import Database

FOR_SPREADSHEETS = "utf-8-sig"  # Excel needs the mark to read UTF-8


class Baseline(NamedTuple):
    first: date
    last: date
    control: str | None = None
    table: Path | None = None


def write_report(
    database: Database, outputs: Sequence[Path], selection: Selection, step: Step, baseline: Baseline | None = None
) -> list[str]:
    """Returns what to tell the user."""
    page_paths, table_paths = _by_kind(outputs, baseline)
    with database.transaction() as connection, ExitStack() as stack:
        names, period = selection.resolve(connection)
        comparer = None
        if baseline:
            choose_sites(site_names(connection), [] if baseline.control is None else [baseline.control])
            comparer = Comparer(connection, selection.period(baseline.first, baseline.last), period, baseline.control)
        tables = [CsvTable(open_draft(stack, path, FOR_SPREADSHEETS), period, step) for path in table_paths]
        pages = [Page(open_draft(stack, path), path, connection, period, comparer) for path in page_paths]
        compared_paths = [baseline.table] if baseline and baseline.table else []
        compared = [ComparisonTable(open_draft(stack, path, FOR_SPREADSHEETS)) for path in compared_paths]
        for name in names:  # each is read once, so that every file has the same figures while counts are arriving
            site = read_site(connection, name, period)
            comparisons = comparer.compare(site) if comparer else {}
            for table in tables:
                table.add(site)
            for page in pages:
                page.add(site, comparisons)
            for changes in compared:
                changes.add(site, comparisons)
        for page in pages:
            page.finish()
    written = ", ".join(map(str, [*outputs, *compared_paths]))
    return [
        f"Wrote {written}: {period.first} to {period.last}, in {period.zone}.",
        *(f"It is too large for one file. Keep the folder {page.folder} beside it." for page in pages if page.is_split),
        *selection.idle_exclusions(period, *([comparer.baseline] if comparer else [])),
    ]


def open_draft(stack: ExitStack, path: Path, encoding: str = "utf-8") -> TextIO:
    """It replaces the file when the stack closes, unless there was an error."""
    return stack.enter_context(stack.enter_context(replacing(path)).open("w", encoding=encoding, newline=""))


def _by_kind(outputs: Sequence[Path], baseline: Baseline | None) -> tuple[list[Path], list[Path]]:
    found: dict[str, list[Path]] = {".html": [], ".csv": []}
    for output in dict.fromkeys(outputs):
        if output.suffix.lower() not in found:
            raise FootfallError(f"{output} must end in .html or .csv")
        found[output.suffix.lower()].append(output)
    if baseline and not baseline.table and not found[".html"]:
        raise FootfallError("--baseline needs a page to show the comparison in, or --comparison for a CSV file")
    if baseline and baseline.table and baseline.table.resolve() in map(Path.resolve, outputs):
        raise FootfallError("--comparison needs a file of its own")
    return found[".html"], found[".csv"]

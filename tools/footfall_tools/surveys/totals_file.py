"""Reads the CSV that `footfall count --totals` writes, also after a spreadsheet has saved it."""

import re
from collections import defaultdict
from collections.abc import Iterator
from datetime import datetime
from itertools import pairwise
from pathlib import Path

from msgspec import UNSET

from footfall.base.errors import FootfallError
from footfall.link.messages import ClassCounts, LineCounts
from footfall.report.spreadsheet import from_text
from footfall.report.totals_csv import COLUMNS
from footfall.site.geometry import LONGEST_NAME, MOST_LINES, Labels
from footfall_tools.csv_files import read_number, read_rows
from footfall_tools.store import validation
from footfall_tools.store.quarters import spread_lines
from footfall_tools.store.surveys import LONGEST_ROW_S, Survey, Surveyed
from footfall_tools.store.validation import ReceivedCounts, Record

LARGEST_FILE_MB = 30
MOST_QUARTERS = 300_000  # of all lines together: a year of eight lines
LEAST_COVERAGE = 0.0005  # the file has three decimals, so a row with crossings and a coverage of 0 had about this much
REQUIRED = ("coverage", "line", "start", "end", "in", "out")
WHOLE_NUMBER = re.compile(r"([0-9]{1,9})([.,]00?)?")


def read_survey(path: Path) -> Survey:
    survey: dict[int, dict[str, Surveyed]] = defaultdict(dict)
    spans: dict[str, list[tuple[float, float, int]]] = defaultdict(list)
    sites, quarters = set(), 0
    for number, row in read_rows(path, COLUMNS, REQUIRED, LARGEST_FILE_MB):
        try:
            line, record = _read_row(row)
            sites.add(row["site"])
            spans[line].append((record.start_s, record.end_s, number))
            if len(sites - {""}) > 1:
                raise ValueError("a second site begins here, and a survey is of one site")
            for quarter_s, surveyed in _quarters(record, row):
                quarters += line not in survey[quarter_s]
                survey[quarter_s][line] = _joined(survey[quarter_s].get(line), surveyed)
            if len(spans) > MOST_LINES or quarters > MOST_QUARTERS:
                raise ValueError(f"the limits are {MOST_LINES} lines, and {MOST_QUARTERS:,} quarters over all of them")
        except ValueError as error:
            raise FootfallError(f"{path}, line {number}: {error}") from None
    for own in spans.values():
        for (_, end_s, one), (start_s, _, other) in pairwise(sorted(own)):
            if start_s < end_s:
                raise FootfallError(f"{path}: lines {one} and {other} count the same line at the same time")
    if not survey:
        raise FootfallError(f"{path} has no row with observed time")
    return dict(survey)


def _read_row(row: dict[str, str]) -> tuple[str, Record]:
    """As a device's record, so that one rule says what is usable, and one how it is spread."""
    line = from_text(row["line"])
    if not 0 < len(line) <= LONGEST_NAME:
        raise ValueError(f"the column line needs a name of 1 to {LONGEST_NAME} characters: delete any row of totals")
    validation.check_names(line, row["doubt"])
    start_s, end_s = validation.read_span(*(_read_time(row[column], column) for column in ("start", "end")))
    if not 0 < end_s - start_s <= LONGEST_ROW_S:
        raise ValueError("its end must be after its start, and within an hour of it: write the file with --every 15min")
    pedestrians, cyclists = _read_counts(row, "in", "out"), _read_counts(row, "cyclists_in", "cyclists_out")
    observed = _read_coverage(row["coverage"])
    if observed and not pedestrians:
        raise ValueError("in and out are empty although time was observed: to leave that time out, delete the row")
    if not observed and any((*pedestrians, *cyclists)):
        observed = LEAST_COVERAGE
    inward, outward = pedestrians or (0, 0)
    riders = ClassCounts(cyclists[0], cyclists[1], 0, 0) if cyclists else UNSET
    doubted_s = _read_count(row["doubted_s"] or "0", "doubted_s")
    counts = ReceivedCounts(
        **dict.fromkeys(("device", "site", "id", "epoch", "start", "end", "model"), ""),  # type: ignore[arg-type]
        seq=1,
        revision=0,
        clock_synced="unsynced" not in row["notes"].split(),
        observed=observed,
        observed_only=True,
        lines={line: LineCounts(inward, outward, 0, 0, riders)},
        doubted_s={from_text(row["doubt"]) or "unknown": doubted_s},
    )
    return line, Record(counts, 1, start_s, end_s, "")


def _quarters(record: Record, row: dict[str, str]) -> Iterator[tuple[int, Surveyed]]:
    labels = Labels(from_text(row["in_label"]) or "in", from_text(row["out_label"]) or "out")
    for (_, start_s, *_), sums in spread_lines(record):
        yield start_s, Surveyed(sums, next(iter(record.doubted_s), ""), labels.inward, labels.outward)


def _joined(earlier: Surveyed | None, later: Surveyed) -> Surveyed:
    """Of rows that are shorter than a quarter of an hour."""
    if earlier is None:
        return later
    if earlier[2:] != later[2:]:
        raise ValueError("its labels differ from those of another row in its quarter of an hour")
    return earlier._replace(sums=earlier.sums.joined(later.sums), doubt=earlier.doubt or later.doubt)


def _read_time(cell: str, column: str) -> str:
    try:
        if datetime.fromisoformat(cell).tzinfo:
            return cell
    except ValueError:
        pass
    raise ValueError(
        f"{column} is {cell[:40]!r}, and must be a time with its offset from UTC, such as 2027-03-01T08:15:00+01:00. "
        "If a spreadsheet has changed the times, use the file as `footfall count` wrote it"
    )


def _read_coverage(cell: str) -> float:
    coverage = read_number(cell.removesuffix("%").strip(), "coverage") / (100 if cell.endswith("%") else 1)
    if not 0 <= coverage <= 1:
        raise ValueError(f"coverage is {cell[:40]!r}, and must be from 0 to 1: a spreadsheet may have lost its point")
    return round(coverage, 6)


def _read_counts(row: dict[str, str], *columns: str) -> tuple[int, ...]:
    """Empty if they are unknown."""
    return tuple(_read_count(row[column], column) for column in columns if any(map(row.get, columns)))


def _read_count(cell: str, column: str) -> int:
    if not (whole := WHOLE_NUMBER.fullmatch(cell)):
        raise ValueError(f"{column} is {cell[:40]!r}, and must be a whole number with no separator, such as 1234")
    return int(whole[1])

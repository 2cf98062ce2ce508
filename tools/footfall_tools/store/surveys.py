"""Keeps the counts of surveyed recordings. A site has one survey at most in each quarter of an hour.

They lie apart from the devices' counts, and the view `line_quarters` joins the two. The transaction must be exclusive.
"""

import hashlib
from collections import defaultdict
from collections.abc import Iterable, Mapping
from itertools import chain
from typing import NamedTuple

from sqlalchemy import Connection, and_, bindparam, case, delete, select, update

from footfall.site.geometry import Labels
from footfall_tools.store.drawings import read_drawings
from footfall_tools.store.inserts import insert
from footfall_tools.store.quarters import Sums
from footfall_tools.store.schema import OVERLAP_S, quarters
from footfall_tools.store.site_tables import survey_quarters

_stored = survey_quarters.columns


class Surveyed(NamedTuple):
    """One line in one quarter, in the directions in which it was counted."""

    sums: Sums
    doubt: str
    inward_label: str
    outward_label: str


Survey = Mapping[int, Mapping[str, Surveyed]]  # by the quarter's start, and by line


class Overlap(NamedTuple):
    """The starts of quarters, by what the database holds for those of a survey."""

    to_write: list[int]
    same: list[int]
    at_join: list[int]  # one survey ends there and the other begins
    earlier: list[int]  # every quarter of the stored surveys that this one contradicts elsewhere
    by_device: list[int]


def compare_with_stored(connection: Connection, site: str, survey: Survey) -> Overlap:
    first_s, last_s = min(survey), max(survey)
    stored, whole = _read_quarters(connection, site, first_s, last_s), _whole_surveys(connection, site)
    counted = select(quarters.c.start_s).where(quarters.c.site == site, quarters.c.start_s.between(first_s, last_s))
    found = Overlap([], [], [], [], sorted(survey.keys() & set(connection.scalars(counted.distinct()))))
    contradicted = {}
    for start_s, lines in sorted(survey.items()):
        if start_s not in stored:
            found.to_write.append(start_s)
        elif stored[start_s] == lines:
            found.same.append(start_s)
        else:
            other, stored_s, own_s = whole[start_s], _observed_s(stored[start_s]), _observed_s(lines)
            meet = other[0] < other[-1] == start_s == first_s or last_s == start_s == other[0] < other[-1]
            is_join = meet and stored_s + own_s <= OVERLAP_S
            if is_join:  # the same footage could be on both cards, so the two are never added together
                found.at_join.append(start_s)
            else:
                contradicted[other[0]] = other
            if own_s > stored_s or not is_join:
                found.to_write.append(start_s)
    return found._replace(earlier=sorted(chain.from_iterable(contradicted.values())))


def store_quarters(
    connection: Connection, site: str, survey: Survey, starts_s: Iterable[int], bearings: Mapping[str, float]
) -> None:
    """Each of these quarters of the survey replaces whatever was surveyed at the site then."""
    remove_quarters(connection, site, starts_s := set(starts_s))
    digest = hashlib.sha256(repr(survey).encode()).hexdigest()[:16]
    rows = (
        (site, start_s, line, *one.sums, *one[1:], 0, bearings.get(line), digest)
        for start_s in starts_s
        for line, one in survey[start_s].items()
    )
    insert(connection, survey_quarters, rows)
    follow_labels(connection, site)


def remove_quarters(connection: Connection, site: str, starts_s: Iterable[int]) -> None:
    if values := [{"at_s": start_s} for start_s in starts_s]:
        removal = delete(survey_quarters).where(_stored.site == site, _stored.start_s == bindparam("at_s"))
        connection.execute(removal, values)


def follow_labels(connection: Connection, site: str) -> None:
    """Marks the quarters whose labels are today's, swapped. Today's are the newest drawing's, or else survey's."""
    today: dict[str, Labels] = {}
    surveyed = select(*_stored["line", "inward_label", "outward_label"]).where(_stored.site == site)
    for line, inward, outward in dict.fromkeys(reversed(connection.execute(surveyed.order_by(_stored.start_s)).all())):
        today.setdefault(line, Labels(inward, outward))
    for drawing in read_drawings(connection, site) if today else ():
        today |= {line.name: line.labels for line in drawing.lines if line.name in today}
    for line, labels in today.items():
        swapped = and_(_stored.inward_label == labels.outward, _stored.outward_label == labels.inward)
        flipped = case((swapped & (_stored.inward_label != _stored.outward_label), 1), else_=0)
        wrong = (_stored.site == site, _stored.line == line, _stored.flipped != flipped)
        connection.execute(update(survey_quarters).where(*wrong).values(flipped=flipped))


def _read_quarters(connection: Connection, site: str, first_s: int, last_s: int) -> Survey:
    stored: dict[int, dict[str, Surveyed]] = defaultdict(dict)
    columns = _stored["start_s", "line", *Surveyed._fields[1:], *Sums._fields]
    rows = select(*columns).where(_stored.site == site, _stored.start_s.between(first_s, last_s))
    for start_s, line, doubt, inward, outward, *sums in connection.execute(rows):
        stored[start_s][line] = Surveyed(Sums(*sums), doubt, inward, outward)
    return stored


def _whole_surveys(connection: Connection, site: str) -> dict[int, list[int]]:
    """For each stored quarter, all the quarters of its survey, in order."""
    by_survey = defaultdict(list)
    rows = select(_stored.start_s, _stored.survey).where(_stored.site == site).distinct().order_by(_stored.start_s)
    for start_s, survey in connection.execute(rows):
        by_survey[survey].append(start_s)
    return {start_s: starts_s for starts_s in by_survey.values() for start_s in starts_s}


def _observed_s(lines: Mapping[str, Surveyed]) -> float:
    return max(one.sums.observed_s for one in lines.values())

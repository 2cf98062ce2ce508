"""Keeps the counts of surveyed recordings. Two surveys of a site share time only where their cards meet.

They lie apart from the devices' counts, and the view `line_quarters` joins the two. The transaction must be exclusive.
"""

import hashlib
from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from sqlalchemy import Connection, Select, and_, bindparam, case, delete, select, update

from footfall.site.geometry import Labels
from footfall_tools.store.drawings import read_drawings
from footfall_tools.store.inserts import insert
from footfall_tools.store.quarters import Sums
from footfall_tools.store.schema import OVERLAP_S, QUARTER_S, quarters
from footfall_tools.store.site_tables import survey_quarters

LONGEST_ROW_S = 3600  # a longer one, divided evenly, would invent the peaks and the hours that it did not observe

_stored = survey_quarters.columns


class Surveyed(NamedTuple):
    """One line in one quarter, in the directions in which it was counted."""

    sums: Sums
    doubt: str
    inward_label: str
    outward_label: str


Survey = Mapping[int, Mapping[str, Surveyed]]  # by the quarter's start, and by line
Stored = Mapping[str, Sequence[int]]  # the starts of quarters, by the hash of the survey that has them


class Overlap(NamedTuple):
    """What the database holds for the quarters of a survey."""

    same: dict[str, list[int]]
    contradicted: dict[str, list[int]]  # all the quarters of each such survey
    at_join: list[int]  # one survey ends there and the other begins
    by_device: list[int]


def starts_in(stored: Stored) -> list[int]:
    return sorted({start_s for starts_s in stored.values() for start_s in starts_s})


def compare_with_stored(connection: Connection, site: str, survey: Survey) -> Overlap:
    first_s, last_s = min(survey), max(survey)
    counted = select(quarters.c.start_s).where(quarters.c.site == site, quarters.c.start_s.between(first_s, last_s))
    found = Overlap({}, {}, [], sorted(survey.keys() & set(connection.scalars(counted.distinct()))))
    near = select(_stored.survey).where(_stored.site == site, _stored.start_s.between(first_s, last_s))
    for digest, other in _read_surveys(connection, site, near).items():
        if not (shared := sorted(survey.keys() & other.keys())):
            continue
        if all(survey[start_s] == other[start_s] for start_s in shared):
            found.same[digest] = shared
        elif _leads_into(survey, other, shared) or _leads_into(other, survey, shared):
            found.at_join.extend(shared)
        else:
            found.contradicted[digest] = sorted(other)
    found.at_join.sort()
    return found


def store_quarters(connection: Connection, site: str, survey: Survey, starts_s: Sequence[int]) -> Stored:
    digest = hashlib.sha256(repr([(start_s, survey[start_s]) for start_s in starts_s]).encode()).hexdigest()[:16]
    rows = (
        (site, start_s, line, digest, *one.sums, *one[1:], 0, None)
        for start_s in starts_s
        for line, one in survey[start_s].items()
    )
    insert(connection, survey_quarters, rows)
    return {digest: starts_s} if starts_s else {}


def store_bearings(connection: Connection, site: str, stored: Stored, bearings: Mapping[str, float]) -> None:
    for digest, starts_s in stored.items():
        own = (_stored.site == site, _stored.survey == digest, _stored.start_s.between(starts_s[0], starts_s[-1]))
        for line, bearing in bearings.items():
            connection.execute(update(survey_quarters).where(*own, _stored.line == line).values(bearing=bearing))


def remove_quarters(connection: Connection, site: str, stored: Stored) -> None:
    for digest, starts_s in stored.items():
        own = (_stored.site == site, _stored.survey == digest, _stored.start_s == bindparam("at_s"))
        connection.execute(delete(survey_quarters).where(*own), [{"at_s": start_s} for start_s in starts_s])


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


def _read_surveys(connection: Connection, site: str, digests: Select) -> Mapping[str, Survey]:
    found: dict[str, dict[int, dict[str, Surveyed]]] = defaultdict(dict)
    columns = _stored["survey", "start_s", "line", *Surveyed._fields[1:], *Sums._fields]
    rows = select(*columns).where(_stored.site == site, _stored.survey.in_(digests.correlate(None)))
    for digest, start_s, line, doubt, inward, outward, *sums in connection.execute(rows):
        found[digest].setdefault(start_s, {})[line] = Surveyed(Sums(*sums), doubt, inward, outward)
    return found


def _leads_into(earlier: Survey, later: Survey, shared: list[int]) -> bool:
    """Whether one ends in the row in which the other begins, and both parts fit into it.

    A file does not say which part of a row was observed. It is taken to be the part next to the survey's other rows.
    """
    first_s, last_s = shared[0], shared[-1]
    spread = all(one.sums.spread for survey in (earlier, later) for one in survey[first_s].values())
    return (
        last_s - first_s < (LONGEST_ROW_S if spread else QUARTER_S)
        and (min(later), max(earlier)) == (first_s, last_s)
        and first_s - QUARTER_S in earlier
        and last_s + QUARTER_S in later
        and all(_observed_s(earlier[start_s]) + _observed_s(later[start_s]) <= OVERLAP_S for start_s in shared)
    )


def _observed_s(lines: Mapping[str, Surveyed]) -> float:
    return max(one.sums.observed_s for one in lines.values())

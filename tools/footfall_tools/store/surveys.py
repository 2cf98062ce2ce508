"""Keeps the counts of surveyed recordings. A site has one survey at most in each quarter of an hour.

They lie apart from the devices' counts, and the view `line_quarters` joins the two. The transaction must be exclusive.
"""

import hashlib
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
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
    """The starts of a survey's quarters, by what the database holds for them."""

    new: list[int]
    same: list[int]
    different: list[int]
    at_join: list[int]  # different too, but it seems that one survey ended there and the other began
    by_device: list[int]


def compare_with_stored(connection: Connection, site: str, survey: Survey) -> Overlap:
    first_s, last_s = min(survey), max(survey)
    stored: dict[int, dict[str, Surveyed]] = defaultdict(dict)
    columns = _stored["start_s", "line", *Surveyed._fields[1:], *Sums._fields]
    rows = select(*columns).where(_stored.site == site, _stored.start_s.between(first_s, last_s))
    for start_s, line, doubt, inward, outward, *sums in connection.execute(rows):
        stored[start_s][line] = Surveyed(Sums(*sums), doubt, inward, outward)
    counted = select(quarters.c.start_s).where(quarters.c.site == site, quarters.c.start_s.between(first_s, last_s))
    overlap = Overlap([], [], [], [], sorted(survey.keys() & set(connection.scalars(counted.distinct()))))
    for start_s, lines in sorted(survey.items()):
        if start_s not in stored:
            overlap.new.append(start_s)
        elif stored[start_s] == lines:
            overlap.same.append(start_s)
        else:
            times_s = _observed_s(stored[start_s]), _observed_s(lines)
            if start_s not in (first_s, last_s) or times_s[0] == times_s[1] or sum(times_s) > OVERLAP_S:
                overlap.different.append(start_s)
            else:  # a recount of part of the quarter would look the same, so the two are never added together
                overlap.at_join.append(start_s)
                if times_s[1] > times_s[0]:
                    overlap.new.append(start_s)
    return overlap


def whole_surveys(connection: Connection, site: str, starts_s: Sequence[int]) -> list[int]:
    """All the quarters of the stored surveys that have any of these."""
    rows = connection.execute(select(_stored.start_s, _stored.survey).where(_stored.site == site)).all()
    surveys = {start_s: survey for start_s, survey in rows}
    touched = {surveys[start_s] for start_s in starts_s}
    return sorted(start_s for start_s, survey in surveys.items() if survey in touched)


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


def _observed_s(lines: Mapping[str, Surveyed]) -> float:
    return max(one.sums.observed_s for one in lines.values())

"""Decides what becomes of a survey's quarters, and says so."""

import time
from collections.abc import Iterator, Sequence
from pathlib import Path

from sqlalchemy import Connection

from footfall.base.errors import FootfallError
from footfall.link.messages import timestamp
from footfall.site import Site, load_site
from footfall.site.bearings import bearings_of
from footfall.site.device import DeviceSettings
from footfall_tools.store import surveys
from footfall_tools.store.database import Database
from footfall_tools.store.positions import store_position
from footfall_tools.store.schema import QUARTER_S
from footfall_tools.store.site_tables import SURVEY
from footfall_tools.store.surveys import Survey, starts_in
from footfall_tools.surveys.totals_file import read_survey


def import_survey(path: Path, address: str, site: str, config: Path | None, replace: bool) -> list[str]:
    """Returns what to tell the user."""
    site, survey, settings = _checked_name(site), read_survey(path), load_site(config)
    if config:
        _check_lines(survey, settings, config)
    with Database(address, create=True) as database, database.transaction(exclusive=True) as connection:
        if position := settings.device.position:
            store_position(connection, site, SURVEY, position, time.time())
        return list(_store(connection, site, survey, bearings_of(settings.geometry), replace))


def remove_survey(path: Path, address: str, site: str) -> list[str]:
    """Only the quarters that are stored as this file has them are removed."""
    site, survey = _checked_name(site), read_survey(path)
    with Database(address) as database, database.transaction(exclusive=True) as connection:
        if not (same := surveys.compare_with_stored(connection, site, survey).same):
            raise FootfallError(f"the database holds nothing of {path} under the site {site!r}")
        surveys.remove_quarters(connection, site, same)
        surveys.follow_labels(connection, site)
    return [f"Removed {_quarters(starts_in(same))}, from {site!r}."]


def _store(
    connection: Connection, site: str, survey: Survey, bearings: dict[str, float], replace: bool
) -> Iterator[str]:
    found = surveys.compare_with_stored(connection, site, survey)
    earlier = starts_in(found.contradicted)
    if earlier and not replace:
        raise FootfallError(
            f"this overlaps another survey of {site!r}, which has {_quarters(earlier)}. Nothing was stored. "
            "For a recount, add --replace, which deletes all of that one. For a second camera, use another --site. "
            "For more files from the same camera, count them all as one recording, and import that with --replace"
        )
    # A recount replaces the whole of the first count, or a corrected clock would leave some people in twice.
    surveys.remove_quarters(connection, site, found.contradicted)
    written = sorted(survey.keys() - set(starts_in(found.same)))
    stored = surveys.store_quarters(connection, site, survey, written)
    surveys.store_bearings(connection, site, {**found.same, **stored}, bearings)
    surveys.follow_labels(connection, site)
    yield f"Stored {_quarters(written)}, under {site!r}." if written else f"The counts of {site!r} are unchanged."
    if earlier:
        yield f"Deleted the earlier count, of {_quarters(earlier)}."
    if found.at_join:
        yield f"It meets another survey in {_quarters(found.at_join)}. There, their counts are added together."
    if found.by_device:
        yield (
            f"A device counted at this site in {_quarters(found.by_device)}. There, reports use only its counts. "
            "To report both, give the survey another --site."
        )


def _checked_name(site: str) -> str:
    try:
        if site.strip():
            return DeviceSettings(id="survey", site=site.strip()).site
    except ValueError as error:
        raise FootfallError(f"--{error}") from None
    raise FootfallError("--site must not be empty")


def _check_lines(survey: Survey, settings: Site, config: Path) -> None:
    """It also catches a name that a spreadsheet has turned into a number or a date."""
    drawn = {line.name: (line.labels.inward, line.labels.outward) for line in settings.lines}
    for name, labels in {(name, one[2:]) for lines in survey.values() for name, one in lines.items()}:
        if drawn.get(name) != labels:
            raise FootfallError(
                f"{config} has no line {name!r} with the labels {labels[0]!r} and {labels[1]!r}: "
                "give the site file that the survey was counted with"
            )


def _quarters(starts_s: Sequence[int]) -> str:
    number = "1 quarter" if len(starts_s) == 1 else f"{len(starts_s):,} quarters"
    return f"{number} of an hour between {timestamp(starts_s[0])} and {timestamp(starts_s[-1] + QUARTER_S)}"

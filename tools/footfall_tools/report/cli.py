"""The commands `report` and `export`."""

from collections.abc import Callable
from dataclasses import dataclass
from datetime import datetime
from enum import Enum
from functools import wraps
from inspect import Signature, signature
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from footfall.base.errors import FootfallError
from footfall_tools.extras import from_extra
from footfall_tools.options import DEFAULT_DATABASE, DatabaseAddress
from footfall_tools.report.days import read_calendar, read_days

if TYPE_CHECKING:
    from footfall_tools.report.selection import Selection

app = typer.Typer()


class Every(Enum):
    QUARTER = "15min"
    HOUR = "hour"
    DAY = "day"


def _day(name: str, meaning: str) -> Any:
    return typer.Option(name, formats=["%Y-%m-%d"], metavar="YYYY-MM-DD", help=meaning)


@dataclass(frozen=True)
class Shared:
    """The options that both commands have."""

    address: DatabaseAddress = DEFAULT_DATABASE
    site: Annotated[list[str] | None, typer.Option(help="May be repeated. Default: every site.")] = None
    first: Annotated[datetime | None, _day("--from", "The first day. Default: four weeks in all.")] = None
    last: Annotated[datetime | None, _day("--to", "The last day. Default: that of the newest count.")] = None
    timezone: Annotated[str | None, typer.Option(help="Such as Europe/London. Default: this computer's.")] = None
    every: Annotated[Every, typer.Option(help="The length of the CSV's rows.")] = Every.HOUR
    exclude: Annotated[
        list[str] | None,
        typer.Option(
            metavar="DAYS[=REASON]", help="Leave a day, FIRST..LAST or a weekday out of the means. May be repeated."
        ),
    ] = None
    weekend: Annotated[str, typer.Option(metavar="DAYS", help="The days of the weekend.")] = "sat,sun"

    def selection(self) -> "Selection":
        from footfall.base.time_zone import find_zone
        from footfall_tools.report.selection import Selection

        first, last = (day.date() if day else None for day in (self.first, self.last))
        calendar = read_calendar(self.exclude or (), self.weekend)
        return Selection(find_zone(self.timezone), self.site or (), first, last, calendar)


def _with_shared(command: Callable[..., None]) -> Callable[..., None]:
    """Typer has no groups of options, so it is shown the fields of `Shared` in place of the second parameter."""
    shared, (argument, _, *own) = signature(Shared).parameters, signature(command).parameters.values()

    @wraps(command)
    def run(**given: Any) -> None:
        command(shared=Shared(**{name: given.pop(name) for name in shared}), **given)

    run.__signature__ = Signature([argument, *shared.values(), *own])  # type: ignore[attr-defined]
    return run


@app.command()
@_with_shared
def report(
    outputs: Annotated[list[Path], typer.Argument(help="The files to write: .html, .csv, or one of each.")],
    shared: Shared,
    baseline: Annotated[
        str | None, typer.Option(metavar="FIRST..LAST", help="Give the change from these days.")
    ] = None,
    control: Annotated[str | None, typer.Option(metavar="SITE", help="Give the change beyond this site's.")] = None,
    comparison: Annotated[Path | None, typer.Option(metavar="CSV", help="Also write the changes here.")] = None,
) -> None:
    """Write flows, mean days, peaks and the change from a baseline, as a page or as CSV."""
    with from_extra("tools"):
        from footfall_tools.report.command import Baseline, write_report
        from footfall_tools.store.database import Database

    selection = shared.selection()
    if baseline is None and (control is not None or comparison):
        raise FootfallError("--control and --comparison need --baseline")
    against = None if baseline is None else Baseline(*read_days(baseline, "--baseline"), control, comparison)
    with Database(shared.address) as database:
        print(*write_report(database, outputs, selection, shared.every.value, against), sep="\n")


@app.command()
@_with_shared
def export(
    folder: Annotated[Path, typer.Argument(help="Where to put sites.geojson, site.csv, channel.csv and measure.csv.")],
    shared: Shared,
    devices: Annotated[
        Path | None, typer.Option(metavar="CSV", help="Take positions and bearings from this list.")
    ] = None,
) -> None:
    """Write the sites with their mean day as GeoJSON, and their counts in the open mobility-count schema."""
    with from_extra("tools"):
        from footfall_tools.report.export import write_export
        from footfall_tools.store.database import Database

    selection = shared.selection()
    with Database(shared.address) as database:
        print(*write_export(database, folder, selection, shared.every.value, devices), sep="\n")

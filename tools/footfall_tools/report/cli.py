"""The commands `report` and `export`."""

from datetime import datetime
from enum import Enum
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


Sites = Annotated[list[str] | None, typer.Option(help="May be repeated. Default: every site.")]
First = Annotated[datetime | None, _day("--from", "The first day. Default: four weeks in all.")]
Last = Annotated[datetime | None, _day("--to", "The last day. Default: that of the newest count.")]
Zone = Annotated[str | None, typer.Option(help="Such as Europe/London. Default: this computer's.")]
RowLength = Annotated[Every, typer.Option(help="The length of the CSV's rows.")]
Excluded = Annotated[
    list[str] | None,
    typer.Option(
        metavar="DAYS[=REASON]", help="Leave a day, FIRST..LAST or a weekday out of the means. May be repeated."
    ),
]
Weekend = Annotated[str, typer.Option(metavar="DAYS", help="The days of the weekend.")]
USUAL_WEEKEND = "sat,sun"


@app.command()
def report(
    outputs: Annotated[list[Path], typer.Argument(help="The files to write: .html, .csv, or one of each.")],
    address: DatabaseAddress = DEFAULT_DATABASE,
    site: Sites = None,
    first: First = None,
    last: Last = None,
    timezone: Zone = None,
    every: RowLength = Every.HOUR,
    exclude: Excluded = None,
    weekend: Weekend = USUAL_WEEKEND,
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

    selection = _selection(site, first, last, timezone, exclude, weekend)
    if baseline is None and (control is not None or comparison):
        raise FootfallError("--control and --comparison need --baseline")
    against = None if baseline is None else Baseline(*read_days(baseline, "--baseline"), control, comparison)
    with Database(address) as database:
        print(*write_report(database, outputs, selection, every.value, against), sep="\n")


@app.command()
def export(
    folder: Annotated[Path, typer.Argument(help="Where to put sites.geojson, site.csv, channel.csv and measure.csv.")],
    address: DatabaseAddress = DEFAULT_DATABASE,
    site: Sites = None,
    first: First = None,
    last: Last = None,
    timezone: Zone = None,
    every: RowLength = Every.HOUR,
    exclude: Excluded = None,
    weekend: Weekend = USUAL_WEEKEND,
    devices: Annotated[
        Path | None, typer.Option(metavar="CSV", help="Take positions and bearings from this list.")
    ] = None,
) -> None:
    """Write the sites with their mean day as GeoJSON, and their counts in the open mobility-count schema."""
    with from_extra("tools"):
        from footfall_tools.report.export import write_export
        from footfall_tools.store.database import Database

    selection = _selection(site, first, last, timezone, exclude, weekend)
    with Database(address) as database:
        print(*write_export(database, folder, selection, every.value, devices), sep="\n")


def _selection(
    sites: list[str] | None,
    first: datetime | None,
    last: datetime | None,
    timezone: str | None,
    excluded: list[str] | None,
    weekend: str,
) -> "Selection":
    from footfall.base.time_zone import find_zone
    from footfall_tools.report.selection import Selection

    days = (first.date() if first else None, last.date() if last else None)
    return Selection(find_zone(timezone), sites or (), *days, read_calendar(excluded or (), weekend))

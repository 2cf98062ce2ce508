"""The command `report`."""

from datetime import datetime
from enum import Enum
from pathlib import Path
from typing import Annotated, Any

import typer

from footfall_tools.extras import from_extra
from footfall_tools.options import DEFAULT_DATABASE, DatabaseAddress

app = typer.Typer()


class Every(Enum):
    QUARTER = "15min"
    HOUR = "hour"
    DAY = "day"


def _day(name: str, meaning: str) -> Any:
    return typer.Option(name, formats=["%Y-%m-%d"], metavar="YYYY-MM-DD", help=meaning)


@app.command()
def report(
    outputs: Annotated[list[Path], typer.Argument(help="The files to write: .html, .csv, or one of each.")],
    address: DatabaseAddress = DEFAULT_DATABASE,
    site: Annotated[list[str] | None, typer.Option(help="May be repeated. Default: every site.")] = None,
    first: Annotated[datetime | None, _day("--from", "The first day. Default: four weeks in all.")] = None,
    last: Annotated[datetime | None, _day("--to", "The last day. Default: that of the newest count.")] = None,
    timezone: Annotated[str | None, typer.Option(help="Such as Europe/London. Default: this computer's.")] = None,
    every: Annotated[Every, typer.Option(help="The length of the CSV's rows.")] = Every.HOUR,
) -> None:
    """Write flows by hour and by day, with peaks and coverage, as a page or as CSV."""
    with from_extra("tools"):
        from footfall_tools.report.command import write_report
        from footfall_tools.report.period import find_zone
        from footfall_tools.store.database import Database

    days = (first.date() if first else None, last.date() if last else None)
    with Database(address) as database:
        period = write_report(database, outputs, site or (), days, find_zone(timezone), every.value)
    print(f"Wrote {', '.join(map(str, outputs))}: {period.first} to {period.last}, in {period.zone}.")

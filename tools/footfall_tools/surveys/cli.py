"""The command `import`."""

from pathlib import Path
from typing import Annotated

import typer

from footfall.base.errors import FootfallError
from footfall_tools.extras import from_extra
from footfall_tools.options import DEFAULT_DATABASE, DatabaseAddress

app = typer.Typer()


@app.command("import")
def import_(
    totals: Annotated[Path, typer.Argument(help="The CSV that `footfall count --totals` wrote.")],
    site: Annotated[str, typer.Option(help="The site under which it is reported.")],
    address: DatabaseAddress = DEFAULT_DATABASE,
    config: Annotated[Path | None, typer.Option(help="The survey's site file, for its position and bearings.")] = None,
    replace: Annotated[
        bool, typer.Option("--replace", help="It is a recount: delete the survey that it overlaps.")
    ] = False,
    remove: Annotated[bool, typer.Option("--remove", help="Take this survey out of the database again.")] = False,
) -> None:
    """Put a surveyed recording's totals into the database."""
    with from_extra("tools"):
        from footfall_tools.surveys.command import import_survey, remove_survey

    if remove and replace:
        raise FootfallError("give either --replace or --remove")
    told = remove_survey(totals, address, site) if remove else import_survey(totals, address, site, config, replace)
    print(*told, sep="\n")

"""The command `footfall-tools`."""

import time
from pathlib import Path
from typing import Annotated

import typer
from rich.console import Console
from rich.progress import Progress, TimeElapsedColumn

from footfall.errors import FootfallError

app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False)


@app.callback()
def about() -> None:
    """Train and evaluate Footfall's models on a workstation."""


def _progress() -> Progress:
    console = Console(stderr=True, markup=False, log_path=False, highlight=False)
    return Progress(*Progress.get_default_columns()[:3], TimeElapsedColumn(), console=console)


@app.command()
def train(
    recipe: Annotated[Path, typer.Argument(help="The recipe, a TOML file.")],
    data: Annotated[
        Path | None, typer.Option(help="Where the recipe's folders are. Default: beside the recipe.")
    ] = None,
    output: Annotated[
        Path | None, typer.Option(help="The model to write. Default: the recipe's path with .npz.")
    ] = None,
) -> None:
    """Build a model from labelled stills and clips."""
    from footfall.model.bundle import save_model
    from footfall_tools.training import trainer
    from footfall_tools.training.recipe import load_recipe

    settings, output, started_s = load_recipe(recipe), output or recipe.with_suffix(".npz"), time.monotonic()
    if not output.parent.is_dir() or output.is_dir() or output.resolve() == recipe.resolve():
        raise FootfallError(f"Cannot write the model to {output}.")
    with _progress() as progress:
        model = trainer.train(settings, data or recipe.parent, progress)
    save_model(model, output)
    print(
        f"Wrote {output}: {len(model.detector.trees.feature)} trees, trained in {time.monotonic() - started_s:.0f} s."
    )


def main() -> None:
    try:
        app()
    except (FootfallError, OSError) as error:
        raise SystemExit(f"footfall-tools: {error}") from None

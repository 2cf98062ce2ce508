"""The command `footfall-tools`."""

import time
from pathlib import Path
from typing import Annotated

import typer

from footfall.base.errors import FootfallError
from footfall.cli import run_app
from footfall_tools.extras import from_extra
from footfall_tools.fleet import cli as fleet
from footfall_tools.labelling import cli as labelling
from footfall_tools.options import progress_bars
from footfall_tools.report import cli as report
from footfall_tools.surveys import cli as surveys

app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False)
for commands in (labelling, fleet, surveys, report):
    app.add_typer(commands.app)


@app.callback()
def about() -> None:
    """Tune Footfall's models, look after a fleet, and report its counts."""


@app.command()
def train(
    recipe: Annotated[Path, typer.Argument(help="A recipe, or a folder of labelled clips to adapt a model to.")],
    base: Annotated[Path | None, typer.Option(help="The model to adapt. Default: the bundled one.")] = None,
    data: Annotated[
        Path | None, typer.Option(help="Where the recipe's folders are. Default: beside the recipe.")
    ] = None,
    output: Annotated[
        Path | None, typer.Option(help="The model to write. Default: the recipe's path with .npz.")
    ] = None,
) -> None:
    """Build a model by a recipe, or adapt one to a street."""
    from footfall.model.bundle import load_model, save_model
    from footfall_tools.training import adaptation, trainer
    from footfall_tools.training.recipe import load_recipe

    if data if recipe.is_dir() else base:
        raise FootfallError("--base goes with a folder of clips, and --data with a recipe")
    output, started_s = (
        output or (recipe.resolve() if recipe.is_dir() else recipe).with_suffix(".npz"),
        time.monotonic(),
    )
    if not output.parent.is_dir() or output.is_dir() or output.resolve() == recipe.resolve():
        raise FootfallError(f"Cannot write the model to {output}.")
    with progress_bars() as progress:
        if recipe.is_dir():
            model = adaptation.adapt(load_model(base), recipe, output.stem, progress)
        else:
            steps = load_recipe(recipe)
            start = load_model(recipe.parent / steps.base) if steps.base else None
            model = trainer.train(steps, data or recipe.parent, progress, start)
    save_model(model, output)
    parts = f"{len(model.detector.trees.feature)} trees"
    if model.verifier:
        parts += f" and a verifier of {len(model.verifier.network.weights):,} weights"
    print(f"Wrote {output} after {time.monotonic() - started_s:.0f} s. It has {parts}.")


@app.command()
def render(
    folder: Annotated[Path, typer.Argument(help="Each clip gets a new folder in this one, named by its seed.")],
    clips: Annotated[int, typer.Option(min=1, max=1000, help="How many to draw.")] = 1,
    seed: Annotated[int, typer.Option(min=0, help="The first clip's. The same seed gives the same clip.")] = 0,
    seconds: Annotated[float, typer.Option(min=1, max=300, help="The length of each.")] = 20,
    tilt: Annotated[float | None, typer.Option(min=0, max=90, help="Degrees below the horizontal.")] = None,
    person_px: Annotated[float | None, typer.Option(min=20, max=300, help="An adult's height in the middle.")] = None,
    cover: Annotated[float | None, typer.Option(min=0.01, max=1, help="The share of the picture for people.")] = None,
    fps: Annotated[float | None, typer.Option(min=1, max=60, help="Frames a second.")] = None,
    riders: Annotated[float | None, typer.Option(min=0, max=1, help="The share of groups that are riders.")] = None,
    motorcycles: Annotated[float, typer.Option(min=0, max=10, help="How many are in view, beside any traffic.")] = 0,
) -> None:
    """Draw clips of streets, with exact tracks and crossings. What is not given is random."""
    from footfall_tools.rendering.command import write_clip
    from footfall_tools.rendering.footage import Wishes

    wishes = Wishes(tilt, person_px, cover, fps, riders, motorcycles)
    with progress_bars() as progress:
        for number in progress.track(range(seed, seed + clips), description="Rendering"):
            write_clip(folder / f"seed-{number}", number, seconds, wishes)
    print(f"Wrote {clips} {'clip' if clips == 1 else 'clips'} to {folder}.")


@app.command()
def evaluate(
    clips: Annotated[
        list[Path], typer.Argument(help="Folders with a video and gt.txt or crossings.csv, or folders of such folders.")
    ],
    model: Annotated[list[Path] | None, typer.Option(help="Repeat it to compare. Default: the bundled model.")] = None,
    off: Annotated[list[str] | None, typer.Option(metavar="STAGE", help="Switch a stage off.")] = None,
    on: Annotated[list[str] | None, typer.Option(metavar="STAGE", help="Switch a stage on.")] = None,
    ablate: Annotated[
        bool, typer.Option("--ablate", help="Also try the first model with each stage switched.")
    ] = False,
    survey: Annotated[bool, typer.Option(help="Learn the street and its perspective before counting.")] = True,
    curves: Annotated[Path | None, typer.Option(help="Draw recall-precision curves in this PNG, SVG or PDF.")] = None,
) -> None:
    """Score models on labelled clips."""
    with from_extra("tools"):
        from footfall_tools.evaluation import command

    switches = dict.fromkeys(on or [], True) | dict.fromkeys(off or [], False)
    command.evaluate(clips, model or [], switches, ablate, survey, curves)


@app.command()
def bench(
    video: Annotated[Path, typer.Argument(help="A recording of the street, or any video with people.")],
    config: Annotated[Path | None, typer.Option(help="The site file.")] = None,
    model: Annotated[Path | None, typer.Option(help="Default: the site's model, or the bundled one.")] = None,
) -> None:
    """Measure what each stage costs on this machine."""
    from footfall.model.bundle import load_model
    from footfall.site import load_site
    from footfall_tools.bench import bench

    site = load_site(config)
    print(bench(video, site, load_model(model or site.model.path)))


def main() -> None:
    run_app(app)

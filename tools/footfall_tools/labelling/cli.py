"""The command `label`."""

from pathlib import Path
from typing import Annotated

import typer

from footfall_tools.extras import from_extra
from footfall_tools.options import progress_bars

app = typer.Typer()


@app.command()
def label(
    video: Annotated[Path, typer.Argument(help="A recording from a fixed camera.")],
    folder: Annotated[Path, typer.Argument(help="The clip to make: a new folder.")],
    teacher: Annotated[
        str, typer.Option(help="An object detector: its name on huggingface.co, or its folder.")
    ] = "facebook/detr-resnet-50",
    frames: Annotated[int, typer.Option(min=10, max=1000, help="The most frames to label, evenly spread.")] = 99,
) -> None:
    """Have a neural detector label a recording, for train and evaluate."""
    from footfall_tools.labelling.label import SHEET, label_video
    from footfall_tools.labelling.sorting import Kind

    with from_extra("teacher"):
        from footfall_tools.labelling.teacher import Teacher
    with progress_bars() as progress:
        found = label_video(video, folder, teacher, Teacher, frames, progress)
    print(
        f"Wrote {folder}: {found[Kind.PEDESTRIAN]} pedestrians; {found[Kind.RIDER]} riders and {found[Kind.DOUBTFUL]} "
        f"doubtful boxes to ignore; {found[Kind.STILL]} boxes dropped for never moving.\nLook at {folder / SHEET}."
    )

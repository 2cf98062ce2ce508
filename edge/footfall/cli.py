"""The `footfall` command. Each command imports what it needs, so that `--help` is instant."""

import os
import sys
from pathlib import Path
from typing import Annotated, Any

import typer

import footfall
from footfall.base.errors import FootfallError

app = typer.Typer(
    help="Count pedestrians and cyclists with a fixed camera.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,  # they show local variables, which may be passwords
    rich_markup_mode=None,
)


def file_option(meaning: str) -> Any:
    return typer.Option(help=meaning, metavar="FILE", show_default=False, readable=False)


INSTALLED_SITE = Path("/etc/footfall/site.toml")
InstalledSite = Annotated[Path, file_option(f"The site file, if not {INSTALLED_SITE}.")]
Fps = Annotated[float | None, typer.Option(help="The rate at which the frames were taken.", metavar="N")]
Rotate = Annotated[int | None, typer.Option(help="Turn the picture clockwise: 90, 180 or 270.", metavar="DEGREES")]
Aspect = Annotated[str | None, typer.Option(help="The true shape of the upright picture, such as 4:3.", metavar="W:H")]


@app.command()
def count(
    videos: Annotated[
        list[Path],
        typer.Argument(help="A fixed camera's recording: files, or a folder.", metavar="VIDEO...", readable=False),
    ],
    config: Annotated[Path | None, file_option("The site file. Without one, a line runs down the middle.")] = None,
    model: Annotated[Path | None, file_option("A model to use in place of the site's or the bundled one.")] = None,
    survey: Annotated[bool, typer.Option(help="First learn the empty street and the perspective.")] = True,
    tracks: Annotated[Path | None, file_option("Write every pedestrian's boxes, as MOTChallenge rows.")] = None,
    crossings: Annotated[Path | None, file_option("Write every pedestrian's crossings, as CSV.")] = None,
    cyclists: Annotated[Path | None, file_option("Write every cyclist's crossings, as CSV.")] = None,
    stats: Annotated[Path | None, file_option("Write CPU time and memory, as JSON.")] = None,
    render: Annotated[Path | None, file_option("Write the video with boxes and counts: .webm, .mp4 or .avi.")] = None,
    report: Annotated[Path | None, file_option("Write a page with flows, zones and heat maps: .html.")] = None,
    totals: Annotated[Path | None, file_option("Write each line's totals by clock time, as CSV.")] = None,
    every: Annotated[str, typer.Option(help="The totals' period: 5min, hour, day...", metavar="PERIOD")] = "15min",
    start: Annotated[
        str | None, typer.Option(help='The first frame\'s clock time, such as "2027-03-02 08:14".', metavar="TIME")
    ] = None,
    timezone: Annotated[
        str | None, typer.Option(help="Such as Europe/London or +01:00, if not this computer's.", metavar="ZONE")
    ] = None,
    fps: Fps = None,
    rotate: Rotate = None,
    aspect: Aspect = None,
) -> None:
    """Count a recording as fast as possible and print the totals."""
    from footfall.camera.correction import correction_for
    from footfall.recording.card import open_recording
    from footfall.recording.clock import read_clock_options
    from footfall.recording.command import count_and_report
    from footfall.recording.outputs import Outputs
    from footfall.recording.periods import read_every

    site = footfall.load_site(config)
    for notice in site.notices():
        print(notice, file=sys.stderr)
    model, every_s = model or site.model.path, read_every(every)
    outputs = Outputs(tracks, crossings, cyclists, stats, render, report, totals)
    outputs.check(inputs=[*videos, config, model])
    correction, clock = correction_for(site.camera, rotate, aspect, fps), read_clock_options(start, timezone)
    recording = open_recording(videos, correction, clock)
    outputs.check(inputs=recording.paths)
    count_and_report(recording, site, config, model, outputs, every_s, survey=survey)


@app.command()
def run(config: Annotated[Path, file_option("The site file.")]) -> None:
    """Count from the site's camera and publish over MQTT, until stopped."""
    from footfall.service import run as service

    service.run(footfall.load_site(config))


@app.command()
def setup(
    video: Annotated[Path | None, typer.Argument(help="A recording, in place of the camera.", readable=False)] = None,
    config: Annotated[Path | None, file_option(f"The site file, if not {INSTALLED_SITE} or VIDEO's own .toml.")] = None,
    host: Annotated[str, typer.Option(help="The address to listen on; 0.0.0.0 for all.")] = "127.0.0.1",
    port: Annotated[int, typer.Option(min=0, max=65535, help="0 for any that is free.")] = 8360,
    idle_minutes: Annotated[float, typer.Option(min=0.01, max=1440, help="Stop after this long unused.")] = 15,
    fps: Fps = None,
    rotate: Rotate = None,
    aspect: Aspect = None,
) -> None:
    """Open a page on which to draw lines and zones, and to check the count."""
    from footfall.setup.command import VideoOptions, set_up

    site_file = config or (video.parent / f"{video.stem}.toml" if video else INSTALLED_SITE)
    set_up(video, site_file, host, port, 60 * idle_minutes, VideoOptions(rotate, aspect, fps))


@app.command()
def check(config: InstalledSite = INSTALLED_SITE) -> None:
    """Test the site file, camera, broker and clock, and say how to fix each fault."""
    from footfall.service import diagnosis

    raise typer.Exit(0 if diagnosis.check(config) else 1)


@app.command()
def confirm_view(
    config: InstalledSite = INSTALLED_SITE,
    unmoved: Annotated[bool, typer.Option("--unmoved", help="Only the light or the street has changed.")] = False,
) -> None:
    """Tell the running service that the camera points where it should, and that the lines fit what it sees."""
    from footfall.service import control

    control.ask_when_ready(footfall.load_site(config).device.state_dir, control.ConfirmView(unmoved))
    print("The service has added this view." if unmoved else "The service is learning the view and perspective afresh.")


@app.command()
def record(
    video: Annotated[Path, typer.Argument(help="The file to write: .mp4, .webm or .avi.", readable=False)],
    config: InstalledSite = INSTALLED_SITE,
    minutes: Annotated[float, typer.Option(min=0.01, max=240, help="Ctrl-C ends it sooner.")] = 10,
) -> None:
    """Record the camera, to tune a model for this street. The footage shows people: see the page on privacy."""
    from footfall.recording.footage import record_site

    print(record_site(footfall.load_site(config), video, 60 * minutes))


@app.command()
def geometry(
    config: InstalledSite = INSTALLED_SITE,
    revision: Annotated[int | None, typer.Option(help="Show an earlier revision.")] = None,
    use_site_file: Annotated[
        bool, typer.Option("--use-site-file", help="Put the site file's geometry in force, in place of any other.")
    ] = False,
) -> None:
    """Print the scene, lines and zones in force, and where they came from."""
    from footfall.service import control, geometry_command

    site = footfall.load_site(config)
    if use_site_file:
        control.ask_when_ready(site.device.state_dir, control.UseSiteFile(site.geometry))
    print(geometry_command.show_geometry(site, revision), end="")


@app.command()
def warm_up() -> None:
    """Compile the kernels for this processor, so that later starts are quick and small."""
    from footfall.service import run as service

    service.prepare_kernels(footfall.load_model())


def run_app(command_line: typer.Typer) -> None:
    """Run a command, showing a FootfallError as one message."""
    os.environ["OPENBLAS_NUM_THREADS"] = "1"  # read when numpy loads; its idle threads cost memory and CPU
    sys.stdout.reconfigure(errors="backslashreplace")  # type: ignore[union-attr]
    try:
        command_line()
    except FootfallError as error:
        sys.exit(f"Error: {error}")


def main() -> None:
    run_app(app)

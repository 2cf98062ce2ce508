"""What `footfall count` does, in order."""

from collections.abc import Sequence
from pathlib import Path

from rich.console import Console
from rich.table import Column, Table
from rich.text import Text

from footfall.errors import FootfallError
from footfall.geometry import Line
from footfall.model.bundle import load_model
from footfall.recording.count import Summary, count_into
from footfall.recording.ledger import Ledger, open_ledger
from footfall.recording.outputs import Outputs, write_crossings, write_stats, write_tracks
from footfall.recording.render import render
from footfall.site import Site


def count_and_report(video: Path, site: Site, model_path: Path | None, outputs: Outputs, *, survey: bool) -> None:
    """A damaged video raises FootfallError only after everything that could be counted has been reported."""
    model = load_model(model_path)
    with open_ledger() as ledger:
        keep_points = bool(outputs.tracks or outputs.render)
        summary = count_into(ledger, video, site, model, survey=survey, keep_points=keep_points)
        _print_totals(ledger, site.lines, summary)
        if outputs.tracks:
            write_tracks(outputs.tracks, ledger.boxes(summary.size))
        if outputs.crossings:
            write_crossings(outputs.crossings, ledger.crossings())
        if outputs.stats:
            write_stats(outputs.stats, summary.stats)
        if outputs.render:
            render(video, outputs.render, ledger, site.lines, summary)
    if summary.damage:
        raise FootfallError(f"{summary.damage}. The counts cover only what could be read.")


def _print_totals(ledger: Ledger, lines: Sequence[Line], summary: Summary) -> None:
    numbers = (Column(direction, justify="right") for direction in ("in", "out"))
    table = Table(Column("line", overflow="fold"), *numbers, Column(overflow="fold"), box=None, pad_edge=False)
    for line in lines:
        labels = {"in": line.labels.inward, "out": line.labels.outward}
        meanings = ", ".join(f"{direction} = {label}" for direction, label in labels.items() if label != direction)
        table.add_row(Text(line.name), *(str(ledger.totals[line.name, way]) for way in labels), Text(meanings))
    stats = summary.stats
    console = Console(highlight=False)
    console.print(table)
    console.print(
        f"{stats.frames} frames, {summary.duration_s:.1f} s of video, {stats.cpu_ms_per_frame:.2f} ms a frame"
    )

"""What `footfall count` prints."""

from collections.abc import Iterable, Sequence

from rich.console import Console
from rich.table import Column, Table
from rich.text import Text

from footfall.counting.exactness import EXACTNESS
from footfall.recording.count import Summary
from footfall.recording.doubts import doubt_warnings
from footfall.recording.gaps import gap_notes
from footfall.recording.results import ResultStore
from footfall.site.geometry import Geometry, Line

WORDS = ("line", "", "zone", "from", "to")  # the other columns hold numbers


def print_totals(results: ResultStore, geometry: Geometry, summary: Summary) -> None:
    console, activity, stats = Console(highlight=False, markup=False), summary.activity, summary.stats
    lines = ((line.name, *_counts(results, line, summary), _meanings(line)) for line in geometry.lines)
    console.print(_table(("line", "in", "out", "cyclists in", "cyclists out", ""), lines))
    if activity.zones and summary.observed_s:
        zones = (
            (name, use.entered, use.mean_occupancy, use.max_occupancy, use.mean_dwell_s)
            for name, use in activity.zones.items()
        )
        console.print(_table(("zone", "entered", "mean occupancy", "peak", "mean dwell, s"), zones))
    if activity.flows:
        console.print(_table(("from", "to", "people"), sorted(activity.trips(), key=lambda trip: -trip[2])))
    if activity.speed_m_s:
        speed = f"Walking speed {activity.speed_m_s:.2f} m/s, {EXACTNESS[geometry.scene.basis]}"
        console.print(speed, soft_wrap=True)
    console.print(f"{stats.frames} frames, {summary.video_s:.1f} s of video, {stats.cpu_ms_per_frame:.2f} ms a frame")
    for note in gap_notes(summary):
        console.print(note, soft_wrap=True)
    for warning in doubt_warnings(activity.doubted_ms, summary.observed_s):
        console.print(warning, style="bold yellow", soft_wrap=True)


def _counts(results: ResultStore, line: Line, summary: Summary) -> Sequence[int | None]:
    return (*results.totals[line.name], *results.cyclist_totals[line.name]) if summary.observed_s else [None] * 4


def _meanings(line: Line) -> str:
    labels = {"in": line.labels.inward, "out": line.labels.outward}
    return ", ".join(f"{direction} = {label}" for direction, label in labels.items() if label != direction)


def _table(heads: Sequence[str], rows: Iterable[Sequence[object]]) -> Table:
    columns = (Column(head, overflow="fold", justify="left" if head in WORDS else "right") for head in heads)
    table = Table(*columns, box=None, pad_edge=False)
    for row in rows:
        table.add_row(*(Text("-" if c is None else f"{c:.2f}" if isinstance(c, float) else str(c)) for c in row))
    return table

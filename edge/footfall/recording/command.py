"""What `footfall count` does, in order."""

from pathlib import Path

import msgspec

from footfall.base.errors import FootfallError
from footfall.counting.checks import checks_beside, read_checks
from footfall.model.bundle import load_model
from footfall.recording.count import count_into
from footfall.recording.outputs import Outputs, write_crossings, write_text, write_tracks
from footfall.recording.render import render
from footfall.recording.report import report_page
from footfall.recording.results import open_results
from footfall.recording.totals import print_totals
from footfall.site import Site


def count_and_report(
    video: Path, site: Site, site_file: Path | None, model_path: Path | None, outputs: Outputs, *, survey: bool
) -> None:
    """A damaged video raises FootfallError only after everything that could be counted has been reported."""
    model = load_model(model_path)
    checks = read_checks(checks_beside(site_file)) if site_file and outputs.report else []
    with open_results() as results:
        keep_points = bool(outputs.tracks or outputs.render or outputs.report)
        summary = count_into(results, video, site, model, survey=survey, keep_points=keep_points)
        print_totals(results, site.geometry, summary)
        if outputs.tracks:
            write_tracks(outputs.tracks, results.boxes(summary.size))
        if outputs.crossings:
            write_crossings(outputs.crossings, results.crossings())
        if outputs.cyclists:
            write_crossings(outputs.cyclists, summary.cyclists)
        if outputs.stats:
            write_text(outputs.stats, [msgspec.json.format(msgspec.json.encode(summary.stats).decode()), "\n"])
        if outputs.report:
            write_text(outputs.report, report_page(video, results, site.geometry, model.name, summary, checks))
        if outputs.render:
            render(video, outputs.render, results, site.geometry, summary)
    if summary.damage:
        raise FootfallError(f"{summary.damage}. The counts cover only what could be read.")

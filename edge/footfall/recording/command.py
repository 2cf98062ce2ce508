"""What `footfall count` does, in order."""

import sys
from pathlib import Path

import msgspec

from footfall.base.errors import FootfallError
from footfall.counting.checks import checks_beside, read_checks
from footfall.device.board import board_id
from footfall.model.bundle import load_model
from footfall.recording.card import Recording
from footfall.recording.count import count_into
from footfall.recording.outputs import Outputs, write_crossings, write_periods, write_text, write_tracks
from footfall.recording.periods import Periods
from footfall.recording.render import render
from footfall.recording.report import report_page
from footfall.recording.results import open_results
from footfall.recording.totals import print_totals
from footfall.site import Site


def count_and_report(
    recording: Recording,
    site: Site,
    site_file: Path | None,
    model_path: Path | None,
    outputs: Outputs,
    every_s: int,
    *,
    survey: bool,
) -> None:
    """A damaged video raises FootfallError only after everything that could be counted has been reported."""
    model = load_model(model_path)
    checks = read_checks(checks_beside(site_file)) if site_file and outputs.report else []
    _say_what_was_assumed(recording, outputs)
    with open_results() as results:
        keep_points = bool(outputs.tracks or outputs.render or outputs.report)
        summary = count_into(results, recording, site, model, survey=survey, keep_points=keep_points)
        print_totals(results, site.geometry, summary)
        if outputs.tracks:
            write_tracks(outputs.tracks, results.boxes(summary.size))
        if outputs.crossings:
            write_crossings(outputs.crossings, results.crossings(), summary.start)
        if outputs.cyclists:
            write_crossings(outputs.cyclists, summary.cyclists, summary.start)
        if outputs.totals and summary.start:
            periods = Periods(results, summary, site.lines, summary.start, every_s)
            write_periods(outputs.totals, _site_name(site, recording), periods)
        if outputs.stats:
            write_text(outputs.stats, [msgspec.json.format(msgspec.json.encode(summary.stats).decode()), "\n"])
        if outputs.report:
            page = report_page(recording, results, site.geometry, model.name, summary, checks, every_s)
            write_text(outputs.report, page)
        if outputs.render:
            render(recording, outputs.render, results, site.geometry, summary)
    if summary.damage:
        raise FootfallError(f"{summary.damage}. The counts cover only what could be read.")


def _say_what_was_assumed(recording: Recording, outputs: Outputs) -> None:
    """This comes before the counting, which may take hours. Only the totals cannot do without clock times."""
    if outputs.totals and not recording.start:
        cause = (
            recording.question
            or "the files do not say when they were recorded: give the first frame's time with --start"
        )
        raise FootfallError(f"--totals needs clock times, but {cause}")
    for notice in recording.notices:
        print(notice, file=sys.stderr)


def _site_name(site: Site, recording: Recording) -> str:
    """A site file that names no place would give this computer's id."""
    return recording.name if site.device.site == board_id() else site.device.site

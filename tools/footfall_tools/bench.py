"""`footfall-tools bench`: what each stage costs on this machine."""

import platform
from pathlib import Path

import numpy as np

from footfall.base.frame import Frame
from footfall.model.structure import Model
from footfall.pipeline import Pipeline
from footfall.recording.count import count_into
from footfall.recording.results import open_results
from footfall.site import Site
from footfall_tools.markdown import table

CROWDS = (0, 1, 5, 10, 20, 40, 80)  # the fewest people in view in each row of the second table


def bench(video: Path, site: Site, model: Model) -> str:
    totals_s: list[float] = []
    in_view: list[int] = []

    def watch(_frame: Frame, pipeline: Pipeline) -> None:
        totals_s.append(sum(pipeline.stage_s.values()))
        in_view.append(pipeline.in_view)

    with open_results() as results:
        summary = count_into(results, video, site, model, survey=True, keep_points=False, watch=watch)
    stats, mean_ms = summary.stats, summary.stats.cpu_ms_per_frame
    frames_ms = 1000 * np.diff(totals_s, prepend=0) + stats.stages_ms["scaling"]
    median_ms, slow_ms = np.percentile(frames_ms, [50, 99])
    stages = [(stage, f"{ms:.3f}", 100 * ms / mean_ms) for stage, ms in (*stats.stages_ms.items(), ("all", mean_ms))]
    crowd = np.searchsorted(CROWDS, in_view, side="right")
    groups = [(np.array(in_view)[crowd == row], frames_ms[crowd == row]) for row in np.unique(crowd)]
    crowds = [(people.mean(), len(spent), f"{spent.mean():.2f}") for people, spent in groups]
    return "\n\n".join(
        [
            f"{stats.frames} frames of {summary.size.width}x{summary.size.height} on {platform.machine()}, "
            f"with the model {model.name}. Times are CPU time on one core, without decoding.",
            table(("stage", "ms a frame", "share %"), stages),
            table(("people in view", "frames", "ms a frame"), crowds),
            f"The median frame takes {median_ms:.2f} ms, the 99th percentile {slow_ms:.2f} ms and the slowest "
            f"{frames_ms.max():.2f} ms. One core could count {1000 / mean_ms:.0f} frames a second.",
            *filter(None, [summary.damage]),
        ]
    )

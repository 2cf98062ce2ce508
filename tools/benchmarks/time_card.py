"""Measures the memory and CPU time of a day's card of 288 files, against one file with the same frames.

Each file holds the same few seconds of the video, and is named for its own five minutes of the day.
"""

import argparse
import json
import resource
import subprocess
import sys
from datetime import datetime, timedelta
from pathlib import Path

FILES = 288


def time_card(video: Path, folder: Path, frames: int) -> None:
    card, first = folder / "card", folder / "first.mp4"
    card.mkdir(parents=True)
    ffmpeg: list[str | Path] = ["ffmpeg", "-v", "error", "-nostdin"]
    subprocess.run([*ffmpeg, "-i", video, "-an", "-frames:v", str(frames), first], check=True)
    subprocess.run(
        [*ffmpeg, "-stream_loop", str(FILES - 1), "-i", first, "-c", "copy", folder / "joined.mp4"], check=True
    )
    for number in range(FILES):
        (card / f"{datetime(2027, 3, 2) + number * timedelta(minutes=5):%Y%m%d_%H%M%S}.mp4").hardlink_to(first)
    _count(first, folder)  # the first run may compile the kernels
    for name in ("first.mp4", "joined.mp4", "card"):
        print(f"{name}: {_count(folder / name, folder)}", flush=True)


def _count(source: Path, folder: Path) -> str:
    """The survey is left out, because it reads two minutes however long the recording is."""
    before_s, stats_file = _children_s(), folder / "stats.json"
    options: list[str | Path] = ["--no-survey", "--start", "2027-03-02 00:00", "--totals", folder / "totals.csv"]
    command = [Path(sys.executable).with_name("footfall"), "count", source, "--stats", stats_file, *options]
    subprocess.run(command, check=True, capture_output=True)
    stats = json.loads(stats_file.read_text())
    return (
        f"{stats['frames']} frames, {_children_s() - before_s:.1f} s of CPU in all, "
        f"{stats['cpu_ms_per_frame']:.2f} ms a frame to count, {stats['peak_rss_mb']:.0f} MB at the peak"
    )


def _children_s() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("video", type=Path)
    parser.add_argument("folder", type=Path, help="a new folder for the files")
    parser.add_argument("--frames", type=int, default=20, help="in each file")
    time_card(**vars(parser.parse_args()))

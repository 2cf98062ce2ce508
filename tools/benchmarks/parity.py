"""Compares `footfall run`, with a real broker and its outbox, against `footfall count --no-survey` on one video."""

import argparse
import json
import subprocess
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path

from support.appliance import FOOTFALL, write_site
from support.brokers import Broker, Subscriber

# Runs the real command, and records the time spent decoding and the time at which each frame's step ends.
TIMED_RUN = """
import os, time
os.environ["OPENBLAS_NUM_THREADS"] = "1"  # as the command does before it loads numpy
from footfall import cli
from footfall import pipeline
from footfall.camera import video
from footfall.device.board import peak_memory_mb

marks, decoding_s, step, pictures = [], [0.0], pipeline.Pipeline.step, video.Video.pictures

def timed_pictures(self):
    source = pictures(self)
    while True:
        started_s = time.thread_time()
        picture = next(source, None)
        decoding_s[0] += time.thread_time() - started_s
        if picture is None:
            return
        yield picture

def timed_step(self, frame):
    outcome = step(self, frame)
    if decoding_s[0]:
        marks.append((time.time(), time.process_time() - decoding_s[0]))
    return outcome

pipeline.Pipeline.step, video.Video.pictures = timed_step, timed_pictures
try:
    cli.main()
finally:
    print(marks[0][0], 1000 * (marks[-1][1] - marks[0][1]) / (len(marks) - 1), peak_memory_mb())
"""


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("clip", type=Path, help="a folder with video.mp4, and a site.toml whose lines are used")
    parser.add_argument("--speed", type=float, default=1000)
    options = parser.parse_args()
    video, text = (options.clip / "video.mp4").resolve(), (options.clip / "site.toml").read_text()
    with tempfile.TemporaryDirectory() as name, Broker(Path(name)) as broker, Subscriber(broker.port) as listener:
        folder, more = Path(name), f"speed = {options.speed}\n{text[text.index('[[lines]]') :]}"
        site = write_site(folder, broker.url, interval_s=60, source=video, more=more, mqtt="crossings = true")
        outputs = ["--crossings", folder / "crossings.csv", "--stats", folder / "stats.json"]
        subprocess.run(
            [FOOTFALL, "count", video, "--config", site, "--no-survey", *outputs], check=True, capture_output=True
        )
        started_s = time.time()
        run = subprocess.run(
            [sys.executable, "-c", TIMED_RUN, "run", "--config", site], check=True, capture_output=True
        )
        first_s, run_ms, peak_mb = map(float, run.stdout.split()[-3:])
        count_ms = json.loads((folder / "stats.json").read_text())["cpu_ms_per_frame"]
        counted = Counter(tuple(row.split(",")[1:]) for row in (folder / "crossings.csv").read_text().splitlines()[1:])
        heard = Counter((c["line"], c["direction"], str(c["track"])) for c in listener.heard("crossings"))
        recorded = sum(line["in"] + line["out"] for record in listener.records() for line in record["lines"].values())
    print(f"count: {counted.total()} crossings at {count_ms:.2f} ms a frame")
    print(f"run: {heard.total()} crossings, {recorded} in its records, at {run_ms:.2f} ms a frame")
    print(f"run: first frame after {first_s - started_s:.1f} s, peak resident memory {peak_mb:.0f} MB")
    if counted != heard or recorded != counted.total():
        raise SystemExit("The crossings differ.")


if __name__ == "__main__":
    main()

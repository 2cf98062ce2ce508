"""Runs the service and the real pipeline on a looped video, as fast as they go, with the broker down for half of it."""

import argparse
import itertools
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

os.environ["OPENBLAS_NUM_THREADS"] = "1"  # as the command sets it

import numpy as np

from footfall.base.frame import Frame
from footfall.base.moment import Moment
from footfall.camera import CameraSettings, EndOfVideo, Source, open_source
from footfall.device.board import anonymous_memory_mb, peak_memory_mb
from footfall.device.systemd import Supervisor
from footfall.model.bundle import load_model
from footfall.pipeline import Pipeline
from footfall.service import run as service
from footfall.site import load_site
from support.appliance import DEVICE, FOOTFALL, NOON_S, Day, live_through, write_site
from support.brokers import Broker, Subscriber, eventually, seqs, summed

PARTS = 20
WARM_PARTS = 2
MOST_ANONYMOUS_MB = 150
MOST_GROWTH_MB = 2  # of anonymous memory; the kernel may drop library pages, which would hide a leak
MOST_SLOWDOWN = 1.2


class LoopedVideo(Source):
    """Plays forwards and backwards, so that nobody jumps. The frames are decoded once, to a file."""

    live = True

    def __init__(self, video, file, frames, broker):
        self._file, self._frames, self._broker = file, frames, broker
        with open_source(CameraSettings(str(video), speed=float("inf"))) as source:
            times_s = []
            try:
                while frame := source.read():
                    file.write(frame.luma.tobytes() + frame.chroma.tobytes())
                    times_s.append(frame.time_s)
                    self._frame = Frame(np.empty_like(frame.luma), np.empty_like(frame.chroma), 0.0)
            except EndOfVideo:
                file.flush()
        self._order = itertools.cycle([*range(len(times_s)), *reversed(range(len(times_s)))])
        self._period_s = times_s[-1] / (len(times_s) - 1)
        self._done = 0
        self.samples = []

    def now(self):
        return Moment(NOON_S, True, "soak", 0.0).at(self._done * self._period_s)

    def read(self):
        part, within = divmod(self._done, self._frames // PARTS)
        if not within:
            self._sample(part)
        planes = self._frame[:2]
        os.preadv(self._file.fileno(), planes, next(self._order) * sum(plane.nbytes for plane in planes))
        self._done += 1
        return self._frame._replace(time_s=self._done * self._period_s)

    def _sample(self, part):
        self.samples.append((anonymous_memory_mb(), time.process_time()))
        if part:
            frame_ms = 1000 * (self.samples[-1][1] - self.samples[-2][1]) / (self._frames // PARTS)
            print(f"{self._done:9} frames  {self.samples[-1][0]:6.1f} MB  {frame_ms:.2f} ms of CPU a frame", flush=True)
        if part == PARTS // 4:
            self._broker.kill()
        if part == 3 * PARTS // 4:
            self._broker.start()
        if part == PARTS:
            raise EndOfVideo

    def close(self):
        pass


class CountingPipeline(Pipeline):
    counted = (0, 0)

    def _add_crossings(self, outcome):
        for crossing in outcome.crossings:
            inward = crossing.direction == "in"
            CountingPipeline.counted = (
                CountingPipeline.counted[0] + inward,
                CountingPipeline.counted[1] + (not inward),
            )
        return outcome

    def step(self, frame):
        return self._add_crossings(super().step(frame))

    def finish(self):
        return self._add_crossings(super().finish())


def soak(folder, video, frames):
    subprocess.run([FOOTFALL, "warm-up"], check=True)
    model = load_model()
    service.prepare_kernels(model)
    with Broker(folder) as broker, tempfile.TemporaryFile() as file:
        site = load_site(write_site(folder, broker.url, interval_s=60, mqtt="crossings = true"))
        source = LoopedVideo(video, file, frames, broker)
        service.serve(
            site, source, model.name, lambda size, _: CountingPipeline(model, size, site.lines), Supervisor(), source
        )
        peak_mb = peak_memory_mb()
        records = collect(folder / "site.toml", broker)
    memory, cpu_s = np.array(source.samples[WARM_PARTS:]).T
    grown_mb, (early, late) = memory.max() - memory[0], map(np.median, np.array_split(np.diff(cpu_s), 2))
    print(f"peak memory: {memory.max():.1f} MB anonymous, {peak_mb:.1f} MB resident")
    print(f"anonymous memory grew {grown_mb:.1f} MB after warm-up; late frames cost {late / early:.2f} of early")
    print(f"{len(records)} records; counted and received (in, out): {CountingPipeline.counted}, {summed(records)}")
    assert seqs(records) == list(range(1, len(records) + 1))
    assert summed(records) == CountingPipeline.counted
    return memory.max() <= MOST_ANONYMOUS_MB and grown_mb < MOST_GROWTH_MB and late / early < MOST_SLOWDOWN


def collect(site_file, broker):
    """Restart the device and ask for every record. A subscriber during the run would have added to the memory."""
    with Subscriber(broker.port) as listener:
        outbox = eventually(lambda: listener.last("status"))["outbox"]
        epoch, newest = outbox["epoch"], outbox["seq"]

        def script(_day):
            eventually(lambda: listener.payloads("availability")[-1] == b"online")
            listener.ask_again(DEVICE, 1, newest, epoch=epoch)
            eventually(lambda: set(seqs(listener.records())) >= set(range(1, newest + 1)))
            yield from ()

        live_through(site_file, Day(script))
        return listener.records()


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("video", type=Path)
    parser.add_argument("--frames", type=int, default=1_000_000)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        sys.exit(not soak(Path(folder), options.video, options.frames))


if __name__ == "__main__":
    main()

"""Pushes models to a real `footfall run` that plays a video in real time, and measures the wait and the memory."""

import argparse
import re
import tempfile
import time
from contextlib import chdir
from pathlib import Path
from subprocess import run

from support.appliance import DEVICE, FOOTFALL, running, write_site
from support.brokers import Broker, Subscriber, eventually, seqs
from support.bundles import as_bytes, blind, good
from support.workstation import tools


def answer(listener):
    return listener.last("update/state").get("model") or {}


def push_and_wait(broker, listener, name):
    command = [FOOTFALL.with_name("footfall-tools"), "push", f"{name}.npz", "--broker", broker.url, "--device", DEVICE]
    before, started_s = answer(listener), time.monotonic()
    with running(*command, "--wait", "600") as push:
        eventually(lambda: answer(listener) != before)
        print(f"{name} was in {answer(listener)['state']} {time.monotonic() - started_s:.1f} s after `push` started.")
        return push.wait()


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("video", type=Path, help="a video in which at least 25 people cross the middle")
    parser.add_argument("--model", type=Path, help="the good model; by default, the bundled one under another name")
    options = parser.parse_args()
    video, model = options.video.resolve(), options.model.read_bytes() if options.model else as_bytes(good())
    run([FOOTFALL, "warm-up"], check=True)
    with tempfile.TemporaryDirectory() as scratch, chdir(scratch), Broker(Path(scratch)) as broker:
        tools("keygen")
        Path("good.npz").write_bytes(model)
        Path("blind.npz").write_bytes(as_bytes(blind()))
        updates = Path("keys/public.toml").read_text() + "shadow_people = 5\n"
        site = write_site(Path(scratch), broker.url, interval_s=5, more=updates, source=video)
        with Subscriber(broker.port) as listener, running(FOOTFALL, "run", "--config", site) as service:
            eventually(lambda: listener.last("update/state"))
            assert (push_and_wait(broker, listener, "blind"), push_and_wait(broker, listener, "good")) == (1, 0)
            eventually(lambda: listener.last("counts")["model"] == answer(listener)["model"])
            peak_kb = int(re.search(r"VmHWM:\s*(\d+)", Path(f"/proc/{service.pid}/status").read_text())[1])
            service.terminate()
            assert service.wait() == 0
            records = listener.records()
    assert seqs(records) == list(range(1, len(records) + 1))
    models = " then ".join(dict.fromkeys(record["model"] for record in records))
    print(f"{len(records)} records with no gap, by {models}. Resident memory peaked at {peak_kb / 1024:.0f} MB.")


if __name__ == "__main__":
    main()

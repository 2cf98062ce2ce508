"""Causes random faults in the service and a real broker, then checks that every count arrived. Needs root."""

import argparse
import random
import tempfile
import time
from collections import Counter
from pathlib import Path

from support.appliance import DEVICE, Appliance, write_site
from support.brokers import Broker, Relay, Subscriber, eventually, seqs, summed
from support.disks import fill, free, small_disk

MOST_AT_ONCE = 2


def run_with_faults(folder, count, seed, longest_pause_s=2.0):
    """Faults overlap, because each lasts until it is randomly chosen for repair. Returns a one-line summary."""
    rng = random.Random(seed)
    with (
        small_disk(folder / "disk") as disk,
        Broker(folder) as broker,
        Relay(broker.port) as relay,
        Subscriber(broker.port) as listener,
        Appliance(write_site(folder, relay.url, state="disk/state")) as appliance,
    ):
        faults = {
            "service killed": (appliance.kill, appliance.start),
            "broker killed": (broker.kill, broker.start),
            "link hung": (lambda: setattr(relay, "hung", True), relay.reset),
            "publish refused": (lambda: broker.refuse(f"footfall/{DEVICE}/counts"), lambda: broker.refuse(None)),
            "disk full": (lambda: fill(disk), lambda: free(disk)),
        }
        appliance.start()
        eventually(listener.records)
        made, active = Counter(), []
        while made.total() < count:
            for name in rng.sample(list(faults), len(faults)):
                if name in active:
                    faults[active.pop(active.index(name))][1]()
                faults[name][0]()
                made[name] += 1
                active.append(name)
                time.sleep(rng.uniform(0, longest_pause_s))
                while len(active) > rng.randint(0, MOST_AT_ONCE):
                    faults[active.pop(rng.randrange(len(active)))][1]()
                    time.sleep(rng.uniform(0, longest_pause_s))
                if "disk full" in active:
                    fill(disk)  # takes any space that the service has freed
        for name in active:
            faults[name][1]()
        appliance.kill()
        eventually(listener.ready.is_set)
        asked = collect(appliance, listener)
    records = listener.records()
    assert {record["epoch"] for record in records} == {records[0]["epoch"]}
    assert seqs(records) == list(range(1, len(seqs(records)) + 1))
    assert summed(records) == appliance.counted()
    for index, record in enumerate(records):
        line = record["lines"]["middle"]
        assert (line["total_in"], line["total_out"]) == summed(records[: index + 1])
    repeats = len(listener.payloads("counts")) - len(records)
    return (
        f"{made.total()} faults {dict(made)}: {len(records)} records with no gap, after asking again for {asked}; "
        f"{repeats} repeats; counted and received (in, out): {appliance.counted()}, {summed(records)}"
    )


def collect(appliance, listener):
    """Let the backlog drain, then ask for the missing records, as a collector does. Returns how many were missing."""
    appliance.start(per_s=0)
    listener.messages[:] = [message for message in listener.messages if message[0].endswith("/counts")]
    started = time.strftime("%Y-%m-%dT%H:%M:%S", time.gmtime(time.time() + 1))
    newest = eventually(lambda: [record["seq"] for record in listener.records() if record["start"] > started])[-1]
    asked = set()

    def complete():
        missing = set(range(1, newest + 1)) - set(seqs(listener.records()))
        for seq in missing:
            listener.ask_again(DEVICE, seq, seq)
        asked.update(missing)
        time.sleep(0.5)
        return not missing

    time.sleep(1)
    eventually(complete)
    appliance.stop()
    eventually(lambda: listener.payloads("availability")[-1] == b"offline")
    return len(asked)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--faults", type=int, default=200)
    parser.add_argument("--seed", type=int, default=1)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        print(run_with_faults(Path(folder), options.faults, options.seed))


if __name__ == "__main__":
    main()

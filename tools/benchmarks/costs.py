"""Measures, in real time, the data that a device sends and the bytes that it writes to its card. Needs root.

The device and a broker with TLS run in their own network namespace, so every packet there is theirs. The state folder
has its own ext4 file system, so every sector that is written belongs to it or to ext4's journal.
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from contextlib import nullcontext
from pathlib import Path

from support.appliance import DEVICE, Appliance, write_site
from support.brokers import eventually
from support.disks import mounted, small_disk
from support.secured import secured_broker

CROSSINGS_A_DAY = 20_000
DAY_S = 86_400
SETTLING_S = 20
MOST_WRITTEN_BYTES_A_DAY = 200e6
MOST_SENT_BYTES_A_MONTH = 50e6  # without tracks


def bytes_written_and_sent(disk):
    device = os.stat(disk).st_dev  # noqa: PTH116
    sectors = Path(f"/sys/dev/block/{os.major(device)}:{os.minor(device)}/stat").read_text().split()[6]
    loopback = next(line for line in Path("/proc/net/dev").read_text().splitlines() if "lo:" in line)
    return 512 * int(sectors), int(loopback.split()[1])


def measure(folder, minutes, tracks, offline):
    subprocess.run(["ip", "link", "set", "lo", "up"], check=True)
    image = folder / "card.img"
    subprocess.run(["mkfs.ext4", "-q", "-b", "4096", "-E", "lazy_itable_init=0", image, "400M"], check=True)
    broker = secured_broker(folder, [DEVICE])
    mqtt = f'tracks = {str(tracks).lower()}\nca_file = "ca.crt"\npassword_file = "password"'
    site = write_site(folder, broker.url, interval_s=60, state="card/state", mqtt=mqtt)
    with (
        mounted(folder / "card", "-o", "loop,noatime", image) as card,
        small_disk(folder / "run") as memory,
        nullcontext() if offline else broker,
        Appliance(site, {"RUNTIME_DIRECTORY": str(memory)}) as appliance,
    ):
        appliance.start(CROSSINGS_A_DAY / DAY_S)
        eventually((card / "state/reserve").exists)
        time.sleep(SETTLING_S)
        subprocess.run(["sync", "--file-system", card], check=True)  # leaves the first start's writes out
        before = (*bytes_written_and_sent(card), sum(appliance.counted()))
        for minute in range(minutes):
            time.sleep(60)
            print(
                f"minute {minute + 1}: {(bytes_written_and_sent(card)[0] - before[0]) // 1000} KB written so far",
                flush=True,
            )
        written, sent, crossings = (
            b - a for a, b in zip(before, (*bytes_written_and_sent(card), sum(appliance.counted())), strict=True)
        )
        appliance.stop()
    days = 60 * minutes / DAY_S
    print(f"{minutes} minutes, {crossings} crossings ({crossings / days:.0f} a day), {sent} bytes on the link")
    print(f"card: {written / days / 1e6:.0f} MB a day; link: {sent / days * 31 / 1e6:.1f} MB in 31 days")
    return written / days < MOST_WRITTEN_BYTES_A_DAY and (tracks or sent / days * 31 < MOST_SENT_BYTES_A_MONTH)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--minutes", type=int, default=20)
    parser.add_argument("--tracks", action="store_true", help="send tracks as well as counts")
    parser.add_argument("--offline", action="store_true", help="keep the broker down")
    parser.add_argument("--isolated", action="store_true", help=argparse.SUPPRESS)
    options = parser.parse_args()
    if not options.isolated:
        os.execvp("unshare", ["unshare", "--net", *sys.orig_argv, "--isolated"])
    with tempfile.TemporaryDirectory() as folder:
        sys.exit(not measure(Path(folder), options.minutes, options.tracks, options.offline))


if __name__ == "__main__":
    main()

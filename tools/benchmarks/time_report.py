"""Times `footfall-tools report` on a simulated year of one-minute records from one device with three lines."""

import argparse
import resource
import subprocess
import sys
import time
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

import msgspec
import numpy as np

from footfall.link.messages import ClassCounts, Counts, LineCounts, timestamp, topic
from footfall_tools.store.batch import Batch
from footfall_tools.store.database import Database

NEW_YEAR_S = 1_767_225_600  # 2026
LINES = {"north pavement": 1.0, "south pavement": 0.6, "crossing": 0.3}
BLIND_DAYS = ((68.4, 70.7), (200.0, 212.0))
CYCLISTS_FROM_DAY, CYCLISTS_SHARE = 64.6, 0.15
RECORDS_AT_ONCE = 1000  # of a larger batch, the collector would make some wait
DARK_UNTIL_HOUR = 4  # the counts are in doubt each night, once the device can tell


def year() -> Iterator[Counts]:
    random = np.random.default_rng(0)
    for minute in range(365 * 1440):
        day, hour = minute / 1440, minute / 60 % 24
        weekend, observed = int(day + 3) % 7 >= 5, not any(first <= day < last for first, last in BLIND_DAYS)
        rush = (0, 0) if weekend else (9 * 0.4 ** ((hour - 8.3) ** 2), 8 * 0.5 ** ((hour - 17.5) ** 2))
        rates = observed * (np.array(rush) + 0.05 + (5 if weekend else 3) * 0.93 ** ((hour - 13.5) ** 2))
        people, cyclists = (
            random.poisson(share * np.outer(list(LINES.values()), rates)).tolist() for share in (1, CYCLISTS_SHARE)
        )
        upgraded = day >= CYCLISTS_FROM_DAY
        yield Counts(
            device="pole-7",
            site="Simulated high street",
            id=f"e1-{minute + 1}",
            epoch="e1",
            seq=minute + 1,
            start=timestamp(NEW_YEAR_S + 60 * minute),
            end=timestamp(NEW_YEAR_S + 60 * minute + 60),
            clock_synced=True,
            observed=observed * 1.0,
            model="high-street-1" if upgraded else "street-1",
            revision=1 if day < 212 else 2,
            lines={
                name: LineCounts(
                    inward, outward, 0, 0, ClassCounts(riders[0], riders[1], 0, 0) if upgraded else msgspec.UNSET
                )
                for name, (inward, outward), riders in zip(LINES, people, cyclists, strict=True)
            },
            doubted_s={"dark": 60.0} if upgraded and observed and hour < DARK_UNTIL_HOUR else msgspec.UNSET,
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="a new folder, for the database and the report")
    options = parser.parse_args()
    folder, records = options.folder, year()
    folder.mkdir(parents=True)
    with Database(str(folder / "footfall.sqlite"), create=True) as database:
        while part := list(islice(records, RECORDS_AT_ONCE)):
            batch = Batch(time.time())
            for counts in part:
                batch.add(topic(counts.device, "counts"), msgspec.json.encode(counts))
            stored = batch.store(database)
            assert stored == len(part)
    command = "report year.html year.csv --from 2026-01-01 --to 2026-12-31 --timezone Europe/London".split()  # noqa: SIM905
    started_s = time.monotonic()
    subprocess.run([Path(sys.executable).with_name("footfall-tools"), *command], cwd=folder, check=True)
    used = resource.getrusage(resource.RUSAGE_CHILDREN)
    elapsed_s, cpu_s = time.monotonic() - started_s, used.ru_utime + used.ru_stime
    print(f"The page and the CSV took {elapsed_s:.1f} s, and {cpu_s:.1f} s of CPU time.")


if __name__ == "__main__":
    main()

"""Times `footfall-tools report` and `export` on four synthetic weeks of many sites, and gives the files' sizes."""

import argparse
import os
import subprocess
import sys
from pathlib import Path

import numpy as np

from footfall_tools.store.database import Database
from support.weeks import Street, simulate, store_flows

PERIOD = "--from 2027-04-12 --to 2027-05-09 --timezone Europe/London"
COMMANDS = (
    f"report plain.html {PERIOD}",
    f"report compared.html {PERIOD} --baseline 2027-03-01..2027-03-28 --control street-0",
    f"export published {PERIOD} --devices devices.csv",
)


def fill(folder: Path, sites: int) -> None:
    """Each site has one line, with pedestrians and cyclists."""
    rng = np.random.default_rng(0)
    with Database(str(folder / "footfall.sqlite"), create=True) as database:
        for number in range(sites):
            people = rng.uniform(300, 30_000)
            (periods, walking, _), (_, riding, _) = (
                simulate(rng, Street(people_a_day=share * people, gaps=share == 1), 0.2 * (number % 2))
                for share in (1, 0.1)
            )
            for period, pedestrians, cyclists in zip(periods, walking, riding, strict=True):
                store_flows(database, f"street-{number}", period, pedestrians, cyclists)
    rows = (f"pole-{number},street-{number},{51 + number / 1000},-0.1,90\n" for number in range(sites))
    (folder / "devices.csv").write_text("id,site,latitude,longitude,bearing\n" + "".join(rows))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="a new folder, for the database and the reports")
    parser.add_argument("sites", type=int, nargs="?", default=400)
    options = parser.parse_args()
    options.folder.mkdir(parents=True)
    fill(options.folder, options.sites)
    for command in COMMANDS:
        program = Path(sys.executable).with_name("footfall-tools")
        _, status, used = os.wait4(subprocess.Popen([program, *command.split()], cwd=options.folder).pid, 0)
        assert status == 0
        print(f"That took {used.ru_utime + used.ru_stime:.1f} s of CPU time, and {used.ru_maxrss / 1024:.0f} MB.")
    for path in sorted(options.folder.iterdir()):
        sizes = [one.stat().st_size for one in (path.iterdir() if path.is_dir() else [path])]
        print(f"{path.name}: {sum(sizes) / 1e6:.2f} MB, and the largest file {max(sizes) / 1e6:.2f} MB")


if __name__ == "__main__":
    main()

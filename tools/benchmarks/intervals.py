"""Measures how often the comparison's 95% interval holds a known change, on synthetic weeks."""

import argparse

import numpy as np

from footfall_tools.markdown import table
from support.weeks import Street, covered, trials

RISE = 0.2
STREETS = {
    "Four weeks against four": Street(),
    "Days that are independent": Street(correlation=0),
    "Long spells: a correlation of 0.8": Street(correlation=0.8),
    "Rain on a quarter of days": Street(rain=0.25),
    "Two weeks against the next two": Street(14, 14, 0),
    "One week against one": Street(7, 7, gaps=False),
    "Twelve weeks against twelve": Street(84, 84),
    "15 people a day": Street(people_a_day=15),
    "A control, and a season of +30%": Street(control=True),
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("trials", type=int, nargs="?", default=1000, help="for each street, with and without a rise")
    parser.add_argument("--seed", type=int, default=1)
    options, rows = parser.parse_args(), []
    for name, street in STREETS.items():
        risen, level = (trials(street, rise, options.trials, [options.seed, int(rise > 0)]) for rise in (RISE, 0))
        changes = [one.change for one in risen]
        widths = [(one.interval[1] - one.interval[0]) / 2 for one in risen if one.interval]
        found, false = (np.mean([one.is_clear for one in estimates]) for estimates in (risen, level))
        shares = (covered(risen, RISE), found, false)
        rows.append([name, f"{np.median(changes):+.1%}", f"±{np.median(widths):.0%}", *map("{:.1%}".format, shares)])
    heads = [
        "Street",
        "Median change",
        "Median interval",
        "Holds +20%",
        "Finds the rise",
        "Finds one where there is none",
    ]
    print(table(heads, rows))


if __name__ == "__main__":
    main()

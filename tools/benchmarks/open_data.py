"""Validates an export with frictionless, against the Table Schemas of etalab/schema-comptage-mobilites."""

import argparse
import json
import sys
from pathlib import Path

from frictionless import Package

REFERS_TO = {"site": None, "channel": "site", "measure": "channel"}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("export", type=Path, help="the folder that `footfall-tools export` wrote")
    parser.add_argument("schemas", type=Path, help="a folder with site.json, channel.json and measure.json")
    options, resources = parser.parse_args(), []
    for name, other in REFERS_TO.items():
        schema = json.loads((options.schemas / f"{name}.json").read_bytes())
        if other:  # the schemas say this only in words
            key = [f"{other}_id"]
            schema["foreignKeys"] = [{"fields": key, "reference": {"resource": other, "fields": key}}]
        resources.append({"name": name, "path": f"{name}.csv", "schema": schema})
    report = Package.from_descriptor({"resources": resources}, basepath=str(options.export)).validate()
    print(report.to_summary())
    sys.exit(not report.valid)


if __name__ == "__main__":
    main()

"""Fails if benchmark results are worse than the floor. Usage: check_floor.py FLOOR.toml RESULTS.json"""

import json
import math
import operator
import sys
import tomllib
from collections.abc import Iterator
from pathlib import Path
from typing import Any

BOUNDS = {"at_least": operator.ge, "at_most": operator.le}


def shortfalls(floor: dict[str, Any], results: list[dict[str, Any]]) -> Iterator[str]:
    """A missing scene or score is a shortfall too."""
    scenes = {result["scene"]: result for result in results if result["system"] == "footfall"}
    for scene, bounds in floor.items():
        for bound, limits in bounds.items():
            for score, limit in limits.items():
                value = scenes.get(scene, {}).get(score, math.nan)
                if not BOUNDS[bound](value, limit):
                    yield f"{scene}: {score} is {value:.1f}, and must be {bound.replace('_', ' ')} {limit}"


if __name__ == "__main__":
    floor_text, results_text = (Path(name).read_text() for name in sys.argv[1:])
    sys.exit("\n".join(shortfalls(tomllib.loads(floor_text), json.loads(results_text))) or 0)

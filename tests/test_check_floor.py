import json
import subprocess
import sys
from pathlib import Path

import pytest

SCRIPT = Path(__file__).parent.parent / "scripts/check_floor.py"


@pytest.mark.parametrize(
    ("scores", "complaint"),
    [
        ({"MOTA": 88, "count_error": 5}, ""),
        ({"MOTA": 87.9, "count_error": 5}, "street: MOTA is 87.9, and must be at least 88\n"),
        ({"MOTA": 90}, "street: count_error is nan, and must be at most 5\n"),
    ],
)
def test_a_score_past_the_floor_or_missing_fails_the_build(tmp_path, scores, complaint):
    floor, results = tmp_path / "floor.toml", tmp_path / "results.json"
    floor.write_text("[street]\nat_least = { MOTA = 88 }\nat_most = { count_error = 5 }")
    results.write_text(json.dumps([{"system": "footfall", "scene": "street", **scores}]))
    run = subprocess.run([sys.executable, SCRIPT, floor, results], capture_output=True, text=True)
    assert (run.returncode, run.stderr) == (1 if complaint else 0, complaint)

from functools import partial

import pytest

from footfall.base.errors import FootfallError
from footfall.counting.checks import MOST_CHECKS, Tally, add_check, read_checks
from footfall.counting.crossings import Crossing
from footfall.counting.in_force import InForce
from footfall.setup.check_count import CheckCountSession
from footfall.site.geometry import Geometry


def started(path):
    check_count = CheckCountSession(partial(add_check, path))
    check_count.observe([], 100)
    check_count.start("middle", InForce(Geometry(), "street-3", 4, "page", ""))
    return check_count


def test_the_device_is_judged_on_who_crossed_between_start_and_finish_however_late_it_knows(tmp_path):
    check_count = started(tmp_path / "checks.json")
    check_count.observe(
        [Crossing("middle", "in", 99, 1), Crossing("middle", "in", 101, 2), Crossing("x", "in", 102, 2)], 160
    )
    check_count.finish(Tally(2, 2))
    check_count.observe([Crossing("middle", "in", 159, 3), Crossing("middle", "out", 161, 4)], 163)
    assert check_count.state()["phase"] == "waiting"
    check_count.observe([Crossing("middle", "in", 159.5, 5)], 167)
    (check,) = read_checks(tmp_path / "checks.json")
    assert (check.device, check.duration_s, check.model, check.revision) == (Tally(3, 0), 60, "street-3", 4)
    assert check.error == 0.75  # one too many in, and two too few out
    for _ in range(MOST_CHECKS):
        add_check(tmp_path / "checks.json", check)
    assert len(read_checks(tmp_path / "checks.json")) == MOST_CHECKS


def test_a_deeply_nested_file_of_check_counts_gives_a_message(tmp_path):
    (tmp_path / "checks.json").write_text('{"more": ' + "[" * 100_000)
    with pytest.raises(FootfallError, match="move that file away"):
        read_checks(tmp_path / "checks.json")


def test_a_result_that_cannot_be_saved_is_still_shown_and_the_file_is_left_alone(tmp_path):
    (tmp_path / "checks.json").write_text('{"format": 2, "checks": []}')
    check_count = started(tmp_path / "checks.json")
    check_count.finish(Tally(1, 0))
    check_count.observe([], 110)
    assert check_count.state()["error"] == 1 and "not saved" in check_count.state()["fault"]
    assert '"format": 2' in (tmp_path / "checks.json").read_text()


def test_an_interrupted_count_gives_no_result(tmp_path):
    check_count = started(tmp_path / "checks.json")
    check_count.interrupt("the model changed")
    assert "abandoned" in check_count.state()["fault"]
    with pytest.raises(FootfallError, match="no check count"):
        check_count.finish(Tally(1, 0))

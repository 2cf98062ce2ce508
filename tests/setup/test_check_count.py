from functools import partial

import pytest

from footfall.base.errors import FootfallError
from footfall.counting.checks import MOST_CHECKS, Tally, add_check, read_checks
from footfall.counting.lines import Crossing
from footfall.service.preview import Setting
from footfall.setup.check_count import CheckCountSession
from footfall.site.geometry import Geometry


def started(path):
    referee = CheckCountSession(partial(add_check, path))
    referee.observe([], 100)
    referee.start("middle", Setting(Geometry(), "street-3", 4, ""))
    return referee


def test_the_device_is_judged_on_who_crossed_between_start_and_finish_however_late_it_knows(tmp_path):
    referee = started(tmp_path / "checks.json")
    referee.observe(
        [Crossing("middle", "in", 99, 1), Crossing("middle", "in", 101, 2), Crossing("x", "in", 102, 2)], 160
    )
    referee.finish(Tally(2, 2))
    referee.observe([Crossing("middle", "in", 159, 3), Crossing("middle", "out", 161, 4)], 163)
    assert referee.state()["phase"] == "waiting"
    referee.observe([Crossing("middle", "in", 159.5, 5)], 167)
    (check,) = read_checks(tmp_path / "checks.json")
    assert (check.device, check.duration_s, check.model, check.revision) == (Tally(3, 0), 60, "street-3", 4)
    assert check.error == 0.75  # one too many in, and two too few out
    for _ in range(MOST_CHECKS):
        add_check(tmp_path / "checks.json", check)
    assert len(read_checks(tmp_path / "checks.json")) == MOST_CHECKS


def test_a_result_that_cannot_be_saved_is_still_shown_and_the_file_is_left_alone(tmp_path):
    (tmp_path / "checks.json").write_text('{"format": 2, "checks": []}')
    referee = started(tmp_path / "checks.json")
    referee.finish(Tally(1, 0))
    referee.observe([], 110)
    assert referee.state()["error"] == 1 and "not saved" in referee.state()["fault"]
    assert '"format": 2' in (tmp_path / "checks.json").read_text()


def test_an_interrupted_count_gives_no_result(tmp_path):
    referee = started(tmp_path / "checks.json")
    referee.interrupt("the model changed")
    assert "abandoned" in referee.state()["fault"]
    with pytest.raises(FootfallError, match="no check count"):
        referee.finish(Tally(1, 0))

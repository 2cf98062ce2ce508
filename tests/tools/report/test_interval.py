"""The interval holds a known change about as often as it claims. `make check-intervals` measures that more exactly."""

import numpy as np
import pytest
from scipy import stats

from footfall_tools.report import interval
from footfall_tools.report.like_hours import estimate_change
from support.weeks import Street, covered, simulate, trials


@pytest.mark.parametrize("street", [Street(), Street(control=True)], ids=["alone", "with a control and a season"])
def test_a_rise_of_a_fifth_is_covered_and_none_is_found_where_there_is_none(street):
    risen, level = trials(street, 0.2, 100), trials(street, 0, 100, seed=1)
    assert 0.89 <= covered(risen, 0.2) < 1
    assert np.median([one.change for one in risen]) == pytest.approx(0.2, abs=0.03)
    assert np.mean([one.is_clear for one in risen]) > 0.5
    assert np.mean([one.is_clear for one in level]) <= 0.11


def test_spells_of_similar_days_widen_the_interval():
    independent, lingering = (
        np.median([np.ptp(one.interval) for one in trials(Street(correlation=correlation), 0, 15)])
        for correlation in (0, 0.8)
    )
    assert lingering > 1.6 * independent


def test_with_one_point_on_the_grid_it_is_the_interval_of_generalised_least_squares(monkeypatch):
    monkeypatch.setattr(interval, "CORRELATIONS", [0.6])
    monkeypatch.setattr(interval, "OWN_SHARES", [0.3])
    rng = np.random.default_rng(0)
    ordinal = np.sort(rng.choice(80, 40, replace=False))
    days = interval.Days(ordinal, ordinal < 35, rng.normal(size=40), rng.uniform(1, 5, 40) / 1e6, rng.random(40) / 10)
    own = np.diag(days.chance_variance / np.median(days.chance_variance))
    covariance = 0.7 * 0.6 ** np.abs(ordinal[:, None] - ordinal) + 0.3 * own
    root = np.linalg.cholesky(covariance)
    design = np.column_stack([np.eye(7)[ordinal % 7], days.in_baseline])
    squares = np.linalg.lstsq(np.linalg.solve(root, design), np.linalg.solve(root, days.departure), rcond=None)[1][0]
    signed = np.where(days.in_baseline, -days.weight, days.weight)
    wanted = stats.t.ppf(0.975, 32) * np.sqrt(squares / 32 * signed @ covariance @ signed)
    assert interval.half_width(days) == pytest.approx(wanted)


@pytest.mark.parametrize("seed", range(40))
def test_any_sparse_weeks_give_an_interval_round_the_change_or_a_reason(seed):
    rng = np.random.default_rng(seed)
    lengths, people = rng.choice([1, 7, 9, 16], 2).tolist(), rng.choice([0.05, 1, 5, 300])
    periods, flows, control = simulate(rng, Street(*lengths, people_a_day=people, control=seed % 2), 0)
    flows = tuple(one.on(rng.random(len(one.inward)) < rng.choice([0.02, 0.5, 1])) for one in flows)
    with np.errstate(divide="raise", invalid="raise"):
        found = estimate_change(periods, flows, control)
    assert bool(found.limit) != bool(found.interval)
    assert found.limit or -1 < found.interval[0] < found.change < found.interval[1] < np.inf

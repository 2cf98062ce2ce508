import pytest

from support.pets import MOST_COUNT_ERROR, count_error, count_pets


@pytest.mark.parametrize("start", ["--survey", "--no-survey"])
def test_the_counts_on_a_real_street_are_close_to_the_true_ones(pets, tmp_path, start):
    counted = count_pets(pets, tmp_path, start)
    assert count_error(counted) <= MOST_COUNT_ERROR, counted

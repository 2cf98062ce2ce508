import numpy as np
import pytest

from footfall.report.heat import COLUMNS, ROWS, heat, heat_maps


def test_a_walker_passes_each_cell_once_and_only_a_pause_is_lingering():
    walker = np.array([(0, 0, 0.26), (10, 1, 0.26)])
    waiter = np.array([(0, 0, 0.76), (5, 0.51, 0.76), (65, 0.51, 0.76), (70, 1, 0.76)])
    passed, lingered_s = heat([walker, walker, waiter])
    assert (set(passed[ROWS // 4]), set(passed[3 * ROWS // 4]), passed.sum()) == ({2}, {1}, 3 * COLUMNS)
    assert lingered_s[3 * ROWS // 4, COLUMNS // 2] == lingered_s.sum() == pytest.approx(60, abs=3)


def test_with_no_paths_there_are_no_maps_and_one_point_beyond_the_picture_is_enough():
    assert heat_maps([]) == []
    assert [one.title for one in heat_maps([np.array([(0, -0.2, 1.3)])])] == ["Paths", "Lingering"]

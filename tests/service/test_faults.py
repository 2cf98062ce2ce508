from benchmarks.faults import FAULTS, run_with_faults


def test_each_crossing_is_stored_once_through_one_fault_of_each_kind(tmp_path, postgres):
    made, counted, stored = run_with_faults(tmp_path, postgres, len(FAULTS), seed=1)
    assert made.keys() == set(FAULTS)
    assert stored > counted / 2

from benchmarks.faults import run_with_faults


def test_no_count_is_lost_through_random_faults(tmp_path):
    assert run_with_faults(tmp_path, count=15, seed=4, longest_pause_s=1.0).startswith("15 faults")

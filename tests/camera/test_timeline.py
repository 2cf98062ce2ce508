import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from footfall.camera.timeline import Timeline


def timed(stamps_s, true_fps=None):
    """Returns each frame's time, and the time missing in all, for a file that states 10 frames a second."""
    timeline = Timeline(10, true_fps)
    times_s, missing_s = zip(
        *((timeline.time_s, timeline.missing_s) for _ in timeline.timed(enumerate(stamps_s))), strict=True
    )
    return list(times_s), sum(missing_s)


@pytest.mark.parametrize(
    ("stamps_s", "true_fps", "times_s", "missing_s"),
    [
        pytest.param([5, 5.1, 3605.2, 3605.3], None, [0, 0.1, 3600.2, 3600.3], 3600, id="an hour is missing"),
        pytest.param([5, 5.1, 3605.2, 3605.3], 10, [0, 0.1, 3600.2, 3600.3], 3600, id="and the rate is given"),
        pytest.param([0, 0.1, 1.1, 1.2], None, [0, 0.1, 1.1, 1.2], 0, id="a variable rate"),
        pytest.param([0, 0.1, 900, 0.3], None, [0, 0.1, 0.2, 0.3], 0, id="one stamp is far too late"),
        pytest.param([900, 900.1, 0, 900.3], None, [0, 0.1, 0.2, 0.3], 0, id="one stamp is far too early"),
        pytest.param([7, 7.1, 0, 0.1], None, [0, 0.1, 0.2, 0.3], 0, id="the stamps start again"),
        pytest.param([0, 0.1, 1.8e9, 1.8e9 + 0.1], None, [0, 0.1, 0.2, 0.3], 0, id="the clock is set"),
        pytest.param([None] * 3, 4, [0, 0.25, 0.5], 0, id="a bare stream"),
        pytest.param([0, 0.1, 0.2, 1.2], 0.5, [0, 2, 4, 24], 18, id="a time-lapse that lost frames"),
    ],
)
def test_times_and_gaps(stamps_s, true_fps, times_s, missing_s):
    assert timed(stamps_s, true_fps) == (pytest.approx(times_s, abs=1e-6), pytest.approx(missing_s))


@settings(max_examples=200, deadline=None, derandomize=True)
@given(
    st.lists(st.none() | st.integers(-(10**6), 10**6).map(lambda ms: ms / 1000), min_size=1), st.sampled_from([None, 3])
)
def test_any_stamps_give_every_frame_a_later_time(stamps_s, true_fps):
    times_s, missing_s = timed(stamps_s, true_fps)
    assert (len(times_s), times_s[0], times_s) == (len(stamps_s), 0, sorted(set(times_s)))
    assert 0 <= missing_s <= times_s[-1]

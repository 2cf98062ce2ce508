"""What the terminal and the report say when a recording's counts are in doubt."""

from collections.abc import Mapping

from footfall.counting.doubt import Cause, main_cause
from footfall.counting.remedies import doubt_warning, explain
from footfall.recording.gaps import length

LONG_S = 300.0  # a doubt takes time to rise, so its share of a shorter recording would understate it


def doubt_warnings(doubted_ms: Mapping[Cause, int], duration_s: float) -> list[str]:
    """Return paragraphs, or none if there was no doubt. A long recording gets one for each cause, the longest first."""
    if (cause := main_cause(doubted_ms)) is None:
        return []
    if duration_s < LONG_S:
        return [doubt_warning(cause)]
    doubted_s = min(sum(doubted_ms.values()) / 1000, duration_s)
    share = f"{doubted_s / duration_s:.0%}" if doubted_s >= duration_s / 100 else "under 1%"
    by_length = sorted(doubted_ms.items(), key=lambda doubt: -doubt[1])
    return [
        f"The counts are in doubt for {share} of the recording: {length(doubted_s)} of {length(duration_s)}.",
        *(f"For {length(ms / 1000)}, {explain(cause)}" for cause, ms in by_length),
    ]

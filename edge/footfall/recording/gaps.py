"""What the terminal and the report say of the time that a recording does not show."""

from footfall.recording.clock import clock_at
from footfall.recording.count import Summary

MOST_GAPS_NAMED = 5


def gap_notes(summary: Summary) -> list[str]:
    """Return a line for the whole, and one for each of the longest gaps, or none if there is no gap."""
    if not (gaps := summary.gaps):
        return []
    longest = sorted(sorted(gaps, key=lambda gap: gap.start_s - gap.end_s)[:MOST_GAPS_NAMED])
    missing = f"{length(summary.duration_s - summary.observed_s)} of the {length(summary.duration_s)}"
    which = "one gap" if len(gaps) == 1 else f"{len(gaps):,} gaps" + ". The longest are" * (len(gaps) > len(longest))
    cause = (
        "The picture is missing, dark or covered, so there is no count"
        if summary.blind_s
        else "There is no picture, and so no count,"
    )
    return [
        f"{cause} for {missing}, in {which}:",
        *(f"from {_moment(summary, start_s)} to {_moment(summary, end_s)}" for start_s, end_s in longest),
    ]


def length(seconds: float) -> str:
    minutes, rest = divmod(round(seconds), 60)
    return f"{minutes // 60}:{minutes % 60:02}:{rest:02}"


def _moment(summary: Summary, time_s: float) -> str:
    return clock_at(summary.start, time_s).isoformat(" ", "seconds") if summary.start else length(time_s)

"""The one rule for what time and which counts are usable. Every sum is made from the parts that it lets through."""

from footfall.link.messages import Counts

# Lower keeps more of a released device's counts, and lets in more of what it counted while blind.
# This much keeps a minute in which one frame came late.
LEAST_OBSERVED = 0.95


def is_usable(counts: Counts) -> bool:
    """Whether a record's counts come from its observed time.

    A device of release 0.1.0 goes on counting while it is blind, and does not say how many it counted then. Its partly
    blind record is therefore left out whole, with its time, since no share of it would give a true rate.
    """
    return counts.observed > 0 if counts.observed_only else counts.observed >= LEAST_OBSERVED

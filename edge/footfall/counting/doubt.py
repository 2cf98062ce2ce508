"""The reasons for which a count may be wrong, and the words in which users are told."""

from collections.abc import Mapping
from typing import Literal

Cause = Literal["rotation", "shape", "frame_rate", "small", "dark", "dense", "unknown"]

EXPLANATIONS: dict[Cause, str] = {
    "rotation": "the picture seems to be on its side or upside down",
    "shape": "the picture seems to be squashed or stretched",
    "frame_rate": "people move at an unlikely pace, so the frame rate seems to be wrong or too low",
    "small": "people seem to be too small in the picture",
    "dark": "the picture seems to be too dark",
    "dense": "the crowd seems to be too dense",
    "unknown": "much that crosses the lines like a person is not being tracked",
}


def main_cause(doubted_ms: Mapping[Cause, int]) -> Cause | None:
    """The cause that stood longest."""
    return max(doubted_ms, key=doubted_ms.__getitem__, default=None)

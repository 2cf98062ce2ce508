"""Parses TOML that a user wrote, in bounded memory."""

import re
import tomllib
from typing import Any

MOST_KEY_PARTS = 64  # tomllib's memory grows with the square of a key's parts
MOST_DOTS = 20_000  # it also keeps about 1 KB for each part; the most corners that a site can have need 8,192 dots
DOTTED_PART = r"""\.[ \t]*+(?:[\w-]++|"(?:[^"\\\n]|\\.)*+"|'[^'\n]*+')[ \t]*+"""
LONG_KEY = re.compile(f"(?:{DOTTED_PART}){{{MOST_KEY_PARTS}}}")


def parse_toml(text: str) -> dict[str, Any]:
    """Raises ValueError, whose message holds none of the text's values."""
    if key := LONG_KEY.search(text):
        line = text.count("\n", 0, key.start()) + 1
        raise ValueError(f"a key has over {MOST_KEY_PARTS} parts (at line {line})")
    if len(re.findall(r"""\.(?=[ \t]*+[\w"'-])""", text)) > MOST_DOTS:
        raise ValueError(f"it has over {MOST_DOTS} dots in its keys, numbers and text")
    try:
        return tomllib.loads(text)
    except RecursionError:
        raise ValueError("its lists or tables are nested too deeply") from None

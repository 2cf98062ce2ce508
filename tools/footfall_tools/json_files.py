"""Reads a JSON file that a user or a labelling tool wrote."""

from pathlib import Path
from typing import TypeVar

import msgspec

from footfall.base.errors import FootfallError
from footfall_tools.text_files import read_text

Content = TypeVar("Content")


def read_json(path: Path, kind: type[Content]) -> Content:
    try:
        return msgspec.json.decode(read_text(path), type=kind)
    except ValueError as error:
        raise FootfallError(f"{path}: {error}") from error
    except RecursionError:
        raise FootfallError(f"{path}: its lists or objects are nested too deeply.") from None

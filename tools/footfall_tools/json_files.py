"""Reads a JSON file that a user or a labelling tool wrote."""

from pathlib import Path
from typing import TypeVar

import msgspec

from footfall.base.errors import FootfallError

Content = TypeVar("Content")


def read_json(path: Path, kind: type[Content]) -> Content:
    try:
        return msgspec.json.decode(path.read_text("utf-8-sig"), type=kind)
    except OSError as error:
        raise FootfallError(f"Cannot read {path}: {error.strerror}.") from error
    except ValueError as error:
        raise FootfallError(f"{path}: {error}") from error
    except RecursionError:
        raise FootfallError(f"{path}: its lists or objects are nested too deeply.") from None

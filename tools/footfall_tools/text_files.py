"""Reads a text file that a user or a labelling tool wrote."""

from pathlib import Path

from footfall.base.errors import FootfallError


def read_text(path: Path) -> str:
    try:
        return path.read_text("utf-8-sig")
    except UnicodeDecodeError:
        raise FootfallError(f"{path} is not UTF-8 text. Save it as UTF-8.") from None
    except OSError as error:
        raise FootfallError(f"Cannot read {path}: {error.strerror}.") from error

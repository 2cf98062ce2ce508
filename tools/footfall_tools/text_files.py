"""Reads a text file that a user or a labelling tool wrote."""

from pathlib import Path

from footfall.base.errors import FootfallError


def read_text(path: Path, largest_mb: int | None = None) -> str:
    try:
        with path.open(encoding="utf-8-sig") as file:
            text = file.read(largest_mb * 10**6 + 1 if largest_mb else None)
    except UnicodeDecodeError:
        advice = '"CSV UTF-8"' if path.suffix.lower() == ".csv" else "UTF-8"
        raise FootfallError(f"{path} is not UTF-8 text: save it as {advice}") from None
    except OSError as error:
        raise FootfallError(f"cannot read {path}: {error.strerror}") from None
    if largest_mb and len(text) > largest_mb * 10**6:
        raise FootfallError(f"{path} is larger than the limit of {largest_mb} MB")
    return text

"""A value that is seldom changed and must not be lost: two copies in the state folder, each JSON in gzip."""

import gzip
import zlib
from pathlib import Path
from typing import Generic, TypeVar

import msgspec

from footfall.base.durable import write_durably
from footfall.base.errors import FootfallError

Value = TypeVar("Value")

FORMAT = 1


class Wrapper(msgspec.Struct):
    format: int
    value: msgspec.Raw


class TwoCopyFile(Generic[Value]):
    def __init__(self, folder: Path, name: str, empty: Value) -> None:
        """This only reads, so it is safe beside the running service."""
        self.value = empty
        self.damage: list[str] = []
        self._copies = [folder / f"{name}{copy}.json.gz" for copy in (".spare", "")]
        for path in self._copies:
            try:
                wrapper = msgspec.json.decode(gzip.decompress(path.read_bytes()), type=Wrapper)
                if wrapper.format > FORMAT:
                    raise FootfallError(f"{path} was written by a newer Footfall: install that version again")
                self.value = msgspec.json.decode(wrapper.value, type=type(empty))
            except (FileNotFoundError, NotADirectoryError):
                pass
            except PermissionError as error:
                raise FootfallError(f"cannot read {path} ({error.strerror}): use sudo") from None
            except (OSError, EOFError, ValueError, zlib.error):
                self.damage.append(f"{path.name} was damaged")

    def write(self, value: Value) -> None:
        """Reading prefers the main copy, so that is written last. A failed write then changes nothing."""
        content = msgspec.json.encode(Wrapper(FORMAT, msgspec.Raw(msgspec.json.encode(value))))
        for path in self._copies:
            write_durably(path, gzip.compress(content))
        self.value = value

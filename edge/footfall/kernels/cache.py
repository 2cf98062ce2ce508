"""The folder of compiled kernels, checked before numba loads from it.

numba does not flush its files to the disk, and a file that a power cut has emptied makes every later start fail.
numba also needs a folder that it can write to, even when it only reads.
"""

import atexit
import json
import os
import re
import shutil
import tempfile
import time
import zlib
from contextlib import suppress
from pathlib import Path

CHECKSUMS = "checksums-1.json"
VERSION_NAME = re.compile(r"[0-9a-f]{16}")
LEAST_FREE_BYTES = 16_000_000  # room for every kernel
KEEP_VERSIONS = 2  # this one, and the one to go back to
KEEP_USED_S = 86_400  # several checkouts may share the parent folder


class KernelCache:
    def __init__(self, wanted: Path) -> None:
        """`folder` is the wanted one, or else a copy of it that lasts as long as the process."""
        self.folder = wanted
        self.notices: list[str] = []
        if _is_usable(wanted):
            _prune_siblings(wanted)
        else:
            self.folder = Path(tempfile.mkdtemp(prefix="footfall-", dir=os.environ.get("RUNTIME_DIRECTORY")))
            atexit.register(shutil.rmtree, self.folder, ignore_errors=True)
            for file in _kernel_files(wanted, CHECKSUMS):
                with suppress(OSError):
                    copy = self.folder / file.relative_to(wanted)
                    copy.parent.mkdir(exist_ok=True)
                    shutil.copyfile(file, copy)
            self.notices.append(f"Cannot write to {wanted}, so kernels compiled now will not be kept.")
        self._sealed: dict[str, tuple[int, int]] = {}  # checksum and time of change, by file
        self._remove_damaged()
        atexit.register(self.seal)

    def seal(self) -> None:
        """Record the checksums of the files that numba has written since the last time."""
        sealed = {}
        for file in _kernel_files(self.folder):
            name = str(file.relative_to(self.folder))
            with suppress(OSError):
                known = self._sealed.get(name)
                sealed[name] = known if known and known[1] == file.stat().st_mtime_ns else _measure(file)
        if sealed != self._sealed:
            self._sealed = sealed
            with suppress(OSError):  # a kernel without a checksum is merely compiled again
                draft = self.folder / f"{CHECKSUMS}.{os.getpid()}"
                draft.write_text(json.dumps({name: checksum for name, (checksum, _) in sealed.items()}))
                draft.replace(self.folder / CHECKSUMS)

    def _remove_damaged(self) -> None:
        try:
            checksums = dict(json.loads((self.folder / CHECKSUMS).read_bytes()))
        except (OSError, ValueError, TypeError):
            checksums = {}
        removed = 0
        for file in _kernel_files(self.folder):
            name = str(file.relative_to(self.folder))
            with suppress(OSError):
                if (found := _measure(file))[0] == checksums.get(name):
                    self._sealed[name] = found
                else:
                    file.unlink()
                    removed += 1
        if removed:
            self.notices.append(f"Removed {removed} damaged or unfinished files from {self.folder}; compiling afresh.")


def _kernel_files(folder: Path, *others: str) -> list[Path]:
    with suppress(OSError):
        return [*folder.glob("*/*.nb[ic]"), *(folder / name for name in others)]
    return []


def _measure(file: Path) -> tuple[int, int]:
    changed_ns = file.stat().st_mtime_ns
    return zlib.crc32(file.read_bytes()), changed_ns


def _is_usable(folder: Path) -> bool:
    try:
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=folder).close()
        os.utime(folder)
        return shutil.disk_usage(folder).free >= LEAST_FREE_BYTES
    except OSError:
        return False


def _prune_siblings(folder: Path) -> None:
    with suppress(OSError):
        others = [path for path in folder.parent.iterdir() if VERSION_NAME.fullmatch(path.name) and path != folder]
        for used_s, other in sorted(((path.stat().st_mtime, path) for path in others), reverse=True)[
            KEEP_VERSIONS - 1 :
        ]:
            if abs(time.time() - used_s) > KEEP_USED_S:
                shutil.rmtree(other, ignore_errors=True)

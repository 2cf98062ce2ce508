"""Small file systems of the tests' own. Mounting needs root."""

import errno
import subprocess
from contextlib import contextmanager

import pytest


@contextmanager
def mounted(folder, *arguments):
    folder.mkdir()
    attempt = subprocess.run(["mount", *arguments, folder], capture_output=True, text=True)
    if attempt.returncode:
        pytest.skip(f"a disk to fill must be mounted: {attempt.stderr.strip()}")
    try:
        yield folder
    finally:
        subprocess.run(["umount", "--lazy", folder], check=True)


def small_disk(folder):
    return mounted(folder, "-t", "tmpfs", "-o", "size=32m", "small")


def fill(disk):
    """Take every free byte."""
    with (disk / "filler").open("ab", buffering=0) as filler:
        try:
            while True:
                filler.write(bytes(1 << 20))
        except OSError as error:
            assert error.errno == errno.ENOSPC


def free(disk):
    (disk / "filler").unlink(missing_ok=True)

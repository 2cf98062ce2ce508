import os
import shutil
import subprocess
import sys

import pytest

from footfall.kernels.jit import PACKAGE

PROGRAM = """
from footfall.kernels.jit import cache, kernel

@kernel
def twice(number):
    return 2 * number

print(twice(21), "loaded" if twice.stats.cache_hits else "compiled", *cache.notices)
"""
# Root may write anywhere, unless it gives that up.
UNPRIVILEGED = ["setpriv", "--bounding-set", "-dac_override"] if os.geteuid() == 0 else []


@pytest.fixture
def start(tmp_path):
    program = tmp_path / "program.py"
    program.write_text(PROGRAM)
    env = {**os.environ, "NUMBA_CACHE_DIR": str(tmp_path / "cache")}
    return lambda: subprocess.check_output([*UNPRIVILEGED, sys.executable, program], env=env, text=True).strip()


@pytest.mark.parametrize(
    ("ending", "damage"),
    [("nbi", lambda _: b""), ("nbc", lambda data: data[:200] + bytes(len(data) - 400) + data[-200:]), ("json", len)],
    ids=["emptied index", "zeroed code", "ruined checksums"],
)
def test_a_damaged_cache_heals_and_says_so(tmp_path, start, ending, damage):
    """Guards against a power cut that leaves a file on which every later start fails."""
    assert start() == "42 compiled"
    (file,) = tmp_path.rglob(f"*.{ending}")
    file.write_bytes(bytes(damage(file.read_bytes())))
    assert start().startswith("42 compiled Removed ")
    assert start() == "42 loaded"


def test_a_read_only_cache_is_used_if_warm_and_no_obstacle_if_empty(tmp_path, start):
    (tmp_path / "cache").mkdir(mode=0o500)
    assert start().startswith("42 compiled Cannot write to ")
    (tmp_path / "cache").chmod(0o700)
    start()
    folders = [path for path in (tmp_path / "cache").rglob("*") if path.is_dir()]
    for folder in folders:
        folder.chmod(0o500)
    assert start().startswith("42 loaded Cannot write to ")
    for folder in folders:
        folder.chmod(0o700)


def test_a_change_to_the_frame_size_compiles_kernels_again(tmp_path, start):
    """Guards against stale kernels that index a frame with the old stride."""
    package = shutil.copytree(PACKAGE, tmp_path / "footfall")  # beside the program, which therefore imports it
    assert [start(), start()] == ["42 compiled", "42 loaded"]
    with (package / "base/frame.py").open("a") as file:
        file.write("LONG_SIDE_PX = 800\n")
    assert start() == "42 compiled"


def test_old_versions_are_pruned_and_nothing_else(tmp_path, start):
    for age, name in enumerate(["a" * 16, "b" * 16, "c" * 16, "holiday-photos"]):
        (tmp_path / "cache" / name).mkdir(parents=True)
        os.utime(tmp_path / "cache" / name, (0, 1000 - age))
    start()
    left = {path.name for path in (tmp_path / "cache").iterdir()}
    assert len(left) == 3
    assert {"a" * 16, "holiday-photos"} < left

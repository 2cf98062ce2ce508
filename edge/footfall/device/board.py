"""What the board says about itself."""

import hashlib
import os
import socket
from pathlib import Path

SYS = Path("/sys")
SERIAL = SYS / "firmware/devicetree/base/serial-number"
MACHINE_ID = Path("/etc/machine-id")
THROTTLE_BITS = ("under-voltage", "frequency capped", "throttled", "soft temperature limit")


def read_text(path: Path) -> str | None:
    """A value from the kernel, or None on a machine that does not have it."""
    try:
        return path.read_text().strip("\0\n ")
    except OSError:
        return None


def board_id() -> str:
    """A name for this hardware. The serial number comes first, since a cloned card keeps its machine id."""
    identity = read_text(SERIAL) or read_text(MACHINE_ID) or socket.gethostname()
    return "ff-" + hashlib.sha256(f"footfall {identity}".encode()).hexdigest()[:8]


def memory_mb() -> float | None:
    """This process's resident memory."""
    pages = read_text(Path("/proc/self/statm"))
    return round(int(pages.split()[1]) * os.sysconf("SC_PAGE_SIZE") / 2**20, 1) if pages else None


def temperature_c() -> float | None:
    thousandths = read_text(SYS / "class/thermal/thermal_zone0/temp")
    return round(int(thousandths) / 1000, 1) if thousandths else None


def throttling() -> list[str] | None:
    """What the Pi's firmware says is slowing it now. None on another machine."""
    for path in SYS.glob("devices/platform/soc*/soc*:firmware/get_throttled"):
        if flags := read_text(path):
            return [cause for bit, cause in enumerate(THROTTLE_BITS) if int(flags, 16) >> bit & 1]
    return None

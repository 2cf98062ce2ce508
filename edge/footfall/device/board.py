"""Reads the board's identity, memory use, temperature and throttling."""

import hashlib
import re
import resource
import socket
from pathlib import Path

SYS = Path("/sys")
SERIAL = SYS / "firmware/devicetree/base/serial-number"
MACHINE_ID = Path("/etc/machine-id")
HOT_C = 80.0  # where a Pi begins to slow itself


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
    """This process's resident memory, which includes the pages of the libraries that it has read."""
    return _process_status_mb("VmRSS")


def anonymous_memory_mb() -> float | None:
    """The part of the resident memory that no file backs, and that the kernel therefore cannot drop."""
    return _process_status_mb("RssAnon")


def peak_memory_mb() -> float:
    """The most resident memory so far. On Linux, getrusage would also count the program that started this one."""
    return _process_status_mb("VmHWM") or round(resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20, 1)


def _process_status_mb(key: str) -> float | None:
    found = re.search(rf"^{key}:\s*(\d+) kB", read_text(Path("/proc/self/status")) or "", re.MULTILINE)
    return round(int(found[1]) / 1024, 1) if found else None


def temperature_c() -> float | None:
    thousandths = read_text(SYS / "class/thermal/thermal_zone0/temp")
    return round(int(thousandths) / 1000, 1) if thousandths else None


def throttling() -> list[str] | None:
    """Why a Pi is slowing itself now; None on another machine. The kernel deprecates the firmware's own flags."""
    for sensor in SYS.glob("class/hwmon/*"):
        if read_text(sensor / "name") == "rpi_volt":
            causes = {"under-voltage": read_text(sensor / "in0_lcrit_alarm") == "1", "heat": is_hot(temperature_c())}
            return [cause for cause, present in causes.items() if present]
    return None


def is_hot(temperature_c: float | None) -> bool:
    return temperature_c is not None and temperature_c >= HOT_C

"""What the board says about itself."""

import hashlib
import socket
from pathlib import Path

SERIAL = Path("/sys/firmware/devicetree/base/serial-number")
MACHINE_ID = Path("/etc/machine-id")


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

"""Keeps the process's memory, which holds pictures, from being swapped to the card."""

import ctypes
import logging
import resource
import sys
from pathlib import Path

log = logging.getLogger(__name__)

MCL_CURRENT, MCL_FUTURE, MCL_ONFAULT = 1, 2, 4  # as on x86-64 and ARM; the last locks a page only once it is used


def keep_out_of_swap() -> None:
    """Under a limit on locked memory, as outside the unit, this does nothing, since allocations would fail later."""
    if sys.platform != "linux" or resource.getrlimit(resource.RLIMIT_MEMLOCK)[0] != resource.RLIM_INFINITY:
        return
    libc = ctypes.CDLL(None)
    if libc.mlockall(MCL_CURRENT | MCL_FUTURE | MCL_ONFAULT):
        log.warning("Memory cannot be locked, so pictures may reach the card if the system swaps.")
        return
    for line in Path("/proc/self/maps").read_bytes().splitlines():
        addresses, permissions, _, _, inode, *_ = line.split()
        if int(inode) and b"w" not in permissions:  # the kernel may still drop a library's pages, and read them again
            start, end = (int(address, 16) for address in addresses.split(b"-"))
            libc.munlock(ctypes.c_void_p(start), ctypes.c_size_t(end - start))

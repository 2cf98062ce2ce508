"""Gives back the memory that only loading the kernels needed."""

import ctypes
import gc
import mmap
import platform
import re
from pathlib import Path

LLVM_MAPPING = re.compile(
    r"^(\w+)-(\w+) r-[x-]p .*/libllvmlite\.so\n(?:[A-Z].*\n)*?Anonymous: +(\d+) kB\n", re.MULTILINE
)


def release_compiler() -> None:
    """Loading reads some 60 MB of LLVM's code, which counts as this process's memory though it never runs again."""
    if platform.libc_ver()[0] != "glibc":
        return
    libc = ctypes.CDLL(None)
    gc.collect()
    libc.malloc_trim(0)
    for start, end, changed_kb in LLVM_MAPPING.findall(Path("/proc/self/smaps").read_text()):
        if changed_kb == "0":  # so each page can be read from the file again
            address = int(start, 16)
            libc.madvise(ctypes.c_void_p(address), ctypes.c_size_t(int(end, 16) - address), mmap.MADV_DONTNEED)

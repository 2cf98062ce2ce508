import os
import resource
import subprocess
import sys

import pytest

# Prints whether a new buffer and the interpreter's own code are locked.
LOCK = """
import ctypes, re, resource, sys
from footfall.device.swap import keep_out_of_swap

def is_locked(address):
    for start, end, flags in re.findall(r"(?ms)^(\\w+)-(\\w+) .*?^VmFlags:(.*?)$", open("/proc/self/smaps").read()):
        if int(start, 16) <= address < int(end, 16):
            return "lo" in flags.split()

resource.getrlimit = lambda _: (int(sys.argv[1]),) * 2
keep_out_of_swap()
picture = ctypes.create_string_buffer(1_000_000)
code = ctypes.cast(ctypes.pythonapi.Py_IsInitialized, ctypes.c_void_p).value
print(is_locked(ctypes.addressof(picture)), is_locked(code))
"""


@pytest.mark.skipif(sys.platform != "linux" or os.geteuid() != 0, reason="only root may lock memory beyond its limit")
@pytest.mark.parametrize(("limit", "found"), [(resource.RLIM_INFINITY, "True False"), (2**23, "False False")])
def test_pictures_are_locked_in_memory_and_code_is_not_unless_there_is_a_limit(limit, found):
    assert subprocess.check_output([sys.executable, "-c", LOCK, str(limit)], text=True).strip() == found

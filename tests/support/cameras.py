"""Serving live sources, and waiting on them."""

import subprocess
import time
from contextlib import contextmanager
from pathlib import Path

PATIENCE_S = 60


def next_frame(source):
    give_up_s = time.monotonic() + PATIENCE_S
    while (frame := source.read()) is None:
        assert time.monotonic() < give_up_s, source.fault
    return frame


def await_fault(source, words):
    give_up_s = time.monotonic() + PATIENCE_S
    while source.read() is not None or words not in source.fault:
        assert time.monotonic() < give_up_s, source.fault


def open_descriptors():
    return len(list(Path("/dev/fd").iterdir()))


@contextmanager
def rtsp_server(path, *tls_files):
    command = ["/usr/bin/python3", Path(__file__).parents[1] / "camera/rtsp_server.py", path, "admin", "hunter2"]
    with subprocess.Popen([*command, *tls_files], stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as process:
        try:
            process.address = f"127.0.0.1:{int(process.stdout.readline())}"
            yield process
        finally:
            process.kill()

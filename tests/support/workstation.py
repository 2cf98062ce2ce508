"""`footfall-tools`, run in this process, and the collector in one of its own."""

import re
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

from typer.testing import CliRunner

from footfall_tools.cli import app
from support.appliance import running


@contextmanager
def collector_process(broker, *options, cwd=None):
    """Yields the process once it has subscribed."""
    command = (Path(sys.executable).with_name("footfall-tools"), "collect", "--broker", broker, *options)
    with running(*command, stderr=subprocess.PIPE, cwd=cwd) as process:
        assert any(line.startswith(b"Collecting") for line in process.stderr)
        yield process


def peak_memory_mb(process):
    return int(re.search(r"VmHWM:\s*(\d+)", Path(f"/proc/{process.pid}/status").read_text())[1]) / 1024


def tools(*arguments, exit_code=0):
    """Returns what it printed. A FootfallError is raised, with that as its `printed`."""
    result = CliRunner().invoke(app, list(map(str, arguments)))
    if result.exception and not isinstance(result.exception, SystemExit):
        result.exception.printed = result.stdout
        raise result.exception
    assert result.exit_code == exit_code, result.output
    return result.stdout

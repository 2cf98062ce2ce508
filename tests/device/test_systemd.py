import os
import resource
import shutil
import signal
import socket
import subprocess
import sys
from pathlib import Path

import pytest

from footfall.link.messages import Status
from footfall.service import control
from support.appliance import FOOTFALL, Appliance, running, write_site
from support.brokers import PATIENCE_S, eventually, free_port

UNIT = Path(__file__).parents[2] / "deploy/footfall.service"

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="systemd is for Linux")


@pytest.fixture
def systemd():
    """Its end of the notification socket, and the environment that names it."""
    name = f"footfall-test-{os.getpid()}"
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as manager:
        manager.bind(f"\0{name}")
        manager.settimeout(10 * PATIENCE_S)
        yield manager, {"NOTIFY_SOCKET": f"@{name}", "WATCHDOG_USEC": "1000", "JOURNAL_STREAM": ""}


def test_the_watchdog_is_fed_by_frames_and_by_nothing_else(tmp_path, systemd):
    """Guards against a timer that keeps a service alive while its camera has blocked for ever."""
    manager, env = systemd
    with Appliance(write_site(tmp_path), env) as appliance:
        appliance.start(frames=3)
        assert [manager.recv(100) for _ in range(4)] == [b"READY=1"] + [b"WATCHDOG=1"] * 3
        for _ in range(2):
            control.ask(tmp_path / "state", control.GetStatus(), Status)  # the other threads are well
        manager.setblocking(False)
        with pytest.raises(BlockingIOError):
            manager.recv(100)
        resource.prlimit(appliance.process.pid, resource.RLIMIT_CORE, (0, 0))
        appliance.process.send_signal(signal.SIGABRT)
        appliance.process.wait()
    assert " in read\n" in appliance.log.read_text()


def test_it_is_ready_without_a_camera_or_a_broker_and_says_so(tmp_path, systemd):
    manager, env = systemd
    site = write_site(tmp_path, f"mqtt://127.0.0.1:{free_port()}", source=f"rtsp://127.0.0.1:{free_port()}/street")

    def problems():
        return control.ask(tmp_path / "state", control.GetStatus(), Status).problems

    with running(FOOTFALL, "run", "--config", site, env=os.environ | env) as service:
        assert [manager.recv(100) for _ in range(3)] == [b"READY=1", b"WATCHDOG=1", b"WATCHDOG=1"]
        eventually(lambda: problems().keys() >= {"camera", "broker"})
        service.terminate()
        while manager.recv(100) != b"STOPPING=1":
            pass
        assert service.wait() == 0


@pytest.mark.skipif(not shutil.which("systemd-analyze"), reason="systemd is not installed")
def test_the_unit_is_well_formed_and_hardened(tmp_path):
    subprocess.run(["systemd-analyze", "security", "--offline=true", "--threshold=25", UNIT], check=True)
    unit = tmp_path / UNIT.name
    unit.write_text(UNIT.read_text().replace("/usr/bin/footfall", "/bin/true"))
    subprocess.run(["systemd-analyze", "verify", "--man=no", "--recursive-errors=no", unit], check=True)

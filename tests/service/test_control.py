"""The control socket, as the commands use it."""

import os
import threading
import time
from contextlib import closing

import pytest

from footfall.base.errors import FootfallError
from footfall.link.messages import Status
from footfall.service import control
from footfall.storage.folder_lock import lock_folder
from support.appliance import Day, live_through, write_site


@pytest.mark.parametrize("state", ["state", "long" * 50], ids=["short path", "long path"])
def test_a_running_service_gives_its_status_and_removes_its_socket(tmp_path, state):
    folder, statuses = tmp_path / state, []

    def script(day):
        yield from day.showing(2)
        statuses.append(control.ask_when_ready(folder, control.GetStatus(), Status))
        assert (folder / control.SOCKET_FILE).stat().st_mode & 0o777 == 0o600

    live_through(write_site(tmp_path, state=state), Day(script))
    (status,) = statuses
    assert status.camera.state == "ok"
    assert 0 < status.anonymous_memory_mb < status.memory_mb
    assert not (folder / control.SOCKET_FILE).exists()
    with pytest.raises(FootfallError, match="no service is running"):
        control.ask_when_ready(folder, control.GetStatus(), Status)


def test_a_command_waits_for_a_service_that_is_starting_but_not_for_ever(tmp_path, monkeypatch):
    lock, sockets = lock_folder(tmp_path), []
    with monkeypatch.context() as patch, pytest.raises(FootfallError, match="the service does not answer"):
        patch.setattr(control, "START_TIMEOUT_S", 0.1)
        control.ask_when_ready(tmp_path, control.ConfirmView(unmoved=True))
    starting = threading.Timer(
        0.2, lambda: sockets.append(control.ControlSocket(tmp_path, lambda asked: asked.unmoved))
    )
    starting.start()
    answer = control.ask_when_ready(tmp_path, control.ConfirmView(unmoved=True), bool)
    starting.join()
    with closing(sockets[0]):
        assert answer is True
    os.close(lock)


def test_a_request_that_fails_unexpectedly_does_not_stop_later_ones(tmp_path):
    with closing(control.ControlSocket(tmp_path, lambda asked: 1 // asked.unmoved)):
        with pytest.raises(FootfallError, match="could not answer"):
            control.ask(tmp_path, control.ConfirmView(unmoved=False))
        assert control.ask(tmp_path, control.ConfirmView(unmoved=True), int) == 1


def test_closing_waits_for_an_answer_that_is_under_way(tmp_path):
    begun, finished = threading.Event(), threading.Event()

    def answer(_request):
        begun.set()
        time.sleep(0.2)
        finished.set()

    with closing(control.ControlSocket(tmp_path, answer)):
        threading.Thread(target=control.ask, args=(tmp_path, control.GetStatus())).start()
        assert begun.wait(5)
    assert finished.is_set()

"""Readiness, the watchdog and the journal. Outside a unit, the first two do nothing and the log goes to stderr."""

import faulthandler
import logging
import os
import time
from contextlib import suppress

from footfall.base.errors import FootfallError

FEEDS_PER_TIMEOUT = 10


class Supervisor:
    def __init__(self) -> None:
        self.stopping = False
        self._notify = None
        self._period_s = int(os.environ.get("WATCHDOG_USEC", 0)) / 1e6 / FEEDS_PER_TIMEOUT
        self._due_s = 0.0 if self._period_s else float("inf")
        handler: logging.Handler = logging.StreamHandler()
        if "NOTIFY_SOCKET" in os.environ:
            try:
                from systemd import daemon, journal
            except ImportError:
                raise FootfallError("running under systemd needs systemd-python: install python3-systemd") from None
            self._notify = daemon.notify
            faulthandler.enable()  # the watchdog's SIGABRT then shows where each thread was
            if os.environ.get("JOURNAL_STREAM"):
                handler = journal.JournalHandler(SYSLOG_IDENTIFIER="footfall")
        logging.basicConfig(level=logging.INFO, format="%(message)s", handlers=[handler])

    def stop(self) -> None:
        self.stopping = True

    def tell(self, state: str) -> None:
        if self._notify:
            with suppress(OSError):  # systemd may be restarting itself, and counting does not need it
                self._notify(state)

    def feed_watchdog(self) -> None:
        """Only the frame loop may call this, so that a loop that hangs is restarted."""
        now_s = time.monotonic()
        if now_s >= self._due_s:
            self._due_s = now_s + self._period_s
            self.tell("WATCHDOG=1")

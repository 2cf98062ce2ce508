"""Waiting on live sources."""

import time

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

"""A progress bar on standard error, if that is a terminal."""

import time
from collections.abc import Iterable, Iterator
from typing import TypeVar

from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TimeRemainingColumn
from rich.status import Status

Item = TypeVar("Item")

REDRAW_S = 0.1


def waiting(task: str) -> Status:
    """A context that shows a spinner."""
    return Console(stderr=True).status(task)


def with_progress(items: Iterable[Item], task: str, expected: int, unit: str = "frames") -> Iterator[Item]:
    """`expected` is 0 if unknown. The bar is drawn between items, as a thread's work would be timed with theirs."""
    console = Console(stderr=True)
    if not console.is_terminal:
        yield from items
        return
    columns = (task, BarColumn(), MofNCompleteColumn(), unit, TimeRemainingColumn())
    with Progress(*columns, console=console, auto_refresh=False, transient=True, redirect_stdout=False) as progress:
        bar, due_s = progress.add_task(task, total=expected or None), 0.0
        for done, item in enumerate(items):
            if time.monotonic() >= due_s:
                progress.update(bar, completed=done, refresh=True)
                due_s = time.monotonic() + REDRAW_S
            yield item

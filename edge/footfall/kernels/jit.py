"""Compiles kernels with numba, and caches them under a name that changes with their source."""

import hashlib
import os
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar, cast

import numba

from footfall.kernels.cache import KernelCache

Function = TypeVar("Function", bound=Callable[..., Any])

PACKAGE = Path(__file__).parents[1]


def cache_folder() -> Path:
    """Named after the source of the whole package, since numba notices only a change to a kernel's own file.

    A kernel also holds the functions that it calls and the constants that it reads, such as the frame's size.
    """
    digest = hashlib.sha256()
    for source in sorted(PACKAGE.rglob("*.py")):
        digest.update(source.read_bytes())
    base = os.environ.get("NUMBA_CACHE_DIR") or Path(
        os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache", "footfall"
    )
    return Path(base, digest.hexdigest()[:16])


cache = KernelCache(cache_folder())
numba.config.CACHE_DIR = str(cache.folder)


def kernel(function: Function) -> Function:
    """Compile a function. Division follows IEEE rules, since a test for zero would keep loops from vectorising."""
    return cast(Function, numba.njit(cache=True, nogil=True, error_model="numpy")(function))


def inlined(function: Function) -> Function:
    """Compile a function into each kernel that calls it."""
    return cast(Function, numba.njit(inline="always", error_model="numpy")(function))

"""A pedestrian counter for a Raspberry Pi and a fixed street camera."""

from importlib import import_module
from typing import TYPE_CHECKING

__all__ = ["count_video", "load_model", "load_site"]

if TYPE_CHECKING:
    from footfall.model.bundle import load_model
    from footfall.recording.count import count_video
    from footfall.site import load_site
else:
    _MODULES = {"count_video": "recording.count", "load_model": "model.bundle", "load_site": "site"}

    def __getattr__(name: str) -> object:
        """Import each function on first use, so that importing the package loads neither numba nor OpenCV."""
        if name not in _MODULES:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return getattr(import_module(f"{__name__}.{_MODULES[name]}"), name)

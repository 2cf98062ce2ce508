"""What importing the package gives, and what it leaves unloaded."""

import subprocess
import sys

import footfall
from footfall.model.bundle import load_model
from footfall.recording.count import count_video
from footfall.site import load_site


def test_the_package_exports_the_three_functions_that_count_a_video():
    assert (footfall.count_video, footfall.load_model, footfall.load_site) == (count_video, load_model, load_site)
    assert not hasattr(footfall, "count_nothing")


def test_the_service_does_not_load_pyav():
    program = "import sys, footfall.service.run; print('av' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", program], text=True) == "False\n"


def test_reading_a_site_file_loads_neither_numba_nor_opencv(tmp_path):
    (tmp_path / "site.toml").write_text('detector.grid = false\nmqtt.url = "mqtt://127.0.0.1"')
    program = """
import pathlib, sys
from footfall import load_site
print(load_site(pathlib.Path("site.toml")).detector.grid, *{"numba", "cv2"} & set(sys.modules))
"""
    assert subprocess.check_output([sys.executable, "-c", program], cwd=tmp_path, text=True) == "False\n"

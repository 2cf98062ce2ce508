"""Real footage for the demo and the tests: PETS 2009, by the University of Reading, as Debian ships it."""

import shutil
import subprocess
import sys
from pathlib import Path

SAMPLE = Path(__file__).parents[1] / "build/pets-2009.avi"
SAMPLE_IN_PACKAGE = "./usr/share/doc/opencv-doc/examples/data/vtest.avi"


def fetch_sample(scratch: Path) -> Path:
    if SAMPLE.exists():
        return SAMPLE
    if not shutil.which("apt-get"):
        sys.exit("The sample clip comes from apt. Name a video from a fixed camera: make demo VIDEO=street.mp4")
    print("Fetching the PETS 2009 clip from Debian's opencv-doc package")
    if subprocess.run(["apt-get", "download", "-qq", "opencv-doc"], cwd=scratch, capture_output=True).returncode:
        sys.exit("apt cannot download opencv-doc. Run `sudo apt-get update`, or: make demo VIDEO=street.mp4")
    unpack = f"dpkg-deb --fsys-tarfile opencv-doc_*.deb | tar -x {SAMPLE_IN_PACKAGE}"
    subprocess.run(unpack, shell=True, cwd=scratch, check=True)
    SAMPLE.parent.mkdir(exist_ok=True)
    shutil.move(scratch / SAMPLE_IN_PACKAGE, SAMPLE)
    return SAMPLE

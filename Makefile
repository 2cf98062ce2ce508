PYTHON ?= python3
TEST_PACKAGES = mosquitto ffmpeg openssl python3-gi gir1.2-gst-rtsp-server-1.0 gstreamer1.0-plugins-good
# What Raspberry Pi OS bookworm allows.
OLDEST = numpy==1.24.2 opencv-python-headless==4.11.0.86

.PHONY: install demo test test-oldest test-packages lint clean

install: .venv/installed

demo: install
	@scripts/need mosquitto
	@.venv/bin/python scripts/demo.py $(if $(VIDEO),"$(VIDEO)")

test: install test-packages
	.venv/bin/python -m pytest

test-oldest: .venv-oldest/installed test-packages
	.venv-oldest/bin/python -m pytest

lint: install
	.venv/bin/ruff check
	.venv/bin/ruff format --check
	.venv/bin/mypy

clean:
	rm -rf .venv .venv-oldest build dist

test-packages:
	@scripts/need $(TEST_PACKAGES)

.venv/installed: pyproject.toml
	PYTHON=$(PYTHON) scripts/make-venv $(@D)
	@touch $@

.venv-oldest/installed: pyproject.toml
	PYTHON=$(PYTHON) scripts/make-venv $(@D) $(OLDEST)
	@touch $@

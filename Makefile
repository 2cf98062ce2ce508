PYTHON ?= python3
TEST_PACKAGES = mosquitto postgresql ffmpeg openssl python3-gi gir1.2-gst-rtsp-server-1.0 gstreamer1.0-plugins-good \
	glib-networking chromium gcc pkg-config python3-dev libsystemd-dev
# What Raspberry Pi OS bookworm allows.
OLDEST = numpy==1.24.2 opencv-python-headless==4.11.0.86
# One target for each measuring script, such as check-time-report for time_report.py.
CHECKS = $(subst _,-,$(patsubst tools/benchmarks/%.py,check-%,$(wildcard tools/benchmarks/*.py)))

.PHONY: install demo test test-oldest test-packages lint schemas packages service clean $(CHECKS)

install: .venv/installed

demo: install
	@scripts/need mosquitto
	@.venv/bin/python scripts/demo.py $(if $(VIDEO),"$(VIDEO)")

test: .venv/testable
	.venv/bin/python -m pytest

test-oldest: .venv-oldest/testable
	.venv-oldest/bin/python -m pytest

lint: install
	.venv/bin/ruff check
	.venv/bin/ruff format --check
	.venv/bin/mypy
	.venv/bin/lint-imports --no-cache

schemas: install
	.venv/bin/python scripts/schemas.py

packages: install
	for release in bookworm trixie; do for architecture in arm64 amd64; do \
		deploy/package/build $$release $$architecture || exit; done; done

service: install
	@deploy/install

$(CHECKS): check-%: .venv/testable
	PYTHONPATH=tests:tools .venv/bin/python -m benchmarks.$(subst -,_,$*) $(OPTIONS)

clean:
	rm -rf .venv .venv-oldest build dist

test-packages:
	@scripts/need $(TEST_PACKAGES)

# systemd-python is compiled, so only those who run the tests pay for it.
%/testable: %/installed test-packages
	@$*/bin/python -m pip install --quiet --disable-pip-version-check "systemd-python; sys_platform == 'linux'"

.venv/installed: pyproject.toml
	PYTHON=$(PYTHON) scripts/make-venv $(@D)
	@touch $@

.venv-oldest/installed: pyproject.toml
	PYTHON=$(PYTHON) scripts/make-venv $(@D) $(OLDEST)
	@touch $@

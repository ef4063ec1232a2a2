PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin

.PHONY: demo test test-bookworm lint browser check-platform

demo: $(VENV)/ready
	$(BIN)/edge-palm demo

test: lint
	$(BIN)/pytest

# On a Debian 12 host: Pi OS Bookworm's own Python and numpy, which differ in small ways.
test-bookworm:
	$(MAKE) .venv-bookworm/ready VENV=.venv-bookworm PYTHON=/usr/bin/python3 PINS=numpy==1.24.2
	.venv-bookworm/bin/pytest

lint: $(VENV)/ready
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

# Lets `make test` drive Chromium too, where it is installed.
browser: $(VENV)/ready
	$(BIN)/pip install --quiet --editable '.[browser]'

# Slow, and needs root: real systemd in qemu, aarch64, and the real picamera2's interface.
check-platform: $(VENV)/ready
	$(BIN)/python -m checks.platform

$(VENV)/ready: pyproject.toml
	$(PYTHON) -m venv $(VENV)
	$(BIN)/pip install --quiet --editable '.[test]' $(PINS)
	touch $@

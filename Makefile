PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo test lint browser check-platform

demo: .venv/ready
	$(BIN)/edge-palm demo

test: lint
	$(BIN)/pytest

lint: .venv/ready
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

# Lets `make test` drive Chromium too, where it is installed.
browser: .venv/ready
	$(BIN)/pip install --quiet --editable '.[browser]'

# Slow, and needs root: real systemd in qemu, aarch64, and the real picamera2's interface.
check-platform: .venv/ready
	$(BIN)/python -m checks.platform

.venv/ready: pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --editable '.[test]'
	touch $@

PYTHON ?= python3
VENV ?= .venv
PINS ?= requirements/pins.txt
DEMO ?= pendulum
PYTEST = $(VENV)/bin/python -m pytest -q

# A sourced ROS installation, or another environment's library path, must not mix with the wheels.
unexport ROS_DISTRO PYTHONPATH AMENT_PREFIX_PATH LD_LIBRARY_PATH RMW_IMPLEMENTATION _ROS_WHEELS_BOOTSTRAP_COMPLETE

.PHONY: setup demo test lint benchmarks reference

setup: $(VENV)/.installed

$(VENV)/.installed: $(PINS) setup.py
	$(PYTHON) -m venv $(VENV)
	$(VENV)/bin/python -m pip install --quiet --no-deps -r $(PINS)
	$(VENV)/bin/python -m pip install --quiet --no-deps --editable .
	touch $@

demo: setup
	$(VENV)/bin/learning-control demo $(DEMO) $(ARGS)

test: setup
	$(PYTEST) -n 2 --dist loadgroup -m "not alone"
	$(PYTEST) -m alone

lint: setup
	$(VENV)/bin/ruff check .
	$(VENV)/bin/ruff format --check .
	$(VENV)/bin/mypy

benchmarks: setup
	$(VENV)/bin/python -m pip install --quiet -c $(PINS) -r requirements/peers.txt
	$(VENV)/bin/python -m benchmarks --write $(ARGS)

reference: setup
	$(VENV)/bin/python -m learning_control.nodes.runtime.reference > docs/reference.md

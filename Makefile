PYTHON ?= python3
VENV ?= .venv
PINS ?= requirements/pins.txt
DEMO ?= pendulum
PYTEST = $(VENV)/bin/python -m pytest -q

# A sourced ROS installation, or another environment's library path, must not mix with the wheels.
unexport PYTHONPATH AMENT_PREFIX_PATH LD_LIBRARY_PATH RMW_IMPLEMENTATION _ROS_WHEELS_BOOTSTRAP_COMPLETE

.PHONY: setup demo test lint benchmarks reference

setup: $(VENV)/.installed

$(VENV)/.installed: $(PINS) setup.py
	$(PYTHON) -m venv $(VENV)
	$(VENV)/bin/python -m pip install --quiet --no-deps -r $(PINS)
	$(VENV)/bin/python -m pip install --quiet --no-deps --editable .
	touch $@

demo: setup
	$(VENV)/bin/learning-control demo $(DEMO) $(ARGS)

# A stall can trip a real-time guard, so a live test that fails gets one more try, on its own.
test: setup
	$(PYTEST) -n 2 --dist worksteal -m "not live"
	$(PYTEST) -n 2 --dist worksteal -m "live and not alone" || $(PYTEST) -m "live and not alone" --lf
	$(PYTEST) -m alone || $(PYTEST) -m alone --lf

lint: setup
	$(VENV)/bin/ruff check .
	$(VENV)/bin/ruff format --check .
	$(VENV)/bin/mypy

benchmarks: setup
	$(VENV)/bin/python -m pip install --quiet -c $(PINS) -r requirements/peers.txt
	$(VENV)/bin/python -m benchmarks --write $(ARGS)

reference: setup
	$(VENV)/bin/python -m learning_control.nodes.runtime.reference > docs/reference.md

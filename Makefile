PYTHON ?= python3
VENV ?= .venv
PINS ?= requirements/pins.txt
DEMO ?= pendulum
PYTEST = $(VENV)/bin/python -m pytest -q

# A sourced ROS installation, or another environment's library path, must not mix with the wheels.
unexport ROS_DISTRO PYTHONPATH AMENT_PREFIX_PATH LD_LIBRARY_PATH RMW_IMPLEMENTATION _ROS_WHEELS_BOOTSTRAP_COMPLETE

.PHONY: setup demo interfaces test lint benchmarks reference

setup: $(VENV)/.installed

$(VENV)/.installed: $(PINS) setup.py
	$(PYTHON) -m venv $(VENV)
	$(VENV)/bin/python -m pip install --quiet --no-deps -r $(PINS)
	$(VENV)/bin/python -m pip install --quiet --no-deps --editable .
	touch $@

demo: setup
	$(VENV)/bin/learning-control demo $(DEMO) $(ARGS)

# The tests of the action are skipped without this. It needs cmake and g++.
interfaces: $(VENV)/test_interfaces

$(VENV)/test_interfaces: $(VENV)/.installed $(shell find test/interfaces -type f)
	test/interfaces/build $(VENV) test/interfaces/generators-$(notdir $(PINS))

test: setup
	$(PYTEST) -n 2 --dist loadgroup -m "not alone"
	$(PYTEST) -m alone

lint: setup
	$(VENV)/bin/ruff check .
	$(VENV)/bin/ruff format --check .
	$(VENV)/bin/mypy

benchmarks: setup interfaces
	$(VENV)/bin/python -m pip install --quiet -c $(PINS) -r requirements/peers.txt
	$(VENV)/bin/python -m benchmarks --write $(ARGS)

reference: setup
	$(VENV)/bin/python -m learning_control.nodes.runtime.reference > docs/reference/nodes.md

# The manual as a site, in build/docs/. Any warning or broken link is an error.
.PHONY: docs
docs: setup
	$(VENV)/bin/python -m pip install --quiet --no-deps --requirement requirements/docs.txt
	$(VENV)/bin/python -m sphinx --quiet --fail-on-warning --fresh-env docs build/docs

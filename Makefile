PYTHON ?= python3
VENV ?= .venv
PINS ?= requirements/pins.txt
DEMO ?= pendulum
PIP_INSTALL = $(VENV)/bin/python -m pip install --quiet
PYTEST = $(VENV)/bin/python -m pytest -q

# A sourced ROS installation, or another environment's library path, must not mix with the wheels.
unexport ROS_DISTRO PYTHONPATH AMENT_PREFIX_PATH LD_LIBRARY_PATH RMW_IMPLEMENTATION _ROS_WHEELS_BOOTSTRAP_COMPLETE
# With this set, each node and each command would compile the package's source again.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: setup demo interfaces test lint benchmarks reference docs

# Everything: each feature's packages, and the tools of the tests and of lint.
setup: $(VENV)/.installed

$(VENV)/bin/pip:
	$(PYTHON) -m venv $(VENV)

# Unlike pip, compileall uses every core, and covers what `make demo` installed. It reports a
# failure for the few files that packages ship for other versions of Python.
$(VENV)/.pinned: $(PINS) | $(VENV)/bin/pip
	$(PIP_INSTALL) --no-compile --no-deps --requirement $(PINS)
	$(VENV)/bin/python -m compileall -qq -j 0 $(VENV)/lib || true
	touch $@

$(VENV)/.installed: $(VENV)/.pinned setup.py
	$(PIP_INSTALL) --no-deps --editable .
	touch $@

# Only what one demo needs: its extra in setup.py, at the same pins. Python then compiles just the
# modules that are imported, which are few of those installed.
$(VENV)/.installed-%: $(PINS) setup.py | $(VENV)/bin/pip
	@echo "Installing what the demo $* needs. For all else, run: make setup"
	$(PIP_INSTALL) --no-compile --constraint $(PINS) --editable ".[standalone,$*]"
	touch $@

# Once `make setup` has run, a demo uses that.
demo: $(or $(wildcard $(VENV)/.installed),$(VENV)/.installed-$(DEMO))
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
	$(PIP_INSTALL) --constraint $(PINS) --requirement requirements/peers.txt
	$(VENV)/bin/python -m benchmarks --write $(ARGS)

reference: setup
	$(VENV)/bin/python -m learning_control.nodes.runtime.reference > docs/reference/nodes.md

# The manual as a site, in build/docs/. Any warning or broken link is an error.
docs: setup
	$(PIP_INSTALL) --no-deps --requirement requirements/docs.txt
	$(VENV)/bin/python -m sphinx --quiet --fail-on-warning --fresh-env docs build/docs

PYTHON ?= python3
BIN := .venv/bin
INSTALL := $(BIN)/python -m pip install --quiet --constraint constraints.txt

.PHONY: demo test test-long test-lowest lint bench wheel-check lock lock-check

demo: .venv/installed
	$(BIN)/leaderboard demo $(ARGS)

test: .venv/installed-dev
	$(BIN)/python -m compileall -q leaderboard scoring migrations
	$(BIN)/pytest --numprocesses auto --maxprocesses 4 -m "not long" $(ARGS)

# The tests that take over five seconds each, and PostgreSQL's turn at the tests whose code is the same on both databases.
test-long: .venv/installed-dev
	$(BIN)/pytest --numprocesses auto --maxprocesses 4 -m long $(ARGS)

# The same tests in an environment of their own, with each dependency at the lowest version that is allowed.
EXTRAS ?= dev,cluster
test-lowest: | $(BIN)/python
	$(BIN)/python -m venv --clear .venv/lowest
	$(BIN)/python scripts/lowest.py > .venv/lowest/constraints.txt
	.venv/lowest/bin/python -m pip install --quiet --constraint .venv/lowest/constraints.txt --editable '.[$(EXTRAS)]'
	.venv/lowest/bin/pytest --numprocesses auto --maxprocesses 4 $(ARGS)

lint: .venv/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	$(BIN)/alembic check

BENCHMARKS ?= metrics other_metrics language_models bootstrap files large_files service scale analysis fairness rush filling
bench: .venv/installed-dev
	$(BIN)/python -m compileall -q leaderboard scoring
	for name in $(BENCHMARKS); do $(BIN)/python -m bench.$$name || failed=1; done; test -z "$$failed"

# Installs a built wheel, and then the last commit by its git URL, outside the checkout, and runs the demo from each.
wheel-check: .venv/installed-dev
	$(BIN)/python scripts/check_install.py

# Pins the versions that are installed in .venv.
lock: .venv/installed-dev
	$(BIN)/python scripts/lock.py
	$(MAKE) lock-check

# Fails if a pinned version cannot be installed on the lowest Python that the README names. It installs nothing.
lock-check: | $(BIN)/python
	$(BIN)/python -m pip install --quiet --dry-run --ignore-installed --no-deps --target .venv/unused \
		--python-version 3.11.0 --requirement constraints.txt

$(BIN)/python:
	$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "Python 3.11 or later is needed: make PYTHON=python3.12")'
	$(PYTHON) -m venv .venv

.venv/installed: pyproject.toml constraints.txt | $(BIN)/python
	$(INSTALL) --editable .
	touch $@

.venv/installed-dev: pyproject.toml constraints.txt | $(BIN)/python
	$(INSTALL) --editable '.[dev,cluster]'
	touch $@ .venv/installed

PYTHON ?= python3
BIN := .venv/bin

.PHONY: run test lint docs test-all

run: .venv/with-train
	$(BIN)/crib train selfplay --minutes 2

test: .venv/with-dev
	$(BIN)/pytest -q -n logical --maxprocesses 4

lint: .venv/with-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

docs: .venv/with-dev
	$(BIN)/python docs/reference.py site

test-all: test .venv-lowest/ready .venv-outside/ready
	$(BIN)/pytest -q -m heavy
	.venv-lowest/bin/pytest -q -n logical --maxprocesses 4
	.venv-outside/bin/pytest -q -m "not heavy" tests/env tests/outside/test_other_libraries.py

.venv/with-%: pyproject.toml constraints.txt
	test -x $(BIN)/pip || $(PYTHON) -m venv .venv
	$(BIN)/pip install -q -c constraints.txt -e '.[$*]'
	touch $@

# Every lower bound in pyproject.toml. Releases that old have wheels only up to Python 3.12.
.venv-lowest/ready: pyproject.toml
	$(PYTHON) -m venv .venv-lowest
	$(PYTHON) tests/outside/lowest.py > .venv-lowest/constraints.txt
	.venv-lowest/bin/pip install -q -c .venv-lowest/constraints.txt -e '.[dev]'
	touch $@

# RLlib pins an older Gymnasium.
.venv-outside/ready: pyproject.toml tests/outside/requirements.txt
	$(PYTHON) -m venv .venv-outside
	.venv-outside/bin/pip install -q -r tests/outside/requirements.txt -e .
	touch $@

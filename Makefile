PYTHON ?= python$(shell cat .python-version)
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

test-all: test .venv-outside/ready
	$(BIN)/pytest -q -m heavy
	.venv-outside/bin/pytest -q -m "not heavy" tests/env tests/outside/test_other_libraries.py

.venv/with-%: pyproject.toml constraints.txt
	test -x $(BIN)/pip || $(PYTHON) -m venv .venv
	$(BIN)/pip install -q -c constraints.txt -e '.[$*]'
	touch $@

# RLlib pins an older Gymnasium.
.venv-outside/ready: pyproject.toml tests/outside/requirements.txt
	$(PYTHON) -m venv .venv-outside
	.venv-outside/bin/pip install -q -r tests/outside/requirements.txt -e '.[openspiel]'
	touch $@

PYTHON ?= python3
BIN := .venv/bin
INSTALL := $(BIN)/python -m pip install --quiet --disable-pip-version-check --constraint constraints.txt
PYTEST := $(BIN)/pytest --numprocesses auto --maxprocesses 4 --dist loadfile

# Many tests start a process, and each would compile the whole package afresh.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: install demo quick test lint docs

install: .venv/.everything

demo: .venv/.core
	$(BIN)/whyrec demo

quick: install
	$(PYTEST) -m 'not (slow or browser or postgres or cluster)' $(addprefix --ignore=tests/,cli console service)

test: install
	$(PYTEST)

lint: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-logo

docs: install
	$(BIN)/python -m mkdocs build

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/.core: pyproject.toml constraints.txt | $(BIN)/python
	$(INSTALL) --editable .
	touch $@

.venv/.everything: pyproject.toml constraints.txt | $(BIN)/python
	$(INSTALL) --editable '.[cluster,mcp,neural,postgres,text,dev]'
	touch $@ .venv/.core

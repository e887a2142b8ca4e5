PYTHON ?= python3
BIN := .venv/bin
INSTALL := $(BIN)/python -m pip install --quiet --disable-pip-version-check --constraint constraints.txt

.PHONY: install demo test lint

install: .venv/.everything

demo: .venv/.core
	$(BIN)/whyrec demo

test: install
	$(BIN)/pytest --numprocesses auto --maxprocesses 4 --dist loadfile

lint: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-logo

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/.core: pyproject.toml constraints.txt | $(BIN)/python
	$(INSTALL) --editable .
	touch $@

.venv/.everything: pyproject.toml constraints.txt | $(BIN)/python
	$(INSTALL) --editable '.[cluster,neural,postgres,dev]'
	touch $@ .venv/.core

PYTHON ?= python3
BIN := .venv/bin
CORE := $(shell find loaderd -name '*.pyx' -o -name '*.pxd')

.PHONY: setup demo test lint bench timeline fuzz

setup: .venv/built

.venv/installed: pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --editable '.[dev]'
	touch $@ .venv/built

.venv/built: .venv/installed setup.py $(CORE)
	$(BIN)/python setup.py --quiet build_ext --inplace
	touch $@

.venv/plotting: .venv/installed
	$(BIN)/pip install --quiet --editable '.[bench]'
	touch $@

demo: setup
	$(BIN)/loaderd load examples/scenery/brzezina.scn

test: setup
	$(BIN)/pytest --numprocesses auto

lint: setup
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports

bench: setup
	$(BIN)/python -m benchmarks $(ARGS)

timeline: setup .venv/plotting
	$(BIN)/python -m benchmarks.timeline $(ARGS)

fuzz:
	fuzz/run $(ARGS)

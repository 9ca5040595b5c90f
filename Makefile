PYTHON ?= python3
BIN := .venv/bin
PIP := $(BIN)/pip install --quiet --quiet --disable-pip-version-check --no-compile
EDITABLE := LOADERD_SKIP_MODULES=1 $(PIP) --no-build-isolation --editable
CORE := $(shell find loaderd -name '*.pyx' -o -name '*.pxd' -o -name '*.h')
PYTEST := $(BIN)/pytest --numprocesses auto
EXAMPLE := examples/scenery/brzezina.scn

.PHONY: demo setup dev test test-slow test-windows test-newest wheels lint bench timeline fuzz sanitize

demo: setup
	@$(BIN)/loaderd load $(EXAMPLE)
	@printf '\nNext, see it in your browser:\n    %s\n' '$(BIN)/loaderd view $(EXAMPLE)'

# The libraries are installed while the core compiles.
setup:
	@$(MAKE) --silent --jobs 2 .venv/installed .venv/built

dev:
	@$(MAKE) --silent --jobs 2 .venv/with-dev .venv/built

.venv/tools:
	@echo 'Making .venv'
	$(PYTHON) -m venv .venv
	$(PIP) 'setuptools>=77' 'Cython>=3.1'
	touch $@

.venv/built: .venv/tools setup.py $(CORE)
	@echo 'Compiling the core'
	$(BIN)/python setup.py --quiet build_ext --inplace
	touch $@

.venv/installed: .venv/tools pyproject.toml
	@echo 'Installing the libraries'
	$(EDITABLE) .
	touch $@

.venv/with-%: .venv/installed
	@echo 'Installing the extra `$*`'
	@$(EDITABLE) '.[$*]'
	@touch $@

test: dev
	$(PYTEST) -m 'not slow' $(ARGS)

test-slow: dev
	$(PYTEST) -m slow $(ARGS)

test-windows: dev .venv/with-release
	$(BIN)/python .ci/windows.py test $(ARGS)

test-newest: dev .venv/with-release
	$(BIN)/python .ci/newest.py $(ARGS)

wheels: setup .venv/with-release
	rm -rf dist build/lib.*/loaderd/examples
	$(BIN)/python -m build --no-isolation --sdist --wheel --quiet
	$(BIN)/python .ci/windows.py wheel

lint: dev
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/mypy --platform win32 --cache-dir .mypy_cache/windows
	$(BIN)/lint-imports

bench: dev
	$(BIN)/python -m benchmarks $(ARGS)

timeline: dev .venv/with-bench
	$(BIN)/python -m benchmarks.timeline $(ARGS)

sanitize: dev
	$(BIN)/python -m fuzz.sanitize $(ARGS)

fuzz:
	fuzz/run $(ARGS)

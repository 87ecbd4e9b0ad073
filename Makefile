PYTHON ?= python3
TORCH ?= torch==2.13.0
BIN := .venv/bin
INSTALLED := .venv/.installed

.PHONY: install demo test lint pytest

install: $(INSTALLED)

# The install is editable, so only dependencies and messages call for another.
$(INSTALLED): pyproject.toml $(wildcard src/msgs/msg/*.msg)
	test -x $(BIN)/python || $(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --no-compile $(TORCH) --editable '.[dev,engine]'
	touch $@

demo: install
	$(BIN)/lanestack demo --out out/demo --overwrite

test: lint pytest

lint: install
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	nice $(BIN)/mypy
	$(BIN)/lint-imports --no-cache

# Each worker has a core, so threads that spin while they wait would only slow the others.
pytest: install
	OMP_NUM_THREADS=1 OMP_WAIT_POLICY=passive $(BIN)/pytest --numprocesses auto --maxprocesses 4 \
		--dist loadgroup --no-loadscope-reorder --durations 10

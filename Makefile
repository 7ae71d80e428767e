PYTHON ?= python3
BIN := $(CURDIR)/.venv/bin
READY := .venv/.ready
export PATH := $(BIN):$(PATH)

.PHONY: run test test-slow gpu lint types sync test-notebooks test-package export docs readme

run: $(READY)  ## Rerun every paper on the generated studio, and print the report's path
	$(BIN)/artstyle reproduce --out data/runs

test: lint types sync test-notebooks test-package  ## Every quick check

test-slow: $(READY)  ## The wheel, the browser, exports, faults and the site
	tools/with_chromium.sh $(BIN)/pytest -m slow

gpu: $(READY)  ## The tests that need a GPU, and the timing of EnAET's views on it; offline
	$(BIN)/pytest -m gpu
	$(BIN)/python benchmarks/views.py

$(READY): settings.ini setup.py pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/pip install -e ".[dev]"
	touch $@

lint: $(READY)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .

types: $(READY)
	$(BIN)/mypy

sync: $(READY)
	$(BIN)/python tools/check_export.py

# An empty cache, so that every notebook really trains; one thread for each of two workers.
test-notebooks: $(READY)
	cache=$$(mktemp -d) && trap 'rm -rf "$$cache"' EXIT && \
	ARTSTYLE_CACHE=$$cache OMP_NUM_THREADS=1 $(BIN)/nbdev-test --n-workers 2

test-package: $(READY)
	$(BIN)/pytest

export: $(READY)  ## After editing a notebook: format it, strip its metadata and regenerate artstyle/
	$(BIN)/ruff format .
	$(BIN)/nbdev-clean
	$(BIN)/nbdev-export

docs: $(READY)  ## Render the site into _docs/
	tools/with_quarto.sh nbdev-docs

readme: $(READY)  ## Regenerate README.md from nbs/index.ipynb
	$(BIN)/nbdev-test nbs/index.ipynb --save
	$(BIN)/nbdev-clean
	tools/with_quarto.sh nbdev-readme

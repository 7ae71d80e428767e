PYTHON ?= python3
BIN := $(CURDIR)/.venv/bin
READY := .venv/.ready
export PATH := $(BIN):$(PATH)

.PHONY: run test test-slow test-lowest gpu benchmarks lint types sync test-notebooks test-package export docs readme

run: $(READY)  ## Rerun every paper on the generated studio, and print the report's path
	$(BIN)/artstyle reproduce --out data/runs

test: lint types sync test-notebooks test-package  ## Every quick check

test-slow: $(READY)  ## Installs, how-tos, two processes, the browser, exports, faults and the site
	OMP_NUM_THREADS=1 tools/with_chromium.sh $(BIN)/pytest -m slow -n 2

test-lowest:  ## The quick tests, in an environment of their own with every requirement at its lowest release series
	$(PYTHON) -m venv .tools/lowest
	sed -n 's/\[.*\]//; s/^ *\(.*\)>=\([^,]*\).*/\1==\2.*/p' settings.ini > .tools/lowest/pins.txt
	.tools/lowest/bin/pip install -c .tools/lowest/pins.txt -e . hypothesis pillow pytest pytest-xdist
	OMP_NUM_THREADS=1 .tools/lowest/bin/pytest -n 2 --ignore tests/test_siglip.py --ignore tests/test_page.py --ignore tests/test_docs.py

gpu: $(READY)  ## The GPU tests, whose short runs of each paper leave records in data/gpu/, and the GPU timings; offline
	OMP_NUM_THREADS=2 $(BIN)/pytest -m gpu -n 4 --basetemp data/gpu tests/test_gpu.py
	$(BIN)/python benchmarks/steps.py
	$(BIN)/python benchmarks/views.py

BENCHMARKS ?= predict loading commands views train identify scale
benchmarks: $(READY)  ## Every timing on the CPU, one after another; ARTSTYLE_DATA must hold the data sets
	for name in $(BENCHMARKS); do CUDA_VISIBLE_DEVICES= $(BIN)/python benchmarks/$$name.py || exit; done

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
	OMP_NUM_THREADS=1 $(BIN)/pytest -n 2

export: $(READY)  ## After editing a notebook: format it, strip its metadata and regenerate artstyle/
	$(BIN)/ruff format .
	$(BIN)/nbdev-clean
	$(BIN)/nbdev-export

docs: $(READY)  ## Render the site into _docs/
	tools/with_quarto.sh nbdev-docs

readme: $(READY)  ## Regenerate README.md and CONTRIBUTING.md from their notebooks
	$(BIN)/nbdev-test nbs --file-re '^(index|contributing)\.' --save
	$(BIN)/nbdev-clean
	tools/with_quarto.sh $(BIN)/python tools/front_pages.py

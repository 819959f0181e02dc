# Each target sets up what it needs in .venv. It needs Python 3.15 and Node.js 26.
PYTHON ?= python3
BIN := .venv/bin
export PATH := $(CURDIR)/$(BIN):$(PATH)
PIP := $(BIN)/python -m pip install --quiet --disable-pip-version-check
LOCK := $(BIN)/uv pip compile --quiet --universal --python-version 3.15 --generate-hashes --no-header --no-annotate --upgrade

.PHONY: serve site test lint bench firefox lock browser

serve: .venv/run.installed ## Build the site and serve it. PORT=9000 picks the port.
	$(BIN)/bandits serve $(if $(PORT),--port $(PORT))

site: .venv/run.installed ## Write the site into site/. SITE_URL=… says where it will be served.
	$(BIN)/bandits build --out site $(if $(SITE_URL),--site-url $(SITE_URL))

test: browser ## Run every test. ARGS=… goes to pytest.
	$(BIN)/pytest --numprocesses auto --maxprocesses 4 --dist loadfile $(ARGS)

lint: .venv/dev.installed .venv/npm.installed ## Check style and types.
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache
	$(BIN)/python -m bandits_site.typescript
	cd site_assets && npm run --silent lint

bench: browser .venv/bench.installed ## Measure speed against the targets. ONLY=startup runs one benchmark.
	$(BIN)/python benchmarks/run.py $(ONLY)

firefox: .venv/dev.installed ## Run the main path in Firefox. Needs firefox and geckodriver on PATH.
	$(BIN)/pytest tests/firefox

lock: .venv/dev.installed ## Pin the dependencies of pyproject.toml in requirements/.
	$(LOCK) pyproject.toml --output-file requirements/run.txt
	$(LOCK) --group dev --constraints requirements/run.txt --output-file requirements/dev.txt
	$(LOCK) --group bench -c requirements/run.txt -c requirements/dev.txt --output-file requirements/bench.txt

browser: .venv/dev.installed
	PYTHONPATH=tests $(BIN)/python -m support.browser

.venv/created:
	@$(PYTHON) -c 'import sys; sys.version_info >= (3, 15) or sys.exit("Python 3.15 or later is required. Try: make PYTHON=python3.15 $(MAKECMDGOALS)")'
	$(PYTHON) -m venv .venv
	@touch $@

.venv/run.installed: requirements/run.txt pyproject.toml .venv/created
	$(PIP) --require-hashes --requirement $<
	$(PIP) --no-deps --editable .
	@touch $@

.venv/dev.installed .venv/bench.installed: .venv/%.installed: requirements/%.txt .venv/run.installed
	$(PIP) --require-hashes --requirement $<
	@touch $@

.venv/npm.installed: site_assets/package-lock.json .venv/run.installed
	cd site_assets && npm ci
	@touch $@

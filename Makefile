PYTHON ?= python3
BIN := .venv/bin
PYTEST := $(BIN)/pytest --numprocesses logical --maxprocesses 4

.PHONY: run test quick lint image bench pictures browser requirements

run: .venv/.app
	$(BIN)/streamlit run app.py $(FLAGS)

test: .venv/.dev browser
	$(PYTEST) $(FLAGS)

quick: .venv/.dev
	$(PYTEST) -m "not slow" $(FLAGS)

lint: .venv/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

image: .venv/.dev
	$(BIN)/python -m tests.check_image

bench: .venv/.bench
	$(BIN)/python -m benchmarks $(FLAGS)

pictures: .venv/.dev browser
	$(BIN)/python -m docs.draw_pictures

browser: .venv/.dev
	sh tests/install-browser.sh $(BIN)

requirements: .venv/.dev
	$(BIN)/uv pip compile pyproject.toml --universal --python-version 3.11 --quiet \
		--custom-compile-command "make requirements" --output-file requirements.txt

.venv/.app: requirements.txt
	test -x $(BIN)/python || $(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --requirement requirements.txt
	touch $@

.venv/.dev: .venv/.app pyproject.toml
	$(BIN)/python -m pip install --quiet --constraint requirements.txt --editable ".[dev]"
	touch $@

.venv/.bench: .venv/.dev | browser
	$(BIN)/python -m pip install --quiet --constraint requirements.txt --editable ".[bench]"
	touch $@

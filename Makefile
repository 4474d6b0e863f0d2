PYTHON ?= python3
BIN := .venv/bin
PIP := $(BIN)/python -m pip --quiet --disable-pip-version-check

# `mip` users get their own release's compiler, so the tests run the kernel as each compiles it.
COMPILERS := 1.24.0.post2 1.24.1.post3 1.25.0.post2 1.26.0.post2 1.26.1.post2 1.27.0.post2 \
	1.28.0.post2 1.29.0.post2
PORTS := rp2 esp32

.PHONY: demo test test-all lint bench soak pico-image

demo: .venv/calfit
	$(BIN)/calfit demo

test: .venv/dev $(COMPILERS:%=.venv/compilers/%)
	$(BIN)/python -m pytest --numprocesses auto --dist worksteal -m "not slow"

test-all: test
	$(BIN)/python -m pytest --numprocesses auto --dist worksteal -m slow

lint: .venv/dev $(PORTS:%=.venv/typings/%)
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	for port in $(PORTS); do \
		MYPYPATH=.venv/typings/$$port:firmware $(BIN)/mypy --config-file firmware/mypy.ini \
			--custom-typeshed-dir .venv/typings/$$port --cache-dir .mypy_cache/$$port || exit 1; \
	done

bench: .venv/dev
	$(BIN)/python tests/benchmarks/pico.py
	$(BIN)/python tests/benchmarks/room.py
	$(BIN)/python tests/benchmarks/instructions.py
	$(BIN)/python tests/benchmarks/host.py
	$(BIN)/python tests/benchmarks/link.py

soak: .venv/dev
	$(BIN)/python tests/benchmarks/soak.py

pico-image: .venv/dev
	PYTHONPATH=tests $(BIN)/python -m support.pico

.venv/calfit: pyproject.toml
	$(PYTHON) -m venv .venv
	$(PIP) install --editable .
	touch $@

.venv/dev: .venv/calfit
	$(PIP) install --editable '.[dev,esp32]'
	touch $@

.venv/compilers/%: | .venv/calfit
	$(PIP) install --no-deps --target $@ mpy-cross==$*

.venv/typings/%: | .venv/calfit
	$(PIP) install --target $@ 'micropython-$*-stubs==1.29.*'

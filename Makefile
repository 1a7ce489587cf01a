# Needs Python 3.11 or later and Rust. Everything else is installed into .venv.

PYTHON ?= python3
BIN := .venv/bin
TOOLS := .venv/tools-installed
ENGINE := python/cotally/_engine.abi3.so
SCRIPT := python/cotally/web/form.js
WEB := $(shell find web -name node_modules -prune -o -type f ! -name '*.pyc' -print)
RUST := Cargo.toml Cargo.lock $(shell find crates -name '*.rs' -o -name Cargo.toml)

# cargo builds the bindings against this interpreter, whichever one is first on the PATH.
export PYO3_PYTHON := $(CURDIR)/$(BIN)/python
# Our back end only bundles the form's script before it calls maturin's.
export MATURIN_NO_MISSING_BUILD_BACKEND_WARNING := 1

# Most of the tests' time is compiling. So they share the release build's libraries, and only our
# own crates are built again: with overflow checks, and but for the kernels, less optimised.
CRATES := $(notdir $(wildcard crates/*))
setting = $(foreach crate,$(1),--config profile.release.package.cotally-$(crate).$(2))
TEST_PROFILE := --release $(call setting,$(CRATES),overflow-checks=true) \
    $(call setting,$(filter-out algebra bgv ot symmetric,$(CRATES)),opt-level=1)

PACKAGES := --workspace
# One more than there are cores, since many tests wait for other processes.
WORKERS = $(shell $(BIN)/python -c 'import os; print(os.cpu_count() + 1)')

.PHONY: demo build test test-rust lint

demo: build
	$(BIN)/cotally run examples/clinics.py \
	    --input visits@north=examples/data/north.csv:visits \
	    --input visits@south=examples/data/south.csv:visits \
	    --input visits@west=examples/data/west.csv:visits

# Without bytecode, which Python may be told not to write, each start takes twice as long.
build: $(SCRIPT) $(ENGINE)
	@$(BIN)/python -m compileall -q python

test-rust: $(TOOLS)
	@cargo test $(PACKAGES) --tests $(TEST_PROFILE) $(ONLY)

test: build test-rust
	$(BIN)/pytest --numprocesses $(WORKERS)

lint: $(TOOLS)
	cargo fmt --all --check
	cargo clippy --workspace --all-targets --release -- -D warnings
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache
	$(BIN)/python web/run.py task --quiet lint

$(TOOLS): pyproject.toml
	@$(PYTHON) -c 'import sys; sys.version_info >= (3, 11) or sys.exit("cotally needs Python 3.11 or later; choose one, as in: make PYTHON=python3.12")'
	test -x $(BIN)/pip || $(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet 'pip>=25.1'
	$(BIN)/python -m pip install --quiet --group dev
	touch $@

$(SCRIPT): $(TOOLS) $(WEB)
	$(BIN)/python web/run.py task --quiet bundle

$(ENGINE): $(TOOLS) $(RUST)
	@command -v cargo >/dev/null || { echo "cotally needs Rust: see https://rustup.rs" >&2; exit 1; }
	env -u CONDA_PREFIX VIRTUAL_ENV="$(CURDIR)/.venv" $(BIN)/maturin develop --release
	touch $@

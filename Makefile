PYTHON_VERSION := $(file < .python-version)
# An interpreter's path, or a version for uv to find or download.
PYTHON ?= $(PYTHON_VERSION)
# Not the copy in .venv, which may be about to be replaced.
UV ?= $(shell command -v uv | grep -v '/\.venv/' || echo .uv/bin/uv)
# More than two cores' worth, as many tests wait for a lease, a timeout or the core locks.
TEST_PROCESSES ?= 3
BIN := .venv/bin
READY := .venv/ready

.PHONY: run test lint bench lock

run: $(READY)
	@exec $(BIN)/benchyard serve --demo $(ARGS)

test: $(READY)
	$(BIN)/pytest --numprocesses $(TEST_PROCESSES) --dist loadfile --no-loadscope-reorder $(ARGS)

lint: $(READY)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

bench: $(READY)
	$(BIN)/python benchmarks/bench.py $(ARGS)

lock: $(READY)
	$(BIN)/uv pip compile pyproject.toml --group dev --extra triton --universal \
		--python-version $(PYTHON_VERSION) --no-header --no-annotate --quiet \
		--output-file requirements.lock $(ARGS)
	$(BIN)/uv pip compile tests/halide_environment/requirements.in --universal \
		--python-version 3.10 --no-header --no-annotate --quiet \
		--output-file tests/halide_environment/requirements.lock $(ARGS)

# A .venv of another Python version, or whose interpreter is gone, is replaced.
ifeq ($(findstring Python $(PYTHON_VERSION).,$(shell $(BIN)/python --version 2> /dev/null)),)
.PHONY: $(READY)
# By its real path: a benchmark's separate user cannot follow a link through a private directory.
PRINT_PYTHON = "$(UV)" run --quiet --isolated --no-project --python "$(PYTHON)" \
	python -c 'import os, sys; print(os.path.realpath(sys.executable))'
CREATE_VENV = python=$$($(PRINT_PYTHON)) && "$(UV)" venv --quiet --clear --seed --python "$$python" .venv
endif

$(READY): pyproject.toml requirements.lock
	@test -x "$(UV)" || $(MAKE) --no-print-directory .uv/bin/uv
	$(CREATE_VENV)
	"$(UV)" pip install --quiet --python $(BIN)/python --compile-bytecode --requirement requirements.lock
	"$(UV)" pip install --quiet --python $(BIN)/python --no-deps --no-build-isolation --editable .
	touch $@

# From the root directory, since here pyenv's `python3` needs the version in .python-version.
.uv/bin/uv:
	cd / && python3 -m venv --clear "$(CURDIR)/.uv"
	.uv/bin/pip install --quiet --disable-pip-version-check --constraint requirements.lock uv

# Each target sets up what it needs. Pass arguments on with ARGS, as in `make test ARGS="-k grpc"`.
PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
EMBEDDED := service/livegate/models/default
EXPORTED := runs/embedded-bundle

.PHONY: serve test lint proto bench bundle programs
.DELETE_ON_ERROR:

serve: $(VENV)/.service
	$(BIN)/livegate serve $(ARGS)

test: $(VENV)/.extra-dev programs
	$(BIN)/pytest $(ARGS)

lint: $(VENV)/.extra-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

proto: $(VENV)/.extra-dev
	$(BIN)/python proto/generate.py

bench: $(VENV)/.deepface
	$(BIN)/python -m benchmarks $(if $(CORPUS),--corpus "$(CORPUS)") $(ARGS)

# Trains the embedded models again. The old ones stay until the export has succeeded.
bundle: $(if $(CORPUS),$(VENV)/.extra-training)
	$(if $(CORPUS),,$(error name the data set: make bundle CORPUS=dir))
	$(BIN)/livegate train --preset embedded --data "$(CORPUS)" --out runs/embedded --resume \
		--method detector --method frame --method eulernet
	rm -rf $(EXPORTED)
	$(BIN)/livegate export runs/embedded --out $(EXPORTED) --name default
	rm -rf $(EMBEDDED)
	mkdir -p $(dir $(EMBEDDED))
	mv $(EXPORTED) $(EMBEDDED)

# Tests that need a missing program skip, or fail if CI is set.
programs: | $(BIN)/pip
	-@.ci/install-programs $(abspath $(VENV))/programs

$(BIN)/pip:
	$(PYTHON) -m venv $(VENV)

$(VENV)/.service: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install --editable .
	@touch $@

$(VENV)/.extra-%: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install --editable '.[$*]'
	@touch $@

$(VENV)/.deepface: $(VENV)/.extra-bench
	$(BIN)/pip install --no-deps deepface==0.0.103
	@touch $@

# Each target makes the environment that it needs. For real data: make twitter-shards TWITTER=path
PYTHON ?= python3
VENV ?= .venv
OUT ?= out
UBUNTU ?= examples/ubuntu.txt
TWITTER ?= examples/twitter.txt
LOGS ?= examples/logs
# More options for `coarsen build`, such as --force or --skip-bad.
OPTIONS ?=

BIN := $(VENV)/bin
# A path may hold spaces or quotes, and start with ~.
quoted = '$(subst ','\'',$(if $(filter ~/%,$(firstword $1)),$(subst ~/,$(HOME)/,$1),$1))'
# The examples have a folder of their own, so that trying them never stands in real data's way.
shards = $(call quoted,$(OUT)/$1$(if $(filter examples/$1.txt,$2),-example)-shards)

.PHONY: demo test lint dev ubuntu-shards twitter-shards experiment finetune check-examples pin-examples

demo: $(VENV)/.has-test
	$(BIN)/coarsen extract --scheme activity-entity $(call quoted,$(UBUNTU))

# Many tests start the command anew, which is slow without cached bytecode.
test: $(VENV)/.has-test
	PYTHONDONTWRITEBYTECODE= $(BIN)/pytest --numprocesses auto --maxprocesses 4 --dist loadfile

dev: $(VENV)/.has-dev

lint: dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

ubuntu-shards: $(VENV)/.has-test
	$(BIN)/coarsen build --config examples/ubuntu.toml $(call quoted,$(UBUNTU)) -o $(call shards,ubuntu,$(UBUNTU)) $(OPTIONS)
	$(BIN)/coarsen verify $(call shards,ubuntu,$(UBUNTU))

twitter-shards: $(VENV)/.has-test
	$(BIN)/coarsen build --config examples/twitter.toml $(call quoted,$(TWITTER)) -o $(call shards,twitter,$(TWITTER)) $(OPTIONS)
	$(BIN)/coarsen verify $(call shards,twitter,$(TWITTER))

experiment: $(VENV)/.has-torch
	$(BIN)/python -m examples.trainers.experiment $(call quoted,$(UBUNTU)) -o $(call quoted,$(OUT)/experiment) $(OPTIONS)

# On real logs: make finetune LOGS=path. OPTIONS may hold --model, --steps and --batch-size.
finetune: $(VENV)/.has-finetune
	$(BIN)/python -m examples.trainers.planning $(call quoted,$(LOGS)) -o $(call quoted,$(OUT)/finetune) $(OPTIONS)

# A change that is meant to alter the output needs `make pin-examples`.
check-examples: $(VENV)/.has-test
	for corpus in ubuntu twitter; do \
	  $(BIN)/coarsen build --config examples/$$corpus.toml -o $(OUT)/pinned/$$corpus --force && \
	  $(BIN)/coarsen verify $(OUT)/pinned/$$corpus --expect .ci/$$corpus.manifest.json || exit; \
	done

pin-examples: $(VENV)/.has-test
	for corpus in ubuntu twitter; do \
	  $(BIN)/coarsen build --config examples/$$corpus.toml -o $(OUT)/pinned/$$corpus --force && \
	  cp $(OUT)/pinned/$$corpus/manifest.json .ci/$$corpus.manifest.json || exit; \
	done

$(BIN)/python:
	$(PYTHON) -m venv $(VENV)

$(VENV)/.has-%: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --no-compile --editable '.[$*]' >&2
	@touch $@

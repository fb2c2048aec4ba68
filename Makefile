# Each target installs what it needs, into .venv and .servers. It takes Python 3.11 or later.
PYTHON ?= python3
BIN := .venv/bin
export PATH := $(CURDIR)/.servers/bin:$(CURDIR)/.servers/sbin:$(PATH)

.PHONY: help install servers demo lint test format pins model filters clean

help:  ## List the targets
	@awk -F ':.*## ' '/^[a-z]+:.*## / {printf "make %-8s %s\n", $$1, $$2}' Makefile

install: .venv/installed  ## Install byre and redis-server
	@$(BIN)/python scripts/install_servers.py redis-server

servers: .venv/installed-dev  ## Install the servers and the browser that the tests use
	@$(BIN)/python scripts/install_servers.py redis-server mediamtx mosquitto chromium initdb weed \
		$(if $(filter Linux,$(shell uname)),kube-apiserver etcd kustomize docker-compose prometheus promtool)

demo: install  ## Watch a simulated barn raise an alert with its clip
	@$(BIN)/python scripts/demo.py

lint: .venv/installed-dev  ## Check style, types and imports
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports

test: lint servers  ## Run all checks and tests
	@# More workers than cores, as many tests wait on real time; and no pools of threads.
	OMP_NUM_THREADS=1 OPENCV_FOR_THREADS_NUM=1 $(BIN)/pytest --numprocesses 3 --dist loadfile

format: .venv/installed-dev  ## Mend what style can be mended
	$(BIN)/ruff check --fix-only
	$(BIN)/ruff format

pins: .venv/installed-dev  ## Write constraints.txt anew from pyproject.toml
	$(BIN)/uv pip compile --quiet --universal --python-version 3.11 --extra dev \
		--no-header --no-annotate pyproject.toml -o constraints.txt

model: .venv/installed  ## Rebuild the shipped model; PHOTOS names the photographs' folder
	rm -rf out/fitting out/model.npz
	$(BIN)/byre simulate out/fitting --suite fitting
	$(BIN)/byre train out/fitting --from-scratch --out out/model.npz $(if $(PHOTOS),--photos "$(PHOTOS)")
	mv out/model.npz services/classify/byre_classify/

filters: .venv/installed  ## Rebuild the motion filters, with PyTorch
	$(BIN)/python -m pip install --quiet -c constraints.txt -e '.[fit]'
	mkdir -p out && rm -f out/filters.npz
	$(BIN)/byre train filters --out out/filters.npz
	mv out/filters.npz services/mhi/byre_mhi/

clean:  ## Remove all that make has made
	rm -rf .venv .servers out dist

$(BIN)/python:
	@$(PYTHON) -c 'import sys; sys.exit("Byre needs Python 3.11 or later: make PYTHON=..." if sys.version_info < (3, 11) else 0)'
	$(PYTHON) -m venv .venv

.venv/installed: pyproject.toml constraints.txt | $(BIN)/python
	$(BIN)/python -m pip install --quiet -c constraints.txt -e . py-rattler
	@touch $@

.venv/installed-dev: .venv/installed
	$(BIN)/python -m pip install --quiet -c constraints.txt -e '.[dev]'
	@touch $@

# Each target installs what it needs into this folder. PYTHON, 3.10 or later, only installs uv.
# Byre runs on the Python in .python-version, which is fetched if the machine lacks it.
PYTHON ?= python3
VERSION := $(shell cat .python-version)
BIN := .venv/bin
TOOLS := .tools/bin
INSTALL := $(TOOLS)/uv pip install --quiet --compile-bytecode --python .venv -c constraints.txt
export PATH := $(CURDIR)/.servers/bin:$(CURDIR)/.servers/sbin:$(PATH)

.PHONY: help install servers demo lint test accuracy format pins model look upright filters coats screenshots clean

help:  ## List the targets
	@awk -F ':.*## ' '/^[a-z]+:.*## / {printf "make %-12s %s\n", $$1, $$2}' Makefile

install: .venv/installed  ## Install byre and redis-server
	@$(TOOLS)/python scripts/install_servers.py redis-server

servers: .venv/installed-dev  ## Install the servers and the browser that the tests use
	@$(TOOLS)/python scripts/install_servers.py redis-server mediamtx mosquitto chromium initdb weed \
		$(if $(filter Linux,$(shell uname)),kube-apiserver etcd kustomize docker-compose prometheus promtool \
		systemd-analyze)

demo: install  ## Watch a simulated barn raise an alert with its clip
	@$(BIN)/python scripts/demo.py

lint: .venv/installed-dev  ## Check style, types and imports
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports

test: .venv/installed-dev  ## Run the checks, and all tests but those of make accuracy
	@$(MAKE) --no-print-directory --jobs 2 lint servers
	$(BIN)/python -m compileall -q -j 0 cli lab library services shared
	@# More workers than cores, as many tests wait on real time; and no pools of threads.
	OMP_NUM_THREADS=1 OPENCV_FOR_THREADS_NUM=1 $(BIN)/pytest --numprocesses 4 --dist loadfile \
		--no-loadscope-reorder

accuracy: servers  ## Run the scores and long journeys that are too slow for make test
	OMP_NUM_THREADS=1 OPENCV_FOR_THREADS_NUM=1 $(BIN)/pytest -m accuracy --numprocesses auto \
		--dist loadfile --timeout 3600 -raP

format: .venv/installed-dev  ## Mend what style can be mended
	$(BIN)/ruff check --fix-only
	$(BIN)/ruff format

pins: .venv/python-$(VERSION) .tools/installed  ## Pin the latest release of each library
	$(TOOLS)/uv pip compile --quiet --upgrade --universal --python-version $(VERSION) \
		--extra dev --group tools \
		--no-header --no-annotate pyproject.toml -o constraints.txt

model: .venv/installed  ## Rebuild the shipped SVMs; it goes on where it was stopped
	mkdir -p out && rm -f out/model.npz
	$(BIN)/byre simulate out/fitting --suite fitting
	$(BIN)/byre train out/fitting --from-scratch --out out/model.npz
	mv out/model.npz services/classify/byre_classify/mounts/

look: .venv/installed  ## Rebuild the shipped look; PHOTOS names CattleSense's photographs
	mkdir -p out && rm -f out/model.npz
	$(BIN)/byre train look "$(PHOTOS)" --class 2 --from-scratch --out out/model.npz \
		--credit "mohitksahu/CattleSense, CC-BY-4.0, labelled by its authors"
	mv out/model.npz services/classify/byre_classify/mounts/

upright: .venv/installed  ## Rebuild the check of which way up a picture is; PHOTOS as for look
	$(BIN)/python -m byre_lab.training.upright "$(PHOTOS)"

filters: .venv/installed  ## Rebuild the motion filters, with PyTorch
	$(INSTALL) -e '.[fit]'
	mkdir -p out && rm -f out/filters.npz
	$(BIN)/byre train filters --out out/filters.npz
	mv out/filters.npz services/mhi/byre_mhi/motion_filters.npz
	rm -r out/filters.npz.work

coats: .venv/installed  ## Rebuild the coat network, with PyTorch
	$(INSTALL) -e '.[fit]'
	mkdir -p out && rm -f out/coats.npz
	$(BIN)/byre train coats --out out/coats.npz
	mv out/coats.npz shared/byre_shared/vision/coats/network.npz
	rm out/coats.npz.checkpoint

screenshots: servers  ## Take the pictures of the farmer's guide again
	$(BIN)/python -m scripts.screenshots

clean:  ## Remove all that make has made
	rm -rf .venv .tools .python .servers out dist

# From another folder, since pyenv would read .python-version, and fail if it lacks that one.
.tools/installed: constraints.txt
	cd / && $(PYTHON) -m venv --clear "$(CURDIR)/.tools"
	$(TOOLS)/python -m pip install --quiet -c constraints.txt uv py-rattler
	@touch $@

# Named after the version, so that a .venv of another Python is made anew.
.venv/python-$(VERSION): | .tools/installed
	python="$$($(TOOLS)/python scripts/find_python.py)" && rm -rf .venv && \
		$(TOOLS)/uv venv --quiet --python "$$python" .venv
	@touch $@

.venv/installed: pyproject.toml constraints.txt .venv/python-$(VERSION) | .tools/installed
	$(INSTALL) -e .
	@touch $@

.venv/installed-dev: .venv/installed
	$(INSTALL) -e '.[dev]'
	@touch $@

PYTHON ?= python3
BIN := .venv/bin
export PATH := $(CURDIR)/$(BIN):$(PATH)
# Labs mostly wait for Slurm, so more of them than cores can run at once.
TEST_LABS ?= 3
PYTEST := $(BIN)/pytest -n $(TEST_LABS) --dist load --maxschedchunk 1 --durations 10
PIP := $(BIN)/python -m pip install --quiet --no-compile
# Halves the start of every playbook where PYTHONDONTWRITEBYTECODE is set. It leaves out the
# hundred collections that come along with community.docker.
COMPILE := $(BIN)/python -m compileall -qq -j 0 -x 'ansible_collections|ansible_test' .venv/lib src plugins || true

.PHONY: lab setup host test-host lint test test-all bench soak pins

lab: setup
	$(BIN)/ansible-playbook lab.yml $(ARGS)

setup: .venv/installed

test: lint test-host
	$(PYTEST) -m "not slow"

test-all: lint test-host
	$(PYTEST)

bench: setup
	$(BIN)/python benchmarks/bench.py $(ARGS)

soak: .venv/installed-dev
	$(BIN)/pytest soak -v $(ARGS)

lint: .venv/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache
	$(BIN)/ansible-lint --offline
	$(BIN)/shellcheck -x .ci/run scripts/* roles/image/files/bin/* roles/image/files/install roles/image/files/*-* roles/image/files/*.bash \
	  roles/image/packages/* scenarios/*/*.sh examples/roles/*/files/*.sh \
	  roles/client/files/* examples/clients/*/*.sh benchmarks/bare-start src/slurmlab/data/relay.sh

host:
	@sh scripts/prepare-host $(PYTHON)

test-host:
	@sh scripts/prepare-host $(PYTHON) test

# A .venv holds its checkout's path. After a move it is broken, and in a copy it runs the original.
ELSEWHERE := $(shell test -e .venv/installed && \
  ! grep -qsxF "$$(pwd -P)/src" .venv/lib/python*/site-packages/*slurmlab*.pth && echo yes)
ifdef ELSEWHERE
.PHONY: .venv/installed
endif

.venv/installed: pyproject.toml requirements/run.txt | host
ifdef ELSEWHERE
	@echo "This checkout was moved or copied, so its .venv is made anew."
	rm -rf .venv
endif
	$(PYTHON) -m venv .venv
	$(PIP) -r requirements/run.txt
	$(PIP) --no-deps -e .
	@$(COMPILE)
	touch $@

.venv/installed-dev: requirements/dev.txt .venv/installed
	$(PIP) -r requirements/dev.txt
	@$(COMPILE)
	touch $@

# For maintainers; needs uv.
PIN := uv pip compile --quiet --universal --python-version 3.11 --no-header --no-annotate
pins:
	$(PIN) pyproject.toml --extra ssh -c requirements/limits.txt -o requirements/run.txt
	$(PIN) pyproject.toml --extra dev -c requirements/run.txt -o requirements/dev.txt

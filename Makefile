PYTHON ?= python3
STACK ?= eks
BIN := .venv/bin
INSTALL := $(BIN)/python -m pip install --quiet --disable-pip-version-check --constraint constraints.txt --editable
# Nothing in the sandbox writes bytecode, so each of its hundreds of Python processes would compile ours anew.
PYTEST := $(BIN)/python -m compileall -q components policies sandbox && GOGC=400 $(BIN)/pytest

.PHONY: demo tools test test-long test-oldest test-release quick conformance bench lint docs install

demo: .venv/.installed  ## Bring STACK up and down on the simulated cloud; VERBOSE=1 shows Pulumi's log
	@$(BIN)/firstup demo --stack "$(STACK)" $(if $(filter-out 0,$(VERBOSE)),--verbose)

tools: .venv/.installed  ## The current Pulumi engine and the real Kubernetes plugin, in .tools
	@$(BIN)/python -m tools.build

test: .venv/.installed-dev  ## The tests, on the real engine too
	$(PYTEST) -m "not long and not conformance and not release" --numprocesses 4 --maxschedchunk 1

test-long: .venv/.installed-dev  ## More shapes of cluster, the examples, rehearsals and the simulator's own stacks
	$(PYTEST) -m "long and not release" --numprocesses 4 --maxschedchunk 1

test-oldest: .venv/.installed-dev  ## The shipped stacks, the pack and the gates on the oldest engine, with stand-ins
	export FIRSTUP_TOOLS=none && $(PYTEST) -m oldest_engine --numprocesses 4 --maxschedchunk 1

test-release: .venv/.installed-dev  ## What is too slow for CI: the pack's advice on each sample, random edits and long tours
	$(PYTEST) -m release --numprocesses 3 --maxschedchunk 1

quick: .venv/.installed-dev  ## Unit tests, for daily work
	$(PYTEST) -m "not slow and not engine and not conformance" --numprocesses 2 --dist worksteal \
		--ignore tests/conformance --ignore tests/manual --ignore tests/policies/test_shared.py

conformance: .venv/.installed-dev  ## The long runs with judges from outside, such as the real AWS provider
	$(PYTEST) -m conformance --numprocesses 4 --dist loadfile

bench: .venv/.installed-dev tools  ## The figures of docs/internals/performance.md; BENCH names some of them
	$(BIN)/python -m benchmarks $(BENCH)

lint: .venv/.installed-dev  ## Style, types and the direction of imports
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/mypy --package benchmarks
	$(BIN)/mypy --package tools
	$(BIN)/mypy __main__.py
	$(BIN)/mypy policies/__main__.py
	$(BIN)/lint-imports

docs: .venv/.installed-dev  ## All that is generated: the TypedDicts, the schema and the reference pages
	$(BIN)/python -m tools.dicts
	$(BIN)/python -m tools.policy_paths > components/firstup/aws/policy_paths.txt
	$(BIN)/python -m tools.reference
	$(BIN)/python -m firstup_policies.reports.manual > docs/reference/rules.md

install: .venv/.installed  ## Just the virtualenv, for a real cloud

$(BIN)/pip:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "firstup needs Python 3.11 or later. Name one: make PYTHON=python3.12")'
	$(PYTHON) -m venv .venv

.venv/.installed: pyproject.toml constraints.txt | $(BIN)/pip
	@echo "Installing firstup into .venv, which takes a minute or two."
	@$(INSTALL) ".[all]"
	@touch $@

.venv/.installed-dev: pyproject.toml constraints.txt | $(BIN)/pip
	@echo "Installing firstup and its test tools into .venv, which takes a minute or two."
	@$(INSTALL) ".[all,dev]"
	@touch $@ .venv/.installed

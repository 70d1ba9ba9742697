PYTHON ?= python3
BIN := .venv/bin
PEERS := .venv/peers
LOWEST := .venv/lowest

.PHONY: demo test test-slow lint lowest bench programs bytecode

demo: .venv/installed bytecode
	@$(BIN)/arena tournament tournaments/demo.toml

test: .venv/dev-installed programs bytecode
	$(BIN)/pytest -q -n 3 --dist loadfile -m "not slow"

test-slow: .venv/dev-installed programs bytecode
	$(BIN)/pytest -q -n 3 --dist loadfile -m slow

lint: .venv/dev-installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/mypy --platform win32 --cache-dir .mypy_cache/win32 --exclude "system/(linux|posix)/" arena protocol bots
	$(BIN)/lint-imports

# Plays the demo on the lowest versions that pyproject.toml allows, which pip cannot choose and uv can.
# Use Python 3.11 or 3.12: the oldest numpy has no wheels for a later one.
lowest:
	$(PYTHON) -m venv --clear $(LOWEST)
	$(LOWEST)/bin/pip install --quiet --disable-pip-version-check uv
	$(LOWEST)/bin/uv pip install --quiet --python $(LOWEST) --resolution lowest-direct --compile-bytecode \
		--editable '.[web,cluster,rl]'
	$(LOWEST)/bin/python -c 'import arena.web.site.server, arena.workers.cluster, arena.env.all_seats, arena.env.one_seat'
	cp tournaments/demo.toml $(LOWEST)
	$(LOWEST)/bin/arena tournament $(LOWEST)/demo.toml

bench: .venv/dev-installed $(PEERS)/installed bytecode
	$(BIN)/python -m benchmarks.speed $(PEERS)/bin/python
	$(BIN)/python -m benchmarks.learning $(PEERS)/bin/python

# The tests drive Chromium, and run the starters on node and four compilers.
programs:
	@.ci/install-programs

# A bot cannot write bytecode from its sandbox, so each would compile the kit anew.
bytecode: .venv/installed
	@$(BIN)/python -m compileall -q arena protocol/arena_bot

.venv/installed: pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --disable-pip-version-check --editable .
	@touch $@

.venv/dev-installed: .venv/installed
	$(BIN)/pip install --quiet --disable-pip-version-check --editable '.[dev]'
	@touch $@

$(PEERS)/installed: benchmarks/peers/requirements.txt
	$(PYTHON) -m venv $(PEERS)
	$(PEERS)/bin/pip install --quiet --disable-pip-version-check --requirement $<
	@touch $@

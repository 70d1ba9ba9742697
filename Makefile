PYTHON ?= python3
BIN := .venv/bin
PEERS := .venv/peers
LOWEST := .venv/lowest
RELEASE := .venv/release
RELEASE_COMMIT := e9501aa
PORTABLE := tests/bots/test_portability.py tests/bots/test_projects.py tests/games/test_recorded.py \
	tests/results/test_move_logs.py tests/test_api.py tests/test_frozen.py tests/test_requests.py

.PHONY: demo test test-slow test-windows lint lowest bench programs bytecode

demo: .venv/installed bytecode
	@$(BIN)/arena tournament tournaments/demo.toml

test: .venv/dev-installed programs bytecode
	$(BIN)/pytest -q -n 3 --dist loadfile -m "not slow and not wine"

test-slow: .venv/dev-installed programs bytecode
	$(BIN)/pytest -q -n 3 --dist loadfile -m slow

# A Windows Python does not start under Wine if one of its streams is an ordinary file, hence the pipes.
test-windows: SHELL := bash -o pipefail
test-windows: .venv/windows/installed programs bytecode
	true | .ci/windows python -m compileall -q arena protocol 2>&1 | cat
	true | .ci/windows python -m pytest -q -p no:cacheprovider tests/systems/test_authors_path.py 2>&1 | cat
	true | .ci/windows python -m pytest -q -p no:cacheprovider -m "not slow" $(PORTABLE) 2>&1 | cat
	$(BIN)/pytest -q -m wine

lint: .venv/dev-installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/mypy --platform win32 --cache-dir .mypy_cache/win32 --exclude "system/(linux|posix)/" arena bots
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

bench: .venv/dev-installed $(PEERS)/installed $(RELEASE)/installed bytecode
	$(BIN)/python -m benchmarks.speed $(PEERS)/bin/python
	$(BIN)/python -m benchmarks.learning $(PEERS)/bin/python
	$(BIN)/python -m benchmarks.release $(RELEASE)/bin/python
	$(BIN)/python -m benchmarks.bare_loop
	$(BIN)/python -m benchmarks.settling_check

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

.venv/windows/installed: .venv/dev-installed .ci/windows
	@.ci/windows --set-up
	@touch $@

$(RELEASE)/installed:
	$(PYTHON) -m venv $(RELEASE)
	git archive --prefix source/ $(RELEASE_COMMIT) | tar -x -C $(RELEASE)
	$(RELEASE)/bin/pip install --quiet --disable-pip-version-check --editable '$(RELEASE)/source[web]' psutil
	$(RELEASE)/bin/python -m compileall -q $(RELEASE)/source/arena $(RELEASE)/source/protocol/arena_bot
	@touch $@

$(PEERS)/installed: benchmarks/peers/requirements.txt
	$(PYTHON) -m venv $(PEERS)
	$(PEERS)/bin/pip install --quiet --disable-pip-version-check --requirement $<
	@touch $@

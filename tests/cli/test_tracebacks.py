"""A log as its author should read it, wherever arena and Python are installed."""

import pytest

from arena.checks.tracebacks import in_own_paths, last_exception

PYTHON_LOG = """\
thinking
Traceback (most recent call last):
  File "helper.py", line 9, in first
KeyError: 1

During handling of the above exception, another exception occurred:

Traceback (most recent call last):
  File "main.py", line 5, in <module>
    run(choose)
  File "{kit}/arena_bot/_loop.py", line 63, in run
    move = choose(request)
           ^^^^^^^^^^^^^^^
  File "main.py", line 4, in choose
    return random.choice([])
  File "{python}/random.py", line 373, in choice
    raise IndexError('Cannot choose from an empty sequence')
IndexError: Cannot choose from an empty sequence
"""
NODE_LOG = """\
TypeError: Invalid URL
    at new URL (node:internal/url:806:29)
    at choose (bot.js:7:3)
    at Object.<anonymous> (bot.js:9:1)
"""


@pytest.mark.parametrize(
    ("kit", "python"),
    [
        ("/srv/cup/venv/lib/python3.12/site-packages", "/usr/lib64/python3.12"),
        ("/srv/the cup/arena/protocol", "/srv/my python/lib/python3.13t"),
    ],
)
def test_a_traceback_keeps_the_bots_own_lines_and_none_of_the_servers_folders(kit, python):
    log = in_own_paths(PYTHON_LOG.format(kit=kit, python=python))
    assert 'run(choose)\n  File "main.py", line 4' in log
    assert 'File "<python>/random.py", line 373' in log
    assert "/srv" not in log and "/usr" not in log
    assert last_exception(log) == "IndexError: Cannot choose from an empty sequence (main.py, line 4)"


def test_a_bots_temporary_folder_is_called_by_its_variable():
    assert in_own_paths("no /var/tmp/arena-run-x_1/scratch/tmpab12/a.txt") == "no $TMPDIR/a.txt"


@pytest.mark.parametrize(
    ("log", "exception"),
    [(NODE_LOG, "TypeError: Invalid URL (bot.js, line 7)"), ("Error: my own words\n", ""), ("", "")],
)
def test_only_a_real_exception_is_found(log, exception):
    assert last_exception(log) == exception


@pytest.mark.parametrize(
    "line",
    [
        '  File "/srv/cup/venv/lib/python3.12/site-packages/numpy/core.py", line 3, in add\n    a + b\n',
        '  File "/srv/tmp/arena-run-x_1/bots/0123456789ab-01234567/main.py", line 3, in add\n',
        "    at add (/srv/tmp/arena-run-x_1/bots/0123456789ab-01234567/main.js:7:3)\n    at a\n",
        "/srv/tmp/arena-run-x_1/bots/0123456789ab-01234567/data.txt: no such file\n",
    ],
)
def test_a_log_that_is_cut_within_a_path_shows_none_of_it(line):
    for start in range(line.index("/srv"), line.index("/srv") + 40):
        log = in_own_paths(line[start:] + "KeyError: 1\n")
        assert log.endswith("KeyError: 1\n")
        assert not any(part in log for part in ("cup", "venv", "-packages", "arena-run", "01234567")), start


def test_a_traceback_from_windows_is_read_alike():
    log = (
        '  File "C:\\Temp\\arena-run-x_1\\bots\\0123456789ab-01234567\\main.py", line 4, in choose\r\n'
        '  File "C:\\My Python\\Lib\\random.py", line 373, in choice\r\nIndexError: empty\r\n'
    )
    assert last_exception(in_own_paths(log)) == "IndexError: empty (./main.py, line 4)"

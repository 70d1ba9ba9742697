"""The formats of the standings, in which bots' names, notes and logs stay text."""

import csv
import io
import os
import pty
import subprocess

import pytest
from markdown_it import MarkdownIt

from tests.support import ARENA, arena, write, write_config

FORMULA, MARKUP, ESCAPE = "=SUM(A1)", "<b>*x*|[a](b)", "\x1b[2Jwipe"
NOISY = """
    from arena_bot import run

    def choose(request):
        if request.state:
            raise SystemExit("\\x1b]0;title\\x07 in the log")
        request.state["seen"] = request.note = "\\x1b[31m[red]in a note"
        return request.legal[0]

    run(choose)
"""


@pytest.fixture(scope="module")
def config(tmp_path_factory):
    folder = tmp_path_factory.mktemp("names")
    write(folder / "noisy.py", NOISY)
    paths = {FORMULA: "builtin:random", MARKUP: "builtin:greedy", ESCAPE: "noisy.py"}
    bots = [{"name": name, "path": path} for name, path in paths.items()]
    config = write_config(folder, bots, seats=3, deals=1, rules={"target": 50})
    arena("tournament", config)
    return config


@pytest.mark.parametrize("command", [["results"], ["games"], ["replay", 1], ["debug", 1]], ids=str)
def test_no_control_character_reaches_the_terminal(config, command):
    done = arena(command[0], config, *command[1:], status=int(command[0] == "debug"))
    assert "\\x1b[2Jwipe" in done.stdout
    assert not {"\x1b", "\x07"} & set(done.stdout + done.stderr)


def test_csv_holds_no_formula(config):
    rows = list(csv.DictReader(io.StringIO(arena("results", config, "--format", "csv").stdout)))
    assert {row["bot"] for row in rows} == {f"'{FORMULA}", MARKUP, "\\x1b[2Jwipe"}


def test_markdown_renders_names_as_text(config):
    html = MarkdownIt().enable("table").render(arena("results", config, "--format", "markdown").stdout)
    assert html.count("<tr>") == 4 and ">&lt;b&gt;*x*|[a](b)</td>" in html


def test_a_terminal_gets_a_progress_bar_and_stdout_only_the_standings(tmp_path):
    config = write_config(tmp_path, ["builtin:random", "builtin:greedy"], deals=20)
    ours, theirs = pty.openpty()
    env = os.environ | {"TERM": "xterm"}
    with subprocess.Popen(
        [*ARENA, "tournament", config], stdout=subprocess.PIPE, stderr=theirs, env=env
    ) as run:
        os.close(theirs)
        with os.fdopen(ours, "rb", buffering=0) as terminal:
            shown = b""
            while b"decisions a second" not in shown:
                shown += terminal.read(4096)
            output = run.communicate()[0].decode()
    assert b"/40 games" in shown and b"left" in shown
    assert (
        output.startswith("cup: ethiopian-crazy, 40 games") and "greedy is really ahead of random" in output
    )

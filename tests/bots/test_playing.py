"""Which of several scripts and projects in a hand-in is the bot."""

import pytest

from arena.bots.upload import upload_snapshot
from arena.errors import BadInput
from tests.bots.test_projects import CARGO, JS, PLAYS, starter, starters
from tests.bots.test_snapshot import zipped

STARTER = starter("starter.py")
EDITED = STARTER + "# mine\n"
IN_MAIN = "from arena_bot import run\ndef main():\n    run(max)\nif __name__ == '__main__':\n    main()\n"
BY_HAND = "import sys\nwhile sys.stdin.read(1):\n    send({'type': 'ready'})\n"
CPP = starters("cpp")


def chosen(files):
    return upload_snapshot("bot", "bot.zip", zipped(files)).bot.command[-1]


@pytest.mark.parametrize("bot", [STARTER, EDITED, PLAYS, IN_MAIN], ids=["starter", "edited", "bare", "main"])
@pytest.mark.parametrize(
    "scratch",
    [
        "import arena\nfrom my_bot import choose\nprint(choose(arena.new_game('crazy-eights').request()))",
        "from arena_bot import rank, run\nimport my_bot\nprint('run(choose) is ready')",
        "import my_bot\ndef run():\n    my_bot.choose(0)\ndef main():\n    run()\nmain()",
        "import unittest, my_bot\ndef test_it():\n    my_bot.main()\nunittest.main()",
        "import unittest, my_bot\nunittest.TextTestRunner().run(0)",
        "from subprocess import run\nimport my_bot, cProfile\nrun(['ls']), cProfile.run('0')",
    ],
)
def test_a_script_that_only_imports_the_bot_is_not_the_bot(bot, scratch):
    assert chosen({"my_bot.py": bot, "try_it.py": scratch}) == "./my_bot.py"


@pytest.mark.parametrize(
    "files",
    [
        {"new.py": PLAYS, "old.py": PLAYS, "try_it.py": "import old, new\nold.choose(0), new.choose(0)"},
        {"new.py": BY_HAND, "old.py": BY_HAND, "try_it.py": "import old, new"},
        {"new.js": JS, "old.js": JS, "try_it.js": "require('./old'); require('./new');"},
    ],
)
def test_a_script_that_imports_two_bots_does_not_choose_between_them(files):
    with pytest.raises(BadInput, match=r"several scripts: new\..., old\."):
        chosen(files)


@pytest.mark.parametrize(
    ("launcher", "module"),
    [
        ("from arena_bot import run\nfrom plan import choose\nrun(choose)", EDITED),
        ("from arena_bot import run\nfrom plan import choose\nrun(choose)", STARTER),
        ("import arena_bot as kit, plan\nkit.run(plan.choose)", EDITED),
        ("from arena_bot import run as go\nimport plan\ngo(plan.choose)", EDITED),
        ("import plan\nplan.run(plan.choose)", EDITED),
        ("from plan import *\nrun(choose)", EDITED),
        ("from plan import main\nmain()", IN_MAIN),
        ("import plan\nplan.A().run()", "from arena_bot import run\nclass A:\n def run(self):\n  run(max)"),
    ],
    ids=lambda text: text[:40],
)
def test_a_launcher_is_the_bot(launcher, module):
    assert chosen({"play.py": launcher, "plan.py": module, "plot.py": "import plan"}) == "./play.py"


def test_a_script_that_has_the_protocol_in_a_module_is_the_bot():
    wire = "def loop(choose):\n    send({'type': 'ready'})"
    assert chosen({"play.py": "import wire\nwire.loop(max)", "wire.py": wire}) == "./play.py"


@pytest.mark.parametrize(
    "tool",
    [
        {"benchmark.py": "import subprocess\nsubprocess.run(['./bot'])", "bot": "\x7fELF"},
        {"build.py": "import os\nos.system('g++ bot.cpp')"},
        {"compare.py": "import subprocess\nsubprocess.run(['make']), subprocess.run(['arena', 'compare'])"},
        {"analyse.py": "import sys, subprocess, msgpack\nprint(sys.stdin.read())"},
        {"odds.py": "from arena_bot import PACK\nprint(len(PACK))"},
        {"starter.py": STARTER},
    ],
    ids=lambda files: next(iter(files)),
)
def test_a_tool_does_not_beat_the_project_that_plays(tool):
    assert chosen(CPP | tool) == "./bot"
    cargo = starters("rust", "src/", bot="main.rs") | {"Cargo.toml": CARGO}
    assert chosen(cargo | tool) == "./target/release/ant"


@pytest.mark.parametrize(
    "files",
    [
        {"ant.py": PLAYS},
        {"ant.py": BY_HAND},
        {"ant.py": "import lib.plan", "lib/plan.py": PLAYS},
        {"contest.py": "import subprocess\nsubprocess.run(['./fast'])", "fast": "\x7fELF"},
        {"build_and_run.py": "import os\nos.system('c++ *.c* -o $TMPDIR/a && $TMPDIR/a')"},
        {"ant.py": "import os, sys\nos.execv(sys.argv[1], sys.argv[1:])"},
    ],
    ids=lambda files: next(iter(files)),
)
def test_a_script_that_plays_or_starts_the_project_stays_the_bot(files):
    assert chosen(CPP | files) == f"./{next(iter(files))}"

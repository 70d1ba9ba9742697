"""The handout: what it holds, what it keeps back, and its way back as a hand-in."""

import io
import re
import shlex
import shutil
import tomllib
import zipfile

import pytest

from arena.bots.snapshot import Recipe, take_snapshot
from arena.bots.tree import DiskFolder
from arena.bots.upload import upload_snapshot
from arena.classroom.hand_in import Work
from arena.classroom.handout import handout
from arena.config import load_config
from arena.errors import BadInput
from arena.registry.listing import listed_bots
from arena.rubric import read_rubric
from arena.shipped import PYTHON_STARTER
from tests.support import ROOT, arena, write

GAMES = ROOT / "tournaments" / "games"
GAME = (GAMES / "connect_four.py").read_text()
STARTER = PYTHON_STARTER.read_text()
BOT = "from arena_bot import run\nrun(lambda request: request.legal[0])\n"
CONFIG = """
    # A secret remark.
    variant = "secret/connect_four.py"
    deals = 3
    opening_moves = 0
    seed = 987654321
    results = "secret.db"
    closes = 2099-01-01T00:00:00Z
    anchors = ["so hard", "greedy", "secret tuned", "secret built"]
    bots = [
      { name = "so hard", path = "builtin:random", args = ["--level", "3"] },
      { name = "secret stand-in", path = "builtin:random" },
      { name = "secret tuned", path = "builtin:random", args = ["/secret/weights"] },
      { name = "secret built", path = "builtin:random", command = ["secret"] },
      "secret/greedy.py",
      "secret/none yet/*",
    ]

    [limits]
    move_ms = 10000

    [extensions]
    secret = 2099-02-01T00:00:00Z

    [grading]
    check = 40
    beat = [{ bot = "so hard", share = [0, 0.6], points = 30 }, { bot = "greedy", share = 0.5, points = 15 }]
    faults = { share = 0.01, points = 10 }
    rank = [{ top = 3, points = 5 }]
    late = { per_day = 0.1 }
    exclude = ["secret"]
    adjust = [{ student = "secret", points = 5, reason = "secret" }]
"""


@pytest.fixture
def cup(tmp_path):
    write(tmp_path / "secret" / "connect_four.py", GAME)
    return write(tmp_path / "cup.toml", CONFIG)


def zipped(files):
    archive = io.BytesIO()
    with zipfile.ZipFile(archive, "w") as packed:
        for name, content in files.items():
            packed.writestr(name, content)
    return archive.getvalue()


def test_it_has_the_terms_and_the_public_rubric_and_nothing_secret(cup, tmp_path):
    folder = tmp_path / "out"
    assert "15 points" in arena("new", "--handout", folder, "--config", cup).stderr
    files = {path.name: path.read_text() for path in folder.iterdir()}
    assert files.keys() == {"README.md", "RULES.md", "contest.toml", "connect_four.py", "my_bot.py"}
    assert not re.search(f"secret|987654321|{tmp_path.name}", str(files))
    assert "greedy" not in files["contest.toml"] + files["README.md"]
    assert "Four of yours in a line win" in files["RULES.md"] and "2099-01-01 00:00 UTC" in files["README.md"]
    real, copy = load_config(cup), load_config(folder / "contest.toml")
    assert copy.terms == real.terms and copy.format.anchors == ("so hard",)
    assert read_rubric(copy).lines == [line for line in read_rubric(real).lines if "greedy" not in line.label]
    commands = {each.name: each.snapshot().bot.command for each in listed_bots(copy)}
    assert commands.keys() == {"random", "so hard"} and commands["so hard"][-2:] == ("--level", "3")


def test_it_goes_only_into_an_empty_folder(cup, tmp_path):
    assert "is not empty" in arena("new", "--handout", tmp_path, "--config", cup, status=2).stderr
    assert "exists already" in arena("new", "--handout", cup, "--config", cup, status=2).stderr
    assert "--config CONFIG" in arena("new", "--handout", tmp_path / "out", status=2).stderr
    assert not (tmp_path / "out").exists() and not (tmp_path / "README.md").exists()


def test_its_rules_name_the_partners_and_need_no_other_page(tmp_path):
    rules = handout(load_config(GAMES / "whist.toml"))["RULES.md"].decode()
    assert "Seat 0 and seat 2 against seat 1 and seat 3." in rules
    files = handout(load_config(write(tmp_path / "cup.toml", 'variant = "crazy-eights"')))
    assert b".md" not in files["RULES.md"] and b"arena grade" not in files["README.md"]
    assert "grading" not in tomllib.loads(files["contest.toml"].decode())


@pytest.mark.slow
def test_a_student_runs_each_of_its_commands_and_hands_in_the_folder(cup, tmp_path):
    folder = tmp_path / "hand-ins" / "ann"
    arena("new", "--handout", folder, "--config", cup)
    write(folder / "my_bot.py", BOT)
    lines = re.findall("^arena (.*)", (folder / "README.md").read_text(), re.MULTILINE)
    said = {line.split()[0]: arena(*shlex.split(line), input="q\n", cwd=folder).stdout for line in lines}
    assert said.keys() == {"play", "check", "compare", "grade"} and "of 80." in said["grade"]
    arena("check", ".", "--config", "contest.toml", cwd=folder)

    shutil.copy(GAMES / "connect_four.py", tmp_path)
    contest = write(tmp_path / "class.toml", 'variant = "connect_four.py"\n[limits]\nmove_ms = 10000')
    assert "entered" in arena("import", folder.parent, "--to", contest).stdout
    assert "Entered bea" in arena("submit", folder, "--to", contest, "--name", "bea").stdout


@pytest.mark.parametrize(
    ("files", "script"),
    [
        ({"bot.py": BOT, "connect_four.py": GAME}, "bot.py"),
        ({"a/my_bot.py": BOT, "a/game.py": GAME.replace("\n", "\r\n"), "a/contest.toml": ""}, "my_bot.py"),
        ({"my_bot.py": STARTER, "game.py": GAME}, "my_bot.py"),
        ({"my_bot.py": STARTER, "game.py": GAME, "mine.js": "//"}, "mine.js"),
        ({"my_bot.py": STARTER, "game.py": GAME, "src/mine.py": BOT}, "mine.py"),
        ({"my_bot.py": STARTER, "game.py": GAME, "c/bot.toml": 'command = ["./bot"]', "c/bot": "#!"}, "bot"),
        ({"game.py": GAME, "bot.zip": zipped({"inner.py": BOT})}, "inner.py"),
        ({"my_bot.py": BOT, "handout.zip": zipped({"my_bot.py": STARTER, "game.py": GAME})}, "my_bot.py"),
        ({"my_bot.py": STARTER, "my_bot (1).py": BOT, "game.py": GAME}, "my_bot (1).py"),
        ({"both.py": GAME + BOT, "game.py": GAME}, "both.py"),
        ({"both.py": GAME + BOT, "lib/helper.py": "pass"}, "both.py"),
    ],
)
def test_what_was_handed_out_is_not_a_second_bot(tmp_path, files, script):
    with zipfile.ZipFile(io.BytesIO(zipped(files))) as packed:
        packed.extractall(tmp_path)
    snapshots = [
        take_snapshot("ann", tmp_path, Recipe()),
        upload_snapshot("ann", "ann.zip", zipped(files)),
        Work((), "ann", lambda: DiskFolder(tmp_path)).snapshot("ann"),
    ]
    assert [each.bot.command[-1] for each in snapshots] == [f"./{script}"] * 3


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({"one.py": BOT, "two.py": BOT, "game.py": GAME}, "several scripts: one.py, two.py. "),
        ({"game.py": GAME, "README.md": ""}, "holds a game, game.py, and no bot"),
        ({"bot.py": "pass", "own.py": "class Game: pass\nclass Mine(Game): pass"}, "several scripts"),
    ],
)
def test_it_still_never_guesses(files, message):
    with pytest.raises(BadInput, match=message):
        upload_snapshot("ann", "ann.zip", zipped(files))

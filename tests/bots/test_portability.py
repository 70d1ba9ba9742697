"""A bot is the same on every system, or its check says what would differ."""

import io
import zipfile

import pytest
from msgspec.structs import replace

from arena.bots.snapshot import Snapshot
from arena.bots.upload import upload_snapshot
from arena.checks.portability import portability_problems
from arena.registry.versions import as_stored
from tests.bots.test_projects import PLAYS, checked, taken
from tests.bots.test_snapshot import zipped

PROJECT = {
    "bot.toml": 'build = ["make"]\ncommand = ["./bot"]\n',
    "Makefile": "bot: bot.c\n\tcc -o bot bot.c\n",
    "bot.c": "int main() {\n}\n",
    "Z.md": "Notes\n",
    "tools/a.py": "#!/usr/bin/env python3\n",
}
FILES = {"main.py": "pass", "plan.py": "", "weights.txt": "", "data/book.txt": "", "Random.py": ""}


def uploaded(files):
    return upload_snapshot("bot", "bot.zip", zipped(files))


def executable(name):
    member = zipfile.ZipInfo(name)
    member.external_attr = 0o100755 << 16
    return member


def test_a_checkout_that_was_built_on_windows_has_the_same_version():
    on_linux = uploaded({executable(name): text for name, text in PROJECT.items()})
    files = {name: text.replace("\n", "\r\n") for name, text in reversed(PROJECT.items())}
    files |= {
        "bot.exe": b"MZ",
        "bot.o": b"\x64\x86",
        "Thumbs.db": "",
        "env/pyvenv.cfg": "",
        "env/Scripts/a": "",
    }
    on_windows = uploaded({name.replace("/", "\\"): text for name, text in files.items()})
    assert on_windows.bot == on_linux.bot and on_windows.left_out == ("bot.exe", "bot.o")
    with zipfile.ZipFile(io.BytesIO(on_windows.archive)) as archive:
        assert archive.getinfo("tools/a.py").external_attr >> 16 & 0o100


def test_the_line_ends_of_data_count():
    assert uploaded(FILES | {"weights.txt": "1\n"}).bot != uploaded(FILES | {"weights.txt": "1\r\n"}).bot


def test_a_bot_keeps_the_version_under_which_an_earlier_release_stored_it():
    files = PROJECT | {"bot.c": "int main() {\r\n}\r\n", "bot.exe": b"MZ"}
    today = uploaded(files)
    stored = Snapshot(replace(today.bot, version="0123456789ab"), zipped(files | {"tools/": ""}))
    assert as_stored(today, [stored]) is stored
    assert as_stored(uploaded(files | {"bot.c": "int main;"}), [stored]) is not stored


@pytest.mark.parametrize(
    ("files", "words"),
    [
        (
            {"main.py": "\nopen('Weights.txt')"},
            "main.py, line 2, names Weights.txt, and the bot has weights.txt",
        ),
        ({"main.py": "BOOK = r'data\\book.txt'"}, "folders are divided by / there"),
        ({"main.py": "open('Data\\\\book.txt')"}, "divided by / and letter case"),
        ({"main.py": "open(f'Data/{name}.txt')"}, "the bot has data."),
        ({"plan.py": "os.path.join(here(), 'data', 'Book.txt')"}, "the bot has data/book.txt"),
        ({"main.py": "def later():\n    import Plan"}, "names Plan, and the bot has plan.py"),
        ({"a.js": "require('./Wire')", "wire.js": ""}, "the bot has wire.js"),
        ({"a.c": '#include "Wire.h"', "wire.h": ""}, "the bot has wire.h"),
        ({"a.rs": "mod wire;", "Wire.rs": ""}, "the bot has Wire.rs"),
        ({"Makefile": "a: A.c", "a.c": ""}, "Makefile names A.c"),
        ({"bot.toml": "command = ['{python}', 'Main.py']"}, "Its command names Main.py"),
        ({"bot.toml": "args = ['data\\book.txt']"}, "folders are divided by /"),
        ({"bot.toml": "command = ['py', 'main.py']"}, "runs py, which only Windows has"),
        ({"bot.toml": "build = ['cc', '-o', 'bot']\ncommand = ['./bot.exe']"}, "runs ./bot.exe"),
        ({"bot.toml": "build = ['cc', '-o', 'bot']\ncommand = ['.\\bot']"}, "folders are divided by /"),
        ({"bot.toml": "command = ['java', '-cp', '.;a.jar', 'Bot']"}, "; in a class path"),
        ({"bot.toml": "build = ['sh', 'a.sh']", "a.sh": "make\r\n"}, "a.sh has Windows line ends"),
        ({"Weights.txt": ""}, "Weights.txt and weights.txt are one file"),
        ({"data/aux.txt": ""}, "Windows allows no file named data/aux.txt"),
        ({"12:30.log": ""}, "Windows allows no file"),
    ],
)
def test_what_would_fail_on_another_system_is_named(files, words):
    (problem,) = portability_problems(uploaded(FILES | files))
    assert words in problem


@pytest.mark.parametrize(
    "source",
    [
        "open('weights.txt'), open('./data/book.txt')",
        "print('Data'); title = 'Data'; request.state['Plan']; ', '.join(names) + 'Data'",
        "print('Weights.txt', 'a\\\\b')",
        "# open('Weights.txt')\n'''\nopen('Weights.txt')\nimport Plan\n'''",
        "import random\nfrom plan import Plan",
    ],
)
def test_plain_strings_raise_no_alarm(source):
    assert portability_problems(uploaded(FILES | {"main.py": source})) == []


def test_a_check_that_passes_gives_the_warning(tmp_path):
    source = "def rarely():\n    open('Weights.txt')" + PLAYS
    verdict = checked(tmp_path, taken(tmp_path, FILES | {"main.py": source}))
    assert verdict.passed and "Warning: main.py, line 2, names Weights.txt" in verdict.text


def test_a_check_that_fails_gives_it_as_a_hint(tmp_path):
    source = "import os\nassert os.path.isfile('Weights.txt') and False"
    verdict = checked(tmp_path, taken(tmp_path, FILES | {"main.py": source}))
    assert "Hint: main.py, line 2, names Weights.txt" in verdict.text

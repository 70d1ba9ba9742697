"""Projects as students lay them out: what arena makes of each, and that it then plays."""

import io
import re
import zipfile

import pytest
import trio

from arena.bots import contents, snapshot
from arena.bots.makefile import programs_built
from arena.bots.snapshot import Recipe, take_snapshot
from arena.bots.upload import upload_snapshot
from arena.checks.bot import check_bot
from arena.config import make_config
from arena.errors import BadInput
from arena.shipped import starter_files
from arena.tournament.machine import open_host
from tests.bots.test_hand_ins import made
from tests.bots.test_snapshot import names, zipped
from tests.support import ROOT


def starter(path):
    return (ROOT / "protocol/starters" / path).read_text(encoding="utf-8")


def starters(language, folder="", **renamed):
    files = [path for path in starter_files(ROOT / "protocol/starters" / language) if path.name != "bot.toml"]
    return {folder + renamed.get(path.stem, path.name): path.read_bytes() for path in files}


PLAYS = "\nfrom arena_bot import run\nrun(lambda request: request.legal[0])\n"
JS = starter("starter.js")
C_MAIN = 'int main() { puts("ready"); }'
JAVA_MAIN = "public class Bot { public static void main(String[] words) {} }"
JAR = zipped({"META-INF/MANIFEST.MF": "Manifest-Version: 1.0\r\nMain-Class: Bot\r\n"})
CARGO = '[package]\nname = "ant"\nversion = "0.1.0"\nedition = "2021"\n'
PACKAGE = {"mybot/__init__.py": "", "mybot/plan.py": "WEIGHT = 1"}
DATA = {"data/w.json": "1"}

SCRIPTS = {
    "data beside src": {"src/main.py": 'open("data/w.json")' + PLAYS, **DATA},
    "data up from src": {
        "src/main.py": 'open("../data/w.json"), open("a.txt")' + PLAYS,
        "src/a.txt": "",
        **DATA,
    },
    "data by __file__": {
        "src/main.py": "import load" + PLAYS,
        "src/load.py": 'from pathlib import Path\nnext((Path(__file__).parents[1] / "data").iterdir())',
        **DATA,
    },
    "absolute imports": {"mybot/main.py": "from mybot.plan import WEIGHT" + PLAYS, **PACKAGE},
    "relative imports": {
        "mybot/main.py": "from . import plan\nopen('a.txt')" + PLAYS,
        "mybot/a.txt": "",
        **PACKAGE,
    },
    "both imports": {"mybot/__main__.py": "import plan, mybot.plan" + PLAYS, **PACKAGE},
    "no main.py": {"mybot/play.py": "from .plan import WEIGHT" + PLAYS, "tools/plot.py": "0", **PACKAGE},
    "package in src": {
        "src/mybot/main.py": "from .plan import WEIGHT" + PLAYS,
        "src/mybot/plan.py": "import mybot.other\nWEIGHT = open('data/w.json').read()",
        "src/mybot/other.py": "",
        **DATA,
    },
    "library beside src": {"src/main.py": "from lib.plan import WEIGHT" + PLAYS, "lib/plan.py": "WEIGHT = 1"},
    "node_modules beside src": {"src/main.js": JS + '\nrequire("pad");', "node_modules/pad/index.js": ""},
    "node's data up from src": {
        "src/main.js": JS + '\nrequire("fs").readFileSync("../data/w.json");',
        **DATA,
    },
    "package.json": {"package.json": '{"main": "lib/play"}', "lib/play.js": JS, "lint.config.js": "0"},
}
GO = """package main
import ("bufio"; "os")
func main() { os.Stdout.WriteString("\\x81\\xa4type\\xa5ready"); bufio.NewReader(os.Stdin).ReadByte() }
"""
COMPILED = {
    "C": starters("c", "src/") | DATA,
    "C++ with a tool": starters("cpp") | {"tools/plot.py": "import sys\nsys.stdin.read()"},
    "Makefile": starters("c")
    | {"Makefile": "NAME = ant\r\nall: $(NAME)\r\n$(NAME): bot.o wire.o\r\n\tcc $^ -o $@ -lm\r\n"}
    | {"bot.o": b"\x64\x86", "ant.exe": b"MZ", "build.sh": "#!/bin/sh\nmake"},
    "Java": starters("java", "src/"),
    "Rust": starters("rust"),
    "Cargo": starters("rust", "src/", bot="main.rs") | {"Cargo.toml": CARGO, "target/debug/ant": "old"},
}


def checked(tmp_path, bot):
    config = make_config(tmp_path / "cup.toml", {"variant": "ethiopian-crazy", "rules": {"target": 0}})
    with open_host(config, print) as host:
        return trio.run(check_bot, bot, config.terms, host)


def taken(tmp_path, files):
    return take_snapshot("bot", made(tmp_path / "team", files), Recipe())


@pytest.mark.parametrize("layout", SCRIPTS | COMPILED)
def test_a_project_is_one_bot_as_a_folder_a_zip_and_its_own_snapshot(tmp_path, layout):
    files = (SCRIPTS | COMPILED)[layout]
    first = taken(tmp_path, files)
    from_windows = zipped({f"team/{path}".replace("/", "\\"): data for path, data in files.items()})
    for content in (from_windows, first.archive):
        assert upload_snapshot("bot", "bot.zip", content).bot == first.bot


@pytest.mark.slow
@pytest.mark.parametrize("layout", SCRIPTS | COMPILED)
def test_a_project_plays_with_no_bot_toml(tmp_path, layout):
    verdict = checked(tmp_path, taken(tmp_path, (SCRIPTS | COMPILED)[layout]))
    assert verdict.passed and "\n  command   " in verdict.text and "Warning" not in verdict.text, verdict.text


@pytest.mark.slow
def test_go_builds_in_the_sandbox(tmp_path):
    verdict = checked(tmp_path, taken(tmp_path, {"go.mod": "module ant\n", "cmd/ant/main.go": GO}))
    assert verdict.started and "go build -o bot ./cmd/ant" in verdict.text, verdict.text


@pytest.mark.slow
def test_maven_starts_in_the_sandbox(tmp_path):
    files = {"main.py": PLAYS, "bot.toml": 'build = ["mvn", "-o", "-q", "validate"]'}
    pom = "<project><modelVersion>4.0.0</modelVersion><groupId>a</groupId><artifactId>b</artifactId>"
    verdict = checked(tmp_path, taken(tmp_path, files | {"pom.xml": pom + "<version>1</version></project>"}))
    assert verdict.passed, verdict.text


def test_a_package_runs_when_it_is_the_very_folder_that_is_named(tmp_path):
    verdict = checked(
        tmp_path, take_snapshot("bot", made(tmp_path, SCRIPTS["absolute imports"]) / "mybot", Recipe())
    )
    assert verdict.passed and "command   python -m mybot.main" in verdict.text


@pytest.mark.parametrize(
    ("filename", "content", "build", "command"),
    [
        ("ant.c", C_MAIN, "cc -O2 -o bot -x c ant.c -lm", "./bot"),
        ("-ant.cc", C_MAIN, "c++ -std=c++17 -O2 -o bot -x c++ ./-ant.cc", "./bot"),
        ("ant (1).rs", "fn main() {}", "rustc --edition=2021 -O --crate-name=bot -o bot ant (1).rs", "./bot"),
        ("ant.go", GO, "go build -o bot ant.go", "./bot"),
        (
            "Bot (1).java",
            "package a.b;\n" + JAVA_MAIN,
            "javac -J-Xmx512m -J-XX:+UseSerialGC -encoding UTF-8 -d . Bot.java",
            "java -Xmx256m -XX:+UseSerialGC -cp . a.b.Bot",
        ),
        ("ant.jar", JAR, "", "java -Xmx256m -XX:+UseSerialGC -jar ant.jar"),
    ],
    ids=["c", "c++", "rust", "go", "java", "jar"],
)
def test_a_lone_file_gets_the_usual_commands(filename, content, build, command):
    bot = upload_snapshot("bot", filename, content.encode() if isinstance(content, str) else content).bot
    assert (" ".join(bot.build), " ".join(bot.command)) == (build, command)


@pytest.mark.parametrize(
    ("makefile", "programs"),
    [
        (
            "CC := cc\nOUT = bin/ant\n.PHONY: all\nall: ${OUT}\n$(OUT): a.o | bin\n\t$(CC) -o $@ $^",
            ["bin/ant"],
        ),
        ("ant: a.o\n\tcc a.o -o ant\na.o: a.c\n\tcc -c a.c -o a.o\ntest: t.c\n\tcc -o test t.c", ["ant"]),
        ("ifeq ($(OS),Windows_NT)\nEXE = .exe\nendif\nant$(EXE): a.c\n\tcc -o $@ \\\n a.c", ["ant"]),
        ("clean:\n\trm ant\n.DEFAULT_GOAL := ant\nant: a.c ; cc -o ant a.c", ["ant"]),
        ("all: bot\nbot: bot.o wire.o", ["bot"]),
        ("all: a b\na:\n\tcc -o a a.c\nb:\n\tcc -o b b.c", ["a", "b"]),
        ("A = $(A)$(A)$(A)\nall: all $(A)\n\tjavac Bot.java", []),
    ],
)
def test_the_programs_of_a_makefile(makefile, programs):
    assert programs_built(makefile, {"bot"}) == programs


@pytest.mark.parametrize(
    ("files", "rivals"),
    [
        ({"a.c": C_MAIN, "b.cpp": C_MAIN}, "a.c, b.cpp"),
        ({"Bot.java": JAVA_MAIN, "bot.jar": JAR}, "Bot.java, bot.jar"),
        ({"bot.c": C_MAIN, "old/try.py": PLAYS}, "bot.c, old/try.py"),
        ({"Makefile": "all: a b", "a.c": C_MAIN, "b.c": C_MAIN}, "a of Makefile, b of Makefile"),
        ({"Cargo.toml": CARGO, "src/main.rs": "", "src/bin/b.rs": ""}, "b of Cargo.toml, ant of Cargo.toml"),
        ({"go.mod": "", "a/main.go": GO, "b/main.go": GO}, "a/main.go, b/main.go"),
    ],
)
def test_two_readings_are_named_with_a_bot_toml_that_settles_it(tmp_path, files, rivals):
    with pytest.raises(BadInput, match=re.escape(f"could be the bot: {rivals}.")) as refusal:
        taken(tmp_path, files)
    lines = str(refusal.value).partition("with: ")[2].replace(" and ", "\n")
    assert taken(tmp_path, {"bot.toml": lines}).bot.build


@pytest.mark.parametrize(
    ("files", "command", "left_out"),
    [
        (
            {"src/main.py": 'print("data", {}.get("data"))  # data/w.json' + PLAYS, **DATA},
            "./main.py",
            ["data/"],
        ),
        ({"src/main.py": PLAYS, "src/train.py": 'open("../data/w.json")', **DATA}, "./main.py", ["data/"]),
        ({"src/main.py": 'open("data/w.json")', "src/data/w.json": "", **DATA}, "./main.py", ["data/"]),
        (
            {"a/main.py": "try:\n from . import b\nexcept ImportError:\n import b", "a/b.py": ""},
            "./main.py",
            [],
        ),
        ({"bot.py": PLAYS, "speed.c": C_MAIN, "Makefile": "all: speed"}, "./bot.py", []),
        ({"run.sh": "#!/bin/sh\nexec java -jar bot.jar", "bot.jar": JAR}, "./run.sh", []),
        ({"main.js": JS, "index.js": "0", "package.json": '{"main": "index.js"}'}, "./main.js", []),
        ({"bot.zip": zipped({"ant.py": PLAYS}), "bot.c": C_MAIN}, "./ant.py", ["bot.c"]),
        (
            {"bot.c": C_MAIN, "book.zip": zipped({"a.txt": "", "b.txt": ""}), "bot.exe": "MZ"},
            "./bot",
            ["bot.exe"],
        ),
    ],
)
def test_what_needs_nothing_more_is_taken_as_it_is_and_the_rest_is_listed(tmp_path, files, command, left_out):
    found = taken(tmp_path, files)
    assert (found.bot.command[-1], [*found.left_out]) == (command, left_out)


def test_a_file_that_was_left_out_is_named_when_the_bot_asks_for_it(tmp_path):
    text = checked(tmp_path, taken(tmp_path, {"src/main.py": "open('atad'[::-1] + '/w.json')", **DATA})).text
    assert "data/w.json, and data/ was left out" in text and "left out  data/" in text


@pytest.mark.parametrize(
    ("content", "words"),
    [
        (PLAYS.encode("utf-16"), "saved as UTF-16"),
        (PLAYS.encode("utf-16-le"), "saved as UTF-16"),
        (b'{\n "cells": [{"cell_type": "code", "source": []}],\n "nbformat": 4}', "is a notebook"),
    ],
    ids=["utf-16", "no mark", "notebook"],
)
def test_a_script_in_the_wrong_form_is_named(tmp_path, content, words):
    with pytest.raises(BadInput, match=f"bot.py .*{words}"):
        upload_snapshot("bot", "bot.py", content)
    verdict = checked(tmp_path, taken(tmp_path, {"main.py": "from plan import choose", "plan.py": content}))
    assert re.search(f"Hint: plan.py .*{words}", verdict.text)


def test_the_environment_that_makes_a_zip_too_large_is_named(tmp_path, monkeypatch):
    for module in (contents, snapshot):
        monkeypatch.setattr(module, "MAX_SNAPSHOT_BYTES", 1 << 20)
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w") as archive:
        for name, size in {"a/main.py": 1, "a/.venv/pyvenv.cfg": 0, "a/.venv/Lib/big.dll": 2 << 20}.items():
            archive.writestr(name, bytes(size))
    folder = made(tmp_path / "team", {"bot.zip": content.getvalue(), "report.pdf": ""})
    made(tmp_path, {"outer.zip": zipped({"bot.zip": content.getvalue(), "report.pdf": ""})})
    for path in (folder, folder / "bot.zip", tmp_path / "outer.zip"):
        with pytest.raises(BadInput, match=re.escape("because of the virtual environment a/.venv/ (2 MiB)")):
            take_snapshot("bot", path, Recipe())


def test_what_a_local_build_left_stays_out(tmp_path):
    assert names(taken(tmp_path, COMPILED["Cargo"])) == {"Cargo.toml", "src/", "src/main.rs", "src/wire.rs"}


def test_dot_files_are_listed_as_left_out_unless_a_tool_made_them(tmp_path):
    noise = dict.fromkeys([".git/HEAD", ".gitignore", "src/.DS_Store", "src/.mypy_cache/a"], "")
    own = dict.fromkeys([".env", "src/.weights", "src/data/.book/a"], "")
    found = taken(tmp_path, {"src/main.py": "open('.weights')", **noise, **own})
    assert found.left_out == (".env", "src/.weights", "src/data/.book/")
    assert "begin with a dot. Rename it." in checked(tmp_path, found).text


@pytest.mark.slow
def test_mavens_resources_are_on_the_class_path(tmp_path):
    files = starters("java", "src/main/java/") | {"src/main/resources/w.txt": "1", "pom.xml": ""}
    files["src/main/java/Bot.java"] = files["src/main/java/Bot.java"].replace(
        b"Value game = null;", b'Value game = null; Bot.class.getResourceAsStream("/w.txt").read();'
    )
    assert b"w.txt" in files["src/main/java/Bot.java"]
    verdict = checked(tmp_path, taken(tmp_path, files))
    assert verdict.passed, verdict.text


@pytest.mark.slow
@pytest.mark.parametrize("path", ["c/bot.c", "cpp/bot.cpp", "java/Bot.java", "rust/bot.rs"])
def test_a_lone_file_that_needs_others_is_told_to_give_the_folder(tmp_path, path):
    verdict = checked(tmp_path, take_snapshot("bot", ROOT / "protocol/starters" / path, Recipe()))
    assert "Hint: A lone file is built alone" in verdict.text


@pytest.mark.slow
def test_c_that_is_not_valid_cpp_is_told_how_it_was_compiled(tmp_path):
    files = starters("cpp") | {"util.c": "#include <stdlib.h>\nint *make(void) { return malloc(4); }"}
    assert "a .c file is compiled as C++" in checked(tmp_path, taken(tmp_path, files)).text

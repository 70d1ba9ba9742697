"""The starters, and the bot printed on the protocol page, as real processes."""

import fcntl
import os
import re
import select
import shutil
import subprocess
import sys
import termios
from contextlib import ExitStack
from functools import cache
from pathlib import Path

import msgpack
import pytest
import trio

from arena.bots.snapshot import Recipe, take_snapshot
from arena.checks.bot import check_bot
from arena.classroom.similarity import code_fingerprint, files_fingerprint
from arena.config import make_config
from arena.games.registry import BUILT_IN
from arena.process.install import prepare
from arena.process.workspace import bot_folder
from arena.shipped import starter_files
from arena.tournament.machine import open_host
from tests.house_bots.table import new_game
from tests.protocol.wire import HELLO, READY, ROOT, act, end, python_bot, start, talk
from tests.support import arena, write

STARTERS = ROOT / "protocol" / "starters"
COMPILERS = {"c": "cc", "cpp": "c++", "java": "javac", "rs": "rustc"}
STARTER_KINDS = ["py", "js", *COMPILERS]


def need(program):
    if not shutil.which(program):
        pytest.skip(f"{program} is not installed")


def new_folder(parent, kind):
    """Returns the folder that `arena new` says to check."""
    said = arena("new", parent / f"my_bot.{kind}").stdout
    return parent / re.search(r"Next: .*check .*/(.*)", said)[1]


def zipped(folder):
    archive = shutil.make_archive(folder.parent / "student01", "zip", folder.parent, folder.name)
    return take_snapshot("student01", Path(archive), Recipe())


def check(folder, snapshot, variant="crazy-eights"):
    config = make_config(folder / "cup.toml", {"variant": variant})
    with open_host(config, print) as host:
        return trio.run(check_bot, snapshot, config.terms, host)


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    """Gives the folder and the command of a compiled starter, which is built once, in the sandbox."""
    config = make_config(tmp_path_factory.mktemp("cup") / "cup.toml", {"variant": "crazy-eights"})
    with open_host(config, print) as host:

        @cache
        def build(kind):
            need(COMPILERS[kind])
            folder = new_folder(tmp_path_factory.mktemp(kind), kind)
            # A student's zip also holds what was built on another machine.
            for leftover in ("bot", "Bot.class", "Wire.class"):
                write(folder / leftover, "not for this machine")
            snapshot = zipped(folder)
            trio.run(prepare, host, snapshot)
            return bot_folder(host, snapshot.bot), snapshot.bot.command

        yield build


@pytest.fixture(params=["page", "mjs", *STARTER_KINDS])
def command(request, tmp_path, built):
    if request.param == "page":
        page = (ROOT / "protocol" / "README.md").read_text()
        return python_bot(tmp_path, re.search(r"```python\n(.*?)```", page, re.DOTALL)[1])
    if request.param == "py":
        return [sys.executable, STARTERS / "starter.py"]
    if request.param in COMPILERS:
        folder, words = built(request.param)
        return ["env", "-C", folder, *words]
    need("node")
    return ["node", shutil.copy(STARTERS / "starter.js", tmp_path / f"bot.{request.param}")]


class Process:
    def __init__(self, command, stack, log=None):
        pipe = subprocess.PIPE
        self.child = stack.enter_context(
            subprocess.Popen(command, stdin=pipe, stdout=pipe, stderr=log, bufsize=0)
        )
        stack.callback(self.child.kill)
        self.answers = msgpack.Unpacker(self.child.stdout)

    def send(self, message):
        self.child.stdin.write(msgpack.packb(message))

    def receive(self):
        assert select.select([self.child.stdout], [], [], 120)[0], "no answer"
        return self.answers.unpack()

    def wait_until_read(self):
        while any(fcntl.ioctl(self.child.stdin, termios.FIONREAD, bytes(4))) and self.child.poll() is None:
            os.sched_yield()


@pytest.fixture
def bot(command):
    with ExitStack() as stack:
        process = Process(command, stack)
        process.send(HELLO)
        assert process.receive() == READY
        yield process


def play_seat_0(bot, variant, seats, deal):
    """The other seats make their first legal move, but never call. Returns the phases that the bot met."""
    game = new_game(variant, seats, deal, {"max_turns": 200})
    bot.send(start(variant=variant, rules=game.rules, seats=seats, seat=0, seed=2**32 - 1))
    phases, told = [], 0
    while game.legal:
        move = "pass" if game.phase == "call" else game.legal[0]
        if game.seat == 0 and len(game.legal) > 1:
            phases.append(game.phase)
            view, events, told = game.view(0), game.events[told:], len(game.events)
            bot.send(act(len(phases), phase=game.phase, legal=game.legal, view=view, events=events))
            answer = bot.receive()
            assert answer["id"] == len(phases)
            move = answer["move"]
        assert move in game.legal
        game.apply(move)
    bot.send(end(events=game.events[told:], scores=game.scores))
    return set(phases)


@pytest.mark.slow
def test_one_process_plays_every_phase_of_both_games_and_exits(bot):
    for variant, seats, phases in [
        ("crazy-eights", 4, {"turn", "declare"}),
        ("ethiopian-crazy", 2, {"turn", "declare", "call", "catch"}),
    ]:
        assert set().union(*(play_seat_0(bot, variant, seats, deal) for deal in range(4))) == phases
    bot.child.stdin.close()
    assert bot.child.wait(120) == 0


def test_a_message_may_arrive_a_byte_at_a_time(bot):
    bot.send(start())
    # This is {"type": "?", "a": [1.0]} with a map 32, an array 32 and a float 32, which packb avoids.
    unknown = bytes.fromhex("df00000002 a474797065 a13f a161 dd00000001 ca3f800000")
    for byte in unknown + msgpack.packb(act(300, legal=["play 5C"])):
        bot.child.stdin.write(bytes([byte]))
        bot.wait_until_read()
    assert bot.receive() == {"id": 300, "move": "play 5C"}


def test_unknown_messages_and_keys_of_every_type_are_skipped(command):
    numbers = [sign * 2**bits for bits in (0, 6, 7, 8, 16, 32, 62) for sign in (1, -1)]
    texts = ["é" * length for length in (0, 20, 200, 40_000)]
    later = [None, True, False, 0.5, numbers, texts, [0] * 20, {str(key): key for key in range(20)}]
    messages = [HELLO, {"type": "chat", "later": later}, start(), {"later": later} | act(legal=["play 5C"])]
    assert talk(command, messages) == ([READY, {"id": 1, "move": "play 5C"}], "", 0)


def test_console_log_goes_to_the_log(tmp_path):
    need("node")
    script = tmp_path / "bot.js"
    script.write_text((STARTERS / "starter.js").read_text() + "console.log('thinking');\n")
    assert talk(["node", script], [HELLO]) == ([READY], "thinking\n", 0)


@pytest.mark.parametrize("command", STARTER_KINDS, indirect=True)
def test_all_starters_have_one_strategy(command):
    choices = {
        ("pass", "crazy"): "crazy",
        ("pass", "catch"): "catch",
        ("declare C", "declare H", "declare S"): "declare H",
        ("draw", "look 2", "play 8H"): "play 8H",
        ("play 8H", "dump 8H", "dump KH"): "dump KH",
    }
    acts = [act(legal=legal, view={"hand": ["5C", "8H", "KH"]}) for legal in choices]
    answers = [READY, *({"id": 1, "move": move} for move in choices.values())]
    assert talk(command, [HELLO, start(), *acts]) == (answers, "", 0)


@pytest.mark.parametrize("command", STARTER_KINDS, indirect=True)
def test_all_starters_play_any_game(command):
    legals = [["1", "2"], ["play", "declare"], ["", "é ✓"], ['say "' + "x" * 990, "y" * 1000]]
    views = [{}, {"hand": 3}, {"hand": [1, None]}, {"board": [[0.5]]}]
    acts = [
        act(legal=legal, view=view, moves=["1"], outcomes=[[1, 0]])
        for legal, view in zip(legals, views, strict=True)
    ]
    begin = start(variant="nim", teams=[[0], [1]], model={"source": "# A long file.\n" * 10_000})
    (_, *answers), log, status = talk(command, [HELLO, begin, *acts])
    assert (log, status) == ("", 0)
    assert all(answer["move"] in legal for answer, legal in zip(answers, legals, strict=True))


@pytest.mark.parametrize("kind", COMPILERS)
def test_a_compiled_starter_passes_check_under_the_default_limits(tmp_path, built, kind):
    folder, _ = built(kind)
    snapshot = take_snapshot("bot", folder, Recipe(build=("true",)))  # Building it again would be slow.
    for variant in BUILT_IN:
        verdict = check(tmp_path, snapshot, variant)
        assert verdict.passed, verdict.text


@pytest.mark.parametrize("kind", COMPILERS)
def test_a_missing_compiler_is_explained(tmp_path, monkeypatch, kind):
    folder = new_folder(tmp_path, kind)
    monkeypatch.setenv("PATH", str(tmp_path))
    assert f"needs the program {COMPILERS[kind]}," in check(tmp_path, zipped(folder)).text


def with_a_note(folder, kind):
    """Makes a starter send a long note with its move when it has two to choose from."""
    source = next(folder.glob(f"[Bb]ot.{kind}"))
    count = {"c": "legal.count", "cpp": "legal.size()", "java": "legal.size()", "rs": None}[kind]
    count = count or 'request.get("legal").items().len()'
    example = r"(?:/\*|//) (.*)why I chose it(.*;) shows beside.*"
    text, changes = re.subn(example, rf"if ({count} == 2) {{ \1x{'♠' * 5000}\2 }}", source.read_text("utf-8"))
    assert changes == 1
    source.write_text(text, "utf-8")
    return folder


@pytest.mark.slow
@pytest.mark.parametrize("kind", COMPILERS)
def test_a_compiled_starter_sends_a_note_with_one_move(tmp_path, kind):
    need(COMPILERS[kind])
    snapshot = zipped(with_a_note(new_folder(tmp_path, kind), kind))
    with open_host(make_config(tmp_path / "cup.toml", {"variant": "crazy-eights"}), print) as host:
        trio.run(prepare, host, snapshot)
        messages = [start(), act(1), act(2, legal=["play 5C", "play KH", "draw"])]
        noted, plain = talk(snapshot.bot.command, messages, cwd=bot_folder(host, snapshot.bot))[0]
    assert noted["note"][:200] == "x" + "♠" * 199 and len(noted["note"]) < 1000
    assert "note" not in plain


@pytest.mark.slow
@pytest.mark.parametrize(
    ("kind", "printing"),
    [
        ("c", 'static char room[99]; setvbuf(stdout, room, _IOFBF, 99); printf("thinking");'),
        ("cpp", 'std::ios::sync_with_stdio(false); std::cout << "think"; std::clog << "ing";'),
        ("java", 'for (char letter : "thinking".toCharArray()) System.out.write(letter);'),
        ("rs", 'print!("thinking");'),
    ],
    ids=COMPILERS,
)
def test_what_a_compiled_starter_prints_is_in_the_log_before_its_answer(tmp_path, kind, printing):
    need(COMPILERS[kind])
    folder = new_folder(tmp_path, kind)
    source, bot = next(folder.glob(f"[Bb]ot.{kind}")), zipped(folder).bot
    source.write_text(re.sub(r".*why I chose it.*", printing, source.read_text()))
    subprocess.run(bot.build, cwd=folder, check=True)
    with ExitStack() as stack, (tmp_path / "log").open("w") as log:
        process = Process(["env", "-C", folder, *bot.command], stack, log)
        process.send(start())
        process.send(act())
        process.receive()
        assert (tmp_path / "log").read_text() == "thinking"


@pytest.mark.slow
@pytest.mark.parametrize("edition", ["2021", "2024"])
def test_the_rust_starter_compiles_in_each_edition(tmp_path, edition):
    need("rustc")
    command = ["rustc", f"--edition={edition}", "-Dwarnings", "--out-dir", tmp_path]
    if subprocess.run([*command, "--print=sysroot"], capture_output=True).returncode:
        pytest.skip(f"this rustc is older than edition {edition}")
    subprocess.run([*command, STARTERS / "rust" / "bot.rs"], check=True)
    assert talk([tmp_path / "bot"], [HELLO]) == ([READY], "", 0)


@pytest.mark.wine
@pytest.mark.parametrize(("kind", "compiler"), [("c", "gcc"), ("cpp", "g++")])
def test_the_c_and_cpp_starters_build_for_windows(tmp_path, kind, compiler):
    need(compiler := f"x86_64-w64-mingw32-{compiler}")
    folder = new_folder(tmp_path, kind)
    _, *arguments = zipped(folder).bot.build
    subprocess.run([compiler, "-Werror", *arguments], cwd=folder, check=True)
    assert (folder / "bot.exe").exists()


def test_no_starter_has_a_link_and_an_untouched_one_is_known_by_its_code(tmp_path):
    assert not any(path.is_symlink() for path in STARTERS.rglob("*"))
    code = code_fingerprint(zipped(new_folder(tmp_path, "cpp")).archive)
    assert len(code) == 3 and code == files_fingerprint(starter_files(STARTERS / "cpp"))


def test_a_folder_is_never_overwritten(tmp_path):
    mine = write(tmp_path / "my_bot" / "bot.c", "mine")
    assert f"{mine.parent} exists already" in arena("new", tmp_path / "my_bot.c", status=2).stderr
    assert [*mine.parent.iterdir()] == [mine] and mine.read_text() == "mine"

import json
import os
import random
import subprocess
import sys
import time

import pytest

import arena_bot
from tests.protocol.wire import HELLO, READY, act, end, python_bot, start, talk

ONE_MOVE = [HELLO, start(), act()]
FIRST_MOVE = [READY, {"id": 1, "move": "play 5C"}]


@pytest.fixture
def bot(tmp_path):
    """Builds a kit bot that runs `body` for each request and then makes the first legal move."""

    def build(*body, setup="", on_end=None):
        lines = ["from arena_bot import run", setup, "def choose(request):"]
        lines += [f"    {line}" for line in (*body, "return request.legal[0]")]
        return python_bot(tmp_path, "\n".join([*lines, f"run(choose, on_end={on_end})"]))

    return build


def test_a_request_has_the_game_and_the_decision(bot):
    expected = start() | act(events=[["deal", 0]])
    names = ["variant", "rules", "seats", "seat", "phase", "legal", "view", "time_ms", "events"]
    command = bot(f"print(json.dumps([getattr(request, name) for name in {names}]))", setup="import json")
    answers, log, status = talk(command, [HELLO, start(), act(events=[["deal", 0]])])
    assert (answers, status) == (FIRST_MOVE, 0)
    assert json.loads(log) == [expected[name] for name in names]


def test_history_state_and_rng_last_for_one_game(bot):
    command = bot(
        "request.state['n'] = request.state.get('n', 0) + 1",
        "print(request.state['n'], request.events, request.history, request.rng.random())",
    )
    game = [start(seed=5), act(1, events=[["burn"]]), act(2, events=[["reverse"]]), end()]
    rng = random.Random(5)
    expected = [
        f"1 [['burn']] [['burn']] {rng.random()}",
        f"2 [['reverse']] [['burn'], ['reverse']] {rng.random()}",
    ]
    assert talk(command, [HELLO, *game, *game])[1].splitlines() == expected * 2


@pytest.mark.parametrize(
    ("clock", "elapsed", "cpu", "waits", "workers", "cores", "left"),
    [("wall", 0.5, 0.125, 0, 0, 2, 500), ("fair", 0.5, 0.125, 0, 0, 2, 875),
     ("fair", 0.5, 0.125, 1, 0, 2, 500), ("fair", 0.125, 0.25, 1, 0, 2, 750),
     ("wall", 0.25, 0, 1, 2, 8, 750), ("fair", 0.25, 0, 1, 2, 8, 500),
     ("fair", 0.25, 0.125, 0, 2, 8, 375), ("fair", 0.25, 0.125, 0, 2, 1, 750)],
)  # fmt: skip
def test_the_time_left_is_by_the_referees_clock(bot, clock, elapsed, cpu, waits, workers, cores, left):
    setup = (
        "from arena_bot import _clock\nnow = [7, 3, 2]\n"
        "_clock.perf_counter, _clock._usage = lambda: now[0], lambda: tuple(now[1:])\n"
        f"_clock._cores = lambda: {cores}\n"
        "import multiprocessing, time\n"
        f"for _ in range({workers}):\n"
        "    multiprocessing.get_context('fork').Process(target=time.sleep, args=[100], daemon=True).start()"
    )
    command = bot(
        "print(request.time_left_ms())",
        f"now[:] = now[0] + {elapsed}, now[1] + {cpu}, now[2] + {waits}",
        "print(request.time_left_ms())",
        setup=setup,
    )
    log = talk(command, [HELLO | {"clock": clock}, start(), act(time_ms=1000)])[1]
    assert list(map(float, log.split())) == [1000, left]


def test_the_time_of_a_child_that_has_ended_counts(bot):
    child = "import time\nwhile time.process_time() < 0.1: pass"
    command = bot(
        "before = _clock._usage()[0]",
        f"subprocess.run([sys.executable, '-c', {child!r}])",
        "print(_clock._usage()[0] - before)",
        setup="import subprocess, sys\nfrom arena_bot import _clock",
    )
    assert float(talk(command, ONE_MOVE)[1]) >= 0.1


def test_with_no_referee_the_time_runs_from_each_decisions_first_call():
    request = arena_bot.Request("nim", {}, 2, 0, 0)
    assert request.time_left_ms() == 1100
    request.update(act(time_ms=2))
    assert request.time_left_ms() == 2
    time.sleep(0.003)
    assert request.time_left_ms() < 0


def test_a_note_goes_with_one_move_and_is_cut_to_length(bot):
    command = bot(
        "notes = {1: 'é' * 70_000, 2: 0.5, 3: '\\ud800'}",
        "if request.time_ms in notes: request.note = notes[request.time_ms]",
    )
    answers = talk(command, [start(), *(act(n, time_ms=n) for n in (1, 2, 3, 4))])[0]
    assert [answer.get("note") for answer in answers] == ["é" * 200, "0.5", "?", None]


def test_on_end_follows_every_game_even_one_with_no_request(bot):
    command = bot(on_end="lambda request, scores, ranks: print(request.seat, request.history, scores, ranks)")
    first = [start(), act(events=[["deal", 0]]), end(events=[["out", 1]])]
    second = [start(seat=0), end(events=[["limit"]], scores=[4, 4], ranks=[1, 1])]
    assert talk(command, [HELLO, *first, *second])[1].splitlines() == [
        "[on_end, previous game] 1 [['deal', 0], ['out', 1]] [30, 0] [2, 1]",
        "[on_end, previous game] 0 [['limit']] [4, 4] [1, 1]",
    ]


def test_each_line_of_on_end_is_labelled_and_no_other_and_a_silent_one_logs_nothing(bot):
    setup = "import logging\nlogging.basicConfig(format='%(message)s')"
    on_end = "lambda *_: (logging.error('logged'), print('two\\nlines', end=''))"
    games = [*ONE_MOVE, end(), start(), act()]
    ended = [f"[on_end, previous game] {line}" for line in ("logged", "two", "lines")]
    log = talk(bot("print('move')", setup=setup, on_end=on_end), games)[1]
    assert log.splitlines() == ["move", *ended, "move"]
    assert talk(bot(on_end="lambda *_: None"), games)[1] == ""


def test_unknown_types_and_keys_are_skipped_and_a_long_message_is_joined_up(bot):
    messages = [HELLO, {"type": "chat"}, start(later=1), act(later="x" * 200_000)]
    assert talk(bot(), messages) == (FIRST_MOVE, "", 0)


def test_all_stray_output_goes_to_the_log(tmp_path):
    source = """
import ctypes, os, sys
print("before the import")
from arena_bot import run
print("loading", flush=True)
os.system("echo child")

def choose(request):
    print("thinking ♠")
    os.write(1, b"raw\\n")
    ctypes.CDLL(None).puts(b"from C")
    return request.legal[0]

run(choose)
"""
    answers, log, _ = talk(python_bot(tmp_path, source), ONE_MOVE)
    assert answers == FIRST_MOVE
    assert log.splitlines() == ["before the import", "loading", "child", "thinking ♠", "raw", "from C"]


def test_half_a_line_survives_a_sudden_exit(bot):
    command = bot("print('last words', end='')", "os._exit(3)", setup="import os")
    assert talk(command, ONE_MOVE) == ([READY], "last words", 3)


def test_reading_stdin_does_not_eat_the_protocol(bot):
    setup = "import os\nos.system('cat')\ntry: input()\nexcept EOFError: print('empty')"
    assert talk(bot(setup=setup), ONE_MOVE) == (FIRST_MOVE, "empty\n", 0)


def test_a_move_that_is_not_a_string_is_explained(bot):
    answers, log, status = talk(bot("return None"), ONE_MOVE)
    assert (answers, status) == ([READY], 1)
    assert log.splitlines()[-1] == (
        "TypeError: choose returned None, but a move is a string from request.legal: "
        "['play 5C', 'play KH']. Is a `return` missing?"
    )


def test_in_a_terminal_a_bot_says_how_to_use_it(bot):
    keyboard, terminal = os.openpty()
    with os.fdopen(keyboard, "rb"), os.fdopen(terminal, "rb") as stdin:
        done = subprocess.run(bot(), stdin=stdin, capture_output=True, text=True, timeout=120)
    assert done.returncode == 2
    assert "arena check" in done.stderr


OUTSIDE = """
import arena_bot, io, os, sys
{setup}
before = sys.stdin, sys.stdout, sys.stderr, sys.breakpointhook
arena_bot.run(lambda request: request.legal[0])
print("after", before == (sys.stdin, sys.stdout, sys.stderr, sys.breakpointhook), os.read(0, 9))
"""


@pytest.mark.parametrize(
    ("setup", "typed"),
    [("sys.ps1 = 'In : '", "mine"), ("sys.stdin = io.StringIO()", "mine"), ("", "")],
    ids=["notebook", "pytest", "no input"],
)
def test_outside_the_referee_run_takes_nothing_over_and_says_what_to_do(tmp_path, setup, typed):
    command = python_bot(tmp_path, OUTSIDE.format(setup=setup))
    done = subprocess.run(command, input=typed, capture_output=True, text=True, check=True)
    assert done.stdout == f"after True b'{typed}'\n"
    assert f"arena check {command[1]}" in done.stderr


def test_on_the_silent_pipe_of_an_ide_run_says_what_to_do(tmp_path):
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    with subprocess.Popen(python_bot(tmp_path, OUTSIDE.format(setup="")), text=True, **pipes) as process:
        assert "only when arena starts the bot" in process.stderr.readline()
        assert process.communicate("\n")[0] == "after True b''\n"


def test_a_bot_plays_under_a_wrapper_that_drops_the_referees_variable(bot):
    wrapper = "import os, subprocess, sys; del os.environ['ARENA_REFEREE']; subprocess.run(sys.argv[1:])"
    command = [sys.executable, "-c", wrapper, *bot("print('thinking')")]
    assert talk(command, ONE_MOVE) == (FIRST_MOVE, "thinking\n", 0)


def test_breakpoint_stops_in_the_bot_when_there_is_a_debugger_descriptor(bot, tmp_path):
    typed = tmp_path / "typed"
    typed.write_text("p secret * 2\nc\np secret + 1\nc\n")
    command = bot("secret = request.time_ms", "breakpoint()")
    with typed.open() as keyboard:
        answers, log, status = talk(
            command,
            [HELLO, start(), act(1, time_ms=617), act(2, time_ms=5677)],
            env={"ARENA_DEBUGGER_FD": str(keyboard.fileno())},
            pass_fds=[keyboard.fileno()],
        )
    assert (len(answers), status) == (3, 0)
    assert "(Pdb) 1234" in log
    assert "(Pdb) 5678" in log


def test_breakpoint_only_logs_a_line_in_a_tournament(bot):
    answers, log, _ = talk(bot("breakpoint()"), ONE_MOVE)
    assert answers == FIRST_MOVE
    assert log.endswith("bot.py:4: breakpoint() skipped; it stops under `arena debug`\n")


def test_the_kit_imports_nothing_slow(tmp_path):
    source = "import sys\nbefore = set(sys.modules)\nimport arena_bot\nprint(*set(sys.modules) - before)"
    imported = set(talk(python_bot(tmp_path, source), [])[1].split())
    assert "msgpack" in imported
    assert not imported & {"typing", "dataclasses", "pdb", "re", "enum", "numpy", "arena", "arena_bot.model"}


@pytest.mark.parametrize("module", ["arena_bot", "arena_bot.model"])
def test_a_program_that_only_imports_the_kit_keeps_its_pipes(module):
    command = [sys.executable, "-c", f"import {module}; print(input())"]
    assert subprocess.check_output(command, input=b"mine\n") == b"mine\n"


def test_a_bots_own_child_that_imports_the_kit_keeps_its_pipes(bot):
    child = "[sys.executable, '-c', 'import arena_bot; print(input())']"
    setup = f"import subprocess, sys\nprint(subprocess.check_output({child}, input=b'mine'))"
    assert talk(bot(setup=setup), ONE_MOVE) == (FIRST_MOVE, "b'mine\\n'\n", 0)


def test_card_helpers():
    assert (arena_bot.rank("TS"), arena_bot.suit("TS")) == ("T", "S")
    colours = [arena_bot.colour(card) for card in ("AC", "AD", "AH", "AS", arena_bot.JOKER)]
    assert colours == ["black", "red", "red", "black", None]
    moves = ["play 7H", "play XX", "dump 7H", "declare 3D", "look 1", "draw"]
    assert [arena_bot.card_of(move) for move in moves] == ["7H", "XX", "7H", None, None, None]
    assert arena_bot.playable(moves) == ["7H", "XX"]
    assert (len(set(arena_bot.PACK)), arena_bot.PACK[12:14]) == (52, ("KC", "AD"))

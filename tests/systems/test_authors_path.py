"""All that an author does, where there is no sandbox.

These run as they are on Windows and macOS. On Linux, arena is made to take the machine for a Mac.
"""

import json
import os
import re
import subprocess
import sys
from contextlib import suppress
from pathlib import Path
from urllib.request import urlopen

import psutil
import pytest

from tests import support
from tests.support import (
    DAWDLING_BOT,
    FIRST_MOVE_BOT,
    export,
    games_stored,
    wait_for,
    write,
    write_config,
)

pytestmark = pytest.mark.slow

IS_WINDOWS = sys.platform == "win32"
PATIENT = {"move_ms": 10_000, "start_ms": 60_000}
# The bot notes the ids of itself and of a child, which sleeps for longer than any test takes.
PARENT_BOT = """
    import os, pathlib, subprocess, sys, time
    from arena_bot import run
    note = "import os, sys, time; open(f'{{sys.argv[1]}}/{{os.getpid()}}', 'w').close(); time.sleep(300)"
    subprocess.Popen([sys.executable, "-c", note, {folder!r}])
    pathlib.Path({folder!r}, str(os.getpid())).touch()
    run(lambda request: {move})
"""


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    """A student's folder, with a space and an accent in its name."""
    if sys.platform == "linux":
        monkeypatch.setenv("PYTHONPATH", str(Path(__file__).with_name("as_macos")))
    (folder := tmp_path / "Zoë's #1 bot").mkdir()
    (temporary := tmp_path / "temporary").mkdir()
    monkeypatch.setenv("TMPDIR", str(temporary))
    monkeypatch.chdir(folder)
    return folder


def arena(*arguments, **options):
    return support.arena(*arguments, cwd=Path.cwd(), **options)


def contest(folder, *bots, **keys):
    return write_config(folder, list(bots), **{"limits": PATIENT} | keys)


def parent_bot(folder, move):
    """Writes that bot, and returns a function that lists the processes that it has noted."""
    (notes := folder.parent / "ids").mkdir()
    write(folder / "parent.py", PARENT_BOT.format(folder=str(notes), move=move))
    return lambda: [int(note.name) for note in notes.iterdir()]


def have_ended(ids):
    for pid in ids:
        with suppress(psutil.NoSuchProcess):
            if (IS_WINDOWS and pid in psutil.pids()) or (
                not IS_WINDOWS and psutil.Process(pid).status() != "zombie"
            ):
                return False
    return True


def test_from_a_starter_to_a_report(folder):
    arena("new", "my_bot.py")
    grading = {"beat": [{"bot": "random", "share": 0.01, "points": 7}]}
    config = contest(folder, "my_bot.py", "builtin:random", deals=3, grading=grading)
    checked = arena("check", "my_bot.py", "--config", config)
    assert "my_bot passed" in checked.stdout
    assert len(checked.stderr.splitlines()) == 1 and "has no sandbox" in checked.stderr
    table = arena("tournament", config, "--workers", 2).stdout
    assert arena("results", config).stdout == table
    assert [game["faults"] for game in export(config)] == [[]] * 6
    assert "Verified 6 games" in arena("verify", config).stdout
    assert "my_bot" in arena("replay", config, 1).stdout
    assert "the same answers" in arena("debug", config, 1).stdout
    assert (
        json.loads(arena("review", config, "--bot", "my_bot", "--format", "json").stdout)["bot"] == "my_bot"
    )
    arena("report", config, "--output", "report.html")
    arena("report", config, "--output", "report.html")
    assert "my_bot" in (folder / "report.html").read_text("utf-8")
    assert "7" in arena("grade", config, "--bot", "my_bot.py").stdout
    assert "Entered other" in arena("submit", "my_bot.py", "--to", config, "--name", "other").stdout
    arena("backup", config, "backup.zip")
    arena("tournament", config, "--fresh")
    assert (folder / "cup.db.old1").exists() and len(export(config)) == 18
    assert not list((folder.parent / "temporary").iterdir())


def test_compare_and_tune(folder):
    source = "import sys\nfrom arena_bot import run\nrun(lambda r: r.legal[-('=1' in sys.argv[-1])])"
    write(folder / "tunable.py", source)
    config = contest(folder, "builtin:random")
    compared = arena(
        "compare", "builtin:greedy", "builtin:random", "--config", config, "--max-deals", 4, status=None
    )
    assert "after 4 deals" in compared.stdout
    search = ["--param", "last=0:1", "--generations", 1, "--deals", 2, "--format", "json"]
    assert json.loads(arena("tune", "tunable.py", "--config", config, *search, status=None).stdout)


def test_a_game_of_ones_own(folder):
    arena("new", "--game", "bids.py")
    arena("check", "--game", "bids.py")
    write(folder / "first.py", FIRST_MOVE_BOT)
    config = contest(folder, "first.py", "builtin:random", variant="bids.py")
    assert "first passed" in arena("check", "first.py", "--config", config).stdout
    arena("tournament", config)
    assert export(config) and not any(game["faults"] for game in export(config))


def test_playing_in_the_terminal_and_in_a_browser(folder, background):
    flags = ["--config", contest(folder, "builtin:random"), "--seed", 1]
    assert "1st" in arena("play", *flags, input="1\n" * 500).stdout
    assert "1st" not in arena("play", *flags, stdin=subprocess.DEVNULL, input=None, status=None).stdout
    server = background("play", "--web", *flags, env=os.environ | {"BROWSER": "none"})
    with urlopen(re.search(r"http://127\.0\.0\.1:\S+/play", server.stdout.readline())[0]) as page:
        assert b"ethiopian-crazy" in page.read()


def test_the_api_and_the_environments(folder):
    script = """
        import arena, arena.env
        print(len(list(arena.run_tournament("cup.toml", workers=1).games())))
        env = arena.env.gym_env("crazy-eights", opponents=["builtin:greedy", "first.py", "builtin:random"])
        _, info = env.reset(seed=1)
        while not (step := env.step(int(info["action_mask"].argmax())))[2]:
            info = step[4]
        print("over")
    """
    write(folder / "first.py", FIRST_MOVE_BOT)
    contest(folder, "first.py", "builtin:random")
    assert subprocess.check_output([sys.executable, write(folder / "script.py", script)]).split() == [
        b"4",
        b"over",
    ]


@pytest.mark.parametrize("waitid", ["reports the stopped", "none"][: 1 if IS_WINDOWS else 2])
@pytest.mark.parametrize(("move", "fault"), [("time.sleep(300)", "timeout"), ("os._exit(3)", "crash")])
def test_a_bot_that_fails_ends_with_its_children(folder, monkeypatch, waitid, move, fault):
    monkeypatch.setenv("ARENA_TEST_WAITID", waitid)
    ids = parent_bot(folder, f"time.sleep(1) or {move}")
    config = contest(folder, "parent.py", "builtin:random", deals=1, limits=PATIENT | {"move_ms": 2000})
    arena("tournament", config, status=None)
    faults = [
        [(game["bots"][each["seat"]], each["kind"]) for each in game["faults"]] for game in export(config)
    ]
    assert faults == [[("parent", fault)]] * 2
    assert len(ids()) >= 4
    wait_for(lambda: have_ended(ids()))


def test_a_bot_that_needs_too_much_memory_for_the_server_fails_here_too(folder):
    source = "import time\nfrom arena_bot import run\nkept = b'x' * (300 << 20)\ntime.sleep(30)"
    write(folder / "large.py", source)
    config = contest(folder, "builtin:random", limits=PATIENT | {"memory_mb": 128})
    assert "over the limit of 128 MB" in arena("check", "large.py", "--config", config, status=1).stdout


def test_a_crash_is_shown_in_the_bots_own_paths_and_words(folder):
    write(folder / "bot" / "words.txt", "♠ ሰላም")
    source = """
        from arena_bot import run
        def choose(request):
            raise ValueError(open("words.txt").read())
        run(choose)
    """
    write(folder / "bot" / "main.py", source)
    said = arena("check", "bot", "--config", contest(folder, "builtin:random"), status=1).stdout
    assert 'File "main.py", line 3, in choose\n' in said and "ValueError: ♠ ሰላም\n" in said
    assert "arena-run" not in said and "site-packages" not in said


@pytest.mark.parametrize("hang", ["while True: pass", "time.sleep(300)"])
def test_check_says_where_a_bot_hangs(folder, hang):
    write(
        folder / "stuck.py",
        f"import time\nfrom arena_bot import run\ndef choose(request):\n    {hang}\nrun(choose)",
    )
    config = contest(folder, "builtin:random", limits={"start_ms": 60_000})
    assert "stuck at stuck.py, line 4" in arena("check", "stuck.py", "--config", config, status=1).stdout


def test_a_long_log_holds_up_no_bot(folder):
    write(folder / "loud.py", "from arena_bot import run\nrun(lambda r: print('x' * 200_000) or r.legal[0])")
    config = contest(folder, "loud.py", "builtin:random", deals=1)
    arena("tournament", config)
    assert [game["faults"] for game in export(config)] == [[], []]


def test_the_debugger_reads_the_keyboard(folder):
    write(folder / "stops.py", "from arena_bot import run\nrun(lambda r: [breakpoint(), r.legal[0]][1])")
    config = contest(folder, "stops.py", "builtin:random", deals=1)
    arena("tournament", config)
    assert "'ethiopian-crazy'" in arena("debug", config, 1, input="p r.variant\nq\n", status=1).stderr


def test_a_killed_run_leaves_no_bot_and_resumes(folder, background):
    ids = parent_bot(folder, "time.sleep(0.002) or request.rng.choice(request.legal)")
    write(folder / "slow.py", DAWDLING_BOT)
    endless = contest(folder, "parent.py", "slow.py", deals=1000)
    run = background("tournament", endless, "--workers", 1)
    wait_for(lambda: games_stored(endless))
    assert "already playing" in arena("tournament", endless, status=1).stderr
    assert "parent" in arena("results", endless).stdout
    run.kill()
    wait_for(lambda: have_ended(ids()))
    deals = support.deals_begun(endless) + 1
    unbroken = contest(folder, "parent.py", "slow.py", deals=deals, filename="unbroken.toml")
    for config in (contest(folder, "parent.py", "slow.py", deals=deals), unbroken):
        arena("tournament", config)
    assert support.unnumbered(export(endless)) == support.unnumbered(export(unbroken))
    assert not list((folder.parent / "temporary").iterdir())


def test_a_reader_may_leave_early(folder, background):
    config = contest(folder, "builtin:greedy", "builtin:random")
    arena("tournament", config)
    command = background("export", config, "--decisions")
    command.stdout.close()
    assert (command.stderr.read(), command.wait()) == ("", 0)


def test_hosting_is_refused_with_advice_for_this_system(folder):
    said = arena("doctor", status=1).stdout
    assert "Host other people's on Linux" in said and not re.search("Landlock|seccomp|ulimit", said)
    write(folder / "class" / "ant.py", FIRST_MOVE_BOT)
    refusal = arena("import", "class", "--to", contest(folder, "builtin:random"), status=1).stderr
    assert "need Linux" in refusal

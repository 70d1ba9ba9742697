"""What needs Linux and Windows side by side: files that move, a console, and a student's entry."""

import html
import os
import pty
import re
import select
import shutil
import subprocess
from contextlib import contextmanager

import pytest

from tests.support import (
    DAWDLING_BOT,
    ROOT,
    arena,
    export,
    games_stored,
    standings,
    unnumbered,
    wait_for,
    write,
    write_config,
)
from tests.web.site_support import Contest

pytestmark = pytest.mark.wine

WINDOWS = ROOT / ".ci" / "windows"
PATIENT = {"move_ms": 10_000, "start_ms": 60_000}


def on_windows(*command, cwd, status=0, **options):
    done = subprocess.run(
        [WINDOWS, *map(str, command)], cwd=cwd, input="", capture_output=True, encoding="utf-8", **options
    )
    assert done.returncode == status, done.stdout + done.stderr
    return done.stdout


class Console:
    def __init__(self, process, terminal):
        self.process, self._terminal, self._shown = process, terminal, b""

    def type(self, keys):
        os.write(self._terminal, keys.encode())

    def shows(self, pattern):
        """Waits for text, leaving out the codes that move the cursor."""

        def is_shown():
            while select.select([self._terminal], [], [], 0)[0]:
                self._shown += os.read(self._terminal, 65536)
            text = re.sub(r"\x1b\[[0-9;?]*[a-zA-Z]|\s", "", self._shown.decode(errors="replace"))
            return re.search(pattern.replace(" ", ""), text)

        return wait_for(is_shown)


@contextmanager
def in_console(*command, cwd):
    ours, theirs = pty.openpty()
    environment = os.environ | {"LANG": "C.UTF-8", "LC_ALL": "C.UTF-8"}
    process = subprocess.Popen(
        [WINDOWS, *map(str, command)], cwd=cwd, env=environment, preexec_fn=lambda: os.login_tty(theirs)
    )
    try:
        yield Console(process, ours)
    finally:
        process.kill()
        process.wait()
        os.close(ours)
        os.close(theirs)


def test_a_contest_moves_both_ways_with_the_same_games_and_versions(tmp_path):
    write(
        tmp_path / "Zoë" / "main.py", "from lib.Moves import choose\nfrom arena_bot import run\nrun(choose)"
    )
    write(
        tmp_path / "Zoë" / "lib" / "Moves.py", "def choose(r):\n    return r.rng.choice(list(set(r.legal)))"
    )
    write(tmp_path / "Zoë" / "notes.txt", "♠").chmod(0o755)
    bots = ["Zoë", "builtin:greedy"]

    def config(deals, filename="cup.toml"):
        return write_config(tmp_path, bots, filename, deals=deals, limits=PATIENT)

    on_windows("arena", "tournament", config(1).name, cwd=tmp_path)
    assert "Playing 2 games" in arena("tournament", config(2)).stderr
    table = on_windows("arena", "tournament", config(3).name, cwd=tmp_path)
    assert table == arena("results", config(3)).stdout
    arena("verify", config(3))
    arena("tournament", config(3, "linux.toml"))
    assert unnumbered(export(config(3))) == unnumbered(export(tmp_path / "linux.toml"))
    assert standings(config(3)) == standings(tmp_path / "linux.toml")


def test_a_contest_on_a_network_share(tmp_path):
    (shares := ROOT / ".venv/windows/wine/dosdevices/unc/campus").mkdir(parents=True, exist_ok=True)
    (shares / "home").unlink(missing_ok=True)
    (shares / "home").symlink_to(tmp_path)
    config = write_config(tmp_path, ["builtin:greedy", "builtin:random"], deals=1, limits=PATIENT)
    on_windows("arena", "tournament", r"\\campus\home\cup.toml", cwd=ROOT)
    assert len(export(config)) == 2


def test_a_console_shows_any_name_and_ctrl_c_costs_no_bot_a_game(tmp_path):
    write(tmp_path / "Łukasz_Жук.py", DAWDLING_BOT)
    config = write_config(tmp_path, ["Łukasz_Жук.py", "builtin:random"], deals=10_000, limits=PATIENT)
    with in_console("arena", "tournament", config.name, "--workers", 1, cwd=tmp_path) as console:
        wait_for(lambda: console.shows("") and games_stored(config))
        console.type("\x03")
        console.shows("Łukasz_Жук")
        assert console.process.wait(60) == 130
    assert export(config) and not any(game["faults"] for game in export(config))


def test_a_person_plays_at_a_console(tmp_path):
    with in_console("arena", "play", "--seed", 1, cwd=tmp_path) as console:
        console.shows(r"1\).*>")
        console.type("nonsense\r")
        console.shows("No:")
        console.type("\x03")
        assert console.process.wait(60) in (0, 130)


@pytest.mark.parametrize(("ending", "compiler"), [("c", "gcc"), ("cpp", "g++")])
def test_a_compiled_starter_plays(tmp_path, ending, compiler):
    """The compiler is MinGW for Linux, so the test builds the bot with the starter's own words."""
    on_windows("arena", "new", f"mine.{ending}", cwd=tmp_path)
    settings = tmp_path / "mine" / "bot.toml"
    build = re.search(r"^build = \[(.*)\]\n", settings.read_text(), re.M)
    words = re.findall(r'"(.*?)"', build[1])[1:]
    subprocess.run([f"x86_64-w64-mingw32-{compiler}", *words, "-static"], cwd=settings.parent, check=True)
    built = shutil.copy(
        settings.with_name("bot.exe"), write(tmp_path / "built" / "bot.toml", 'command = ["./bot"]').parent
    )
    config = write_config(tmp_path, ["builtin:random"], limits=PATIENT)
    assert "passed" in on_windows("arena", "check", "built", "--config", config.name, cwd=tmp_path), built


def test_the_sites_steps_for_windows_lead_to_an_accepted_entry(tmp_path):
    """This Python's own arena stands in for the install, and a script for the curl that Wine lacks."""
    fetch = "import sys, urllib.request as r; r.urlretrieve(sys.argv[-1], sys.argv[-1].split('/')[-1])"
    laptop = write(tmp_path / "laptop" / "curl.bat", f'@python -c "{fetch}" %*').parent
    with Contest(tmp_path / "server").serving() as site:
        blocks = re.findall(r"<pre[^>]*>(.*?)</pre>", site.get("/start").text, re.DOTALL)
        _, _, *steps, _ = (html.unescape(re.sub("<.*?>", "", block)) for block in blocks)
        environment = os.environ | {"ARENA_TOKEN": site.token("student01")}
        for line in filter(None, "\n".join(steps).splitlines()):
            said = on_windows("cmd", "/c", *line.split(), cwd=laptop, env=environment)
        assert "Entered student01" in said

"""Imported and uploaded bots run only with every guard, and no bot reads a file of the contest."""

import os
import subprocess
from pathlib import Path

import pytest

from tests.support import FIRST_MOVE_BOT, arena, export, write, write_config


@pytest.fixture(scope="module")
def no_landlock(tmp_path_factory):
    """The environment in which arena sees a kernel without Landlock."""
    library = tmp_path_factory.mktemp("kernel") / "older_landlock.so"
    source = Path(__file__).with_name("older_landlock.c")
    subprocess.run(["cc", "-shared", "-fPIC", "-o", library, source, "-ldl"], check=True)
    return os.environ | {"LANDLOCK_CLAIMED": "0", "LANDLOCK_ACCEPTED": "0", "LD_PRELOAD": str(library)}


@pytest.fixture(scope="module")
def cup(tmp_path_factory):
    folder = tmp_path_factory.mktemp("class")
    write(folder / "in/ant.py", FIRST_MOVE_BOT)
    config = write_config(folder, ["builtin:random"], seed=None)
    write_config(folder, [], "final.toml", qualifiers={"from": "cup.toml", "top": 2})
    write_config(folder, ["builtin:random"], "off.toml", sandbox="off", entries="cup.entries")
    arena("import", folder / "in", "--to", config)
    arena("tournament", config)
    return config


@pytest.mark.slow
@pytest.mark.parametrize(
    "command",
    [
        "import in --to cup.toml",
        "tournament cup.toml",
        "tournament final.toml",
        "serve cup.toml --port 0",
        "check ant --config cup.toml",
        "compare ant random --config cup.toml",
        "play ant --config cup.toml",
        "tune ant --param x=0:1 --config cup.toml",
        "debug cup.toml 1",
        "debug cup.db 1",
    ],
)
def test_no_command_runs_an_imported_bot_with_a_guard_missing(cup, no_landlock, command):
    refusal = arena(*command.split(), status=1, cwd=cup.parent, env=no_landlock).stderr
    assert "only with every guard" in refusal and 'sandbox = "off"' in refusal


@pytest.mark.slow
def test_a_report_has_no_notes_of_an_imported_bot(tmp_path):
    noting = "from arena_bot import run\nrun(lambda r: setattr(r, 'note', 'NOTE-%s') or r.legal[0])"
    write(tmp_path / "in/ant.py", noting % "imported")
    config = write_config(tmp_path, [write(tmp_path / "mine.py", noting % "listed").name])
    arena("import", tmp_path / "in", "--to", config)
    arena("tournament", config)
    arena("report", config, "--output", page := tmp_path / "cup.html")
    assert "NOTE-listed" in page.read_text() and "NOTE-imported" not in page.read_text()


def test_the_config_can_allow_it(cup, no_landlock):
    assert "ant" in arena("tournament", "off.toml", cwd=cup.parent, env=no_landlock).stdout


@pytest.mark.slow
def test_bots_that_the_user_lists_or_submits_run_after_a_warning(tmp_path, no_landlock):
    config = write_config(tmp_path, ["builtin:random"])
    arena("submit", "builtin:greedy", "--to", config, env=no_landlock)
    assert "warning: bots run without" in arena("tournament", config, env=no_landlock).stderr
    arena("debug", config.with_suffix(".db"), 1, env=no_landlock)


@pytest.mark.slow
def test_a_finals_bots_cannot_read_the_qualifiers_files_where_those_lie_in_a_runtime(tmp_path):
    write(tmp_path / "env/pyvenv.cfg", "")
    (tmp_path / "env/bin").mkdir()
    share = tmp_path / "env/share"
    secret = ["cup/cup.toml", "data/cup.db", "data/cup.db.old1", "bots/rival.py"]
    write(share / "data/open.txt", "")
    write(share / "bots/rival.py", FIRST_MOVE_BOT)
    write(
        share / "cup/nosy.py",
        f"""
        import os
        from arena_bot import run

        def can_read(name):
            try:
                return open(os.path.join({str(share)!r}, name), "rb").close() is None
            except OSError:
                return False

        def choose(request):
            request.note = " ".join(filter(can_read, {["data/open.txt", *secret]}))
            return request.legal[0]

        run(choose)
        """,
    )
    cup = write_config(share / "cup", ["nosy.py", "../bots/rival.py"], results="../data/cup.db")
    final = write_config(tmp_path / "final", [], qualifiers={"from": str(cup), "top": 2})
    environment = os.environ | {"PATH": f"{os.environ['PATH']}:{tmp_path / 'env/bin'}"}
    for command in ([cup], [cup, "--fresh"], [final]):
        arena("tournament", *command, env=environment)
    assert all((share / name).exists() for name in secret)
    for config in (cup, final):
        assert {note for game in export(config) for _, note in game["notes"]} == {"data/open.txt"}

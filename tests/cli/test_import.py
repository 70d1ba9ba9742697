"""`arena import`, with real checks."""

import csv
import json
from io import StringIO

import pytest
import trio

from arena.bots.upload import upload_snapshot
from arena.classroom.download import open_download
from arena.classroom.importing import Importer, sole_import
from arena.classroom.matching import match_roster
from arena.classroom.naming import assign_places
from arena.config import load_config
from arena.errors import MachineTrouble
from arena.process.host import Host
from arena.registry.registry import Arrival, Registry
from benchmarks.messy_class import make_class
from tests.support import FIRST_MOVE_BOT, arena, enter, entered, standings, write, write_config


def imported(source, config, *flags):
    done = arena("import", source, "--to", config, "--format", "json", *flags)
    return {row["name"]: row for row in json.loads(done.stdout)}


def read_class(config):
    return [each for each in Registry(config).entrants() if each.people]


def statuses(rows):
    return {name: row["status"] for name, row in rows.items()}


def stored(config):
    files = (path for path in config.with_suffix(".entries").rglob("*") if path.is_file())
    return {path: (path.read_bytes(), path.stat().st_mtime_ns) for path in files}


@pytest.mark.slow
def test_a_messy_class_goes_in_after_the_contest_has_closed(tmp_path):
    made = make_class(tmp_path, "canvas", 9)
    config = write_config(tmp_path, [], deals=1, closes="2020-01-01T12:00:00Z")
    preview = arena("import", made.download, "--to", config, "--roster", made.roster, "--dry-run").stdout
    assert ["bot008", "008,", "Student", "5008", "unchecked", "Late."] in map(str.split, preview.splitlines())
    assert not config.with_suffix(".entries").exists()

    rows = imported(made.download, config, "--roster", made.roster)
    assert statuses(rows) == made.statuses
    assert "AttributeError" in rows["bot003"]["note"] and "Traceback" in rows["bot003"]["verdict"]
    assert rows["bot004"]["note"].startswith("timeout")
    assert [name for name, row in rows.items() if row["late"]] == ["bot008"]
    students = {student.name: student for student in read_class(load_config(config))}
    assert {name for name in students if students[name].hand_in.refusal} == {
        "bot003",
        "bot004",
        "bot005",
        "bot009",
    }
    assert (students["bot002"].site, students["bot002"].identifier) == ("canvas", "5002")

    # The nicknames stay, even without the roster.
    before = stored(config)
    again = arena("import", made.download, "--to", config)
    assert "4 unchanged, 4 refused" in again.stderr and "bot001 has the same code as bot006" in again.stderr
    imported(made.download, config, "--roster", made.roster)
    assert stored(config) == before
    arena("tournament", config)
    assert standings(config).keys() == {name for name in rows if rows[name]["status"] == "entered"}


@pytest.mark.slow
def test_later_imports_replace_and_rename_but_undo_nothing(tmp_path):
    path, source = write_config(tmp_path, []), tmp_path / "class"
    config = load_config(path)
    bot = write(source / "a" / "bot.py", FIRST_MOVE_BOT)
    write(source / "b.py", FIRST_MOVE_BOT)
    first = imported(source, path)["a"]["version"]
    write(bot, FIRST_MOVE_BOT + "    # Better.")
    second = imported(source, path)["a"]
    assert (second["status"], second["note"]) == ("entered", f"It replaces {first}.")

    Registry(config).withdraw("b")
    roster = write(tmp_path / "roster.csv", "id,nickname\na,=ant/../1\nb,bee\n")
    assert statuses(imported(source, path, "--roster", roster, "--dry-run"))["=ant/../1"] == "unchanged"
    assert "a" in entered(config)
    done = arena("import", source, "--to", path, "--roster", roster, "--format", "csv")
    assert [row["name"] for row in csv.DictReader(StringIO(done.stdout))] == ["'=ant/../1", "bee"]
    Registry(config).restore("=ant/../1", first, Arrival())
    assert set(statuses(imported(source, path)).values()) == {"unchanged"}
    assert entered(config) == {"=ant/../1": first}

    write(bot, "raise SystemExit('broken')")
    assert f"Version {first} still plays" in imported(source, path)["=ant/../1"]["note"]
    arena(
        "submit",
        write(tmp_path / "x.py", FIRST_MOVE_BOT + "    # Mended."),
        "--to",
        path,
        "--name",
        "=ant/../1",
    )
    assert not any(student.hand_in.refusal for student in read_class(config))


def test_an_entry_that_came_another_way_is_not_replaced_on_its_name_alone(tmp_path):
    path = write_config(tmp_path, ["builtin:random"])
    config = load_config(path)
    theirs = enter(config, upload_snapshot("a", "bot.py", b"pass"))
    for name in ("a", "random"):
        write(tmp_path / "class" / f"{name}.py", FIRST_MOVE_BOT)
    rows = imported(tmp_path / "class", path)
    assert "somebody else's" in rows["a"]["note"] and "lists itself" in rows["random"]["note"]
    assert entered(config) == {"a": theirs} and "a" not in [each.name for each in read_class(config)]
    roster = write(tmp_path / "roster.csv", "id,nickname\na,a\n")
    assert imported(tmp_path / "class", path, "--roster", roster)["a"]["status"] == "entered"
    with sole_import(config):
        assert "another import" in arena("import", tmp_path / "class", "--to", path, status=2).stderr


@pytest.mark.slow
@pytest.mark.parametrize("how", ["flag", "limits"])
def test_a_bot_that_failed_is_checked_again_on_request_or_under_other_terms(tmp_path, how):
    needed = tmp_path / "installed"
    write(tmp_path / "class" / "a.py", f"\n    open({str(needed)!r}){FIRST_MOVE_BOT}")
    config = write_config(tmp_path, [], sandbox="off")
    assert statuses(imported(tmp_path / "class", config)) == {"a": "refused"}
    needed.touch()
    assert statuses(imported(tmp_path / "class", config)) == {"a": "refused"}
    if how == "limits":
        write_config(tmp_path, [], sandbox="off", limits={"move_ms": 500})
    flags = ["--recheck"] if how == "flag" else []
    assert statuses(imported(tmp_path / "class", config, *flags)) == {"a": "entered"}


def test_the_machines_failure_is_no_refusal(tmp_path, monkeypatch):
    async def fail(*_, **__):
        raise MachineTrouble("the disk is full")

    monkeypatch.setattr("arena.registry.submitting.check_bot", fail)
    config = load_config(write_config(tmp_path, []))
    with open_download(write(tmp_path / "class" / "a.py", "pass").parent, None, []) as download:
        places = assign_places(match_roster(download, []), download.site, [])
        (outcome,) = trio.run(Importer(Registry(config), Host("", False), False).take_all, places, bool)
    assert outcome.status == "unchecked" and [each.hand_in.refusal for each in read_class(config)] == [""]

"""Every command, on a game in a file and on one from an installed package."""

import json
import os
import py_compile
import shutil
from pathlib import Path

import pytest

from tests.support import arena, games_stored, standings, write, write_config

AUCTION = Path(__file__).with_name("auction.py").read_text()
# It makes the highest bid, and fails if it is sent another seat's secret, or is not sent its own.
HIGH = """
    from arena_bot import run

    def check(request, *_):
        assert {event[1] for event in request.history if event[0] == "secret"} == {request.seat}

    run(lambda request: check(request) or request.legal[-1], check)
"""


def contest(folder, source=AUCTION, bots=("high.py", "builtin:random"), **keys):
    write(folder / "auction.py", source)
    write(folder / "high.py", HIGH)
    return write_config(folder, list(bots), **({"variant": "auction.py"} | keys))


def exported(run, **options):
    return [json.loads(line) for line in arena("export", run, **options).stdout.splitlines()]


@pytest.fixture(scope="module")
def played(tmp_path_factory):
    """Each time that the game's file is run, it leaves a mark."""
    folder = tmp_path_factory.mktemp("auction")
    config = contest(folder, AUCTION + f"\nopen({str(folder / 'ran')!r}, 'w').close()\nprint('loaded')\n")
    done = arena("tournament", config, "--format", "json")
    assert json.loads(done.stdout)["variant"] == "auction"
    return config


@pytest.fixture
def copied(played, tmp_path):
    (played.parent / "ran").unlink(missing_ok=True)
    return shutil.copytree(played.parent, tmp_path / "copy") / "cup.toml"


def test_the_highest_fractional_score_wins_and_all_300_moves_are_stored(played):
    for game in (games := exported(played)):
        seat = game["bots"].index("high")
        assert (game["scores"][seat], game["ranks"][seat], game["faults"]) == (3 * 299 / 8, 1, [])
        assert [move for mover, move in game["moves"] if mover == seat] == ["bid 299"] * 2
        assert sorted(game["shuffles"][0]) == ["Lot(worth=1)", "Lot(worth=2)"]
    assert len(games) == 4
    rows = json.loads(arena("results", played, "--format", "json").stdout)["standings"]
    assert [(row["bot"], row["wins"]) for row in rows] == [("high", 4), ("random", 0)]


@pytest.mark.parametrize("suffix", [".toml", ".db"])
def test_the_commands_that_look_back_take_the_config_or_the_results_file(played, suffix):
    run = played.with_suffix(suffix)
    assert "4 games" in arena("verify", run).stdout
    assert "112.125" in arena("games", run, "--bot", "random", "--lost").stdout
    arena("debug", run, 1)


@pytest.mark.slow
def test_a_bot_is_checked_compared_and_submitted(copied):
    game, high = copied.with_name("auction.py"), copied.with_name("high.py")
    arena("check", high, "--variant", game, "--seats", 3)
    done = arena("compare", high, "builtin:random", "--variant", game, "--seed", 1, "--format", "json")
    assert json.loads(done.stdout)["verdict"] == "stronger"
    arena("submit", high, "--to", copied, "--name", "late")
    arena("tournament", copied)
    assert {bot: row["games"] for bot, row in standings(copied.with_suffix(".db")).items()}["late"] == 8


@pytest.mark.slow
def test_a_house_bot_says_that_it_cannot_play_this_game_and_a_starter_plays_it(played, tmp_path):
    for bot, why in {"greedy": "not know", "counter": "not know", "search": "no forward model"}.items():
        assert why in arena("check", f"builtin:{bot}", "--config", played, status=1).stdout
    arena("new", tmp_path / "a.py")
    arena("check", tmp_path / "a.py", "--config", played)


def test_an_edited_game_is_a_changed_term_and_can_be_got_back(copied):
    game, results = copied.with_name("auction.py"), copied.with_suffix(".db")
    original = game.read_text()
    game.write_text(original.replace("/ 8", "/ 4"))
    assert "the game's code" in arena("tournament", copied, status=2).stderr
    assert "--game" in arena("verify", copied, status=2).stderr
    game.write_text(arena("export", results, "--game").stdout)
    assert game.read_text() == original
    arena("verify", results)


def test_a_results_file_never_runs_its_code_and_a_file_beside_it_runs_only_for_a_replay(played, copied):
    mark, results = played.with_name("ran"), copied.with_suffix(".db")
    game = copied.with_name("auction.py")
    for command in (["results"], ["games"], ["export", "--game"]):
        arena(command[0], results, *command[1:])
    game.write_text(game.read_text() + "# edited\n")
    arena("verify", results, status=2)
    copied.unlink()
    for command in (["verify"], ["export"], ["debug", 1], ["replay", 1]):
        assert "never runs code" in arena(command[0], results, *command[1:], status=2).stderr
    assert not mark.exists()
    arena("verify", played.with_suffix(".db"))
    assert mark.exists()


@pytest.mark.slow
@pytest.mark.parametrize(
    ("old", "new", "signs"),
    [
        ("amount / 8", "amount / 0", ['"auction.py", line', "amount / 0", "ZeroDivisionError"]),
        ("self.made += 1", "raise SystemExit", ["raise SystemExit"]),
        ('{"made": self.made}', '{"made": {1}}', ["view['made']", "set"]),
    ],
    ids=["exception", "exit", "view"],
)
def test_a_games_mistake_stops_the_run_and_costs_no_bot(tmp_path, old, new, signs):
    config = contest(tmp_path, AUCTION.replace(old, new))
    for command in (["tournament", config], ["check", tmp_path / "high.py", "--config", config]):
        errors = arena(*command, status=1).stderr
        assert all(sign in errors for sign in signs) and "/arena/" not in errors, errors
    assert games_stored(config) == 0


@pytest.mark.parametrize(
    ("old", "new", "sign"),
    [
        ("import arena", "import arena)", "SyntaxError"),
        ("(arena.Game)", "", "arena.Game"),
        ("def view", "def look", "view"),
        ("arena.Number(2, 1, 9)", "2", "options"),
        ("most_seats = 3", "most_seats = 1", "seats"),
        ("most_seats = 3", "name = 3", "name"),
    ],
)
def test_a_file_that_holds_no_game_is_bad_input(tmp_path, old, new, sign):
    errors = arena("tournament", contest(tmp_path, AUCTION.replace(old, new)), status=2).stderr
    assert "auction.py" in errors and sign in errors


@pytest.mark.slow
def test_an_installed_package_adds_a_game(tmp_path):
    packages = tmp_path / "packages"
    module = write(packages / "sealed_bids.py", AUCTION)
    write(packages / "bids-1.dist-info" / "METADATA", "Name: bids\nVersion: 1\n")
    write(packages / "bids-1.dist-info" / "entry_points.txt", "[arena.games]\nbids = sealed_bids:Auction\n")
    installed = {"env": os.environ | {"PYTHONPATH": str(packages)}}
    config = contest(tmp_path / "cup", variant="bids")
    arena("tournament", config, **installed)
    results = config.with_suffix(".db")
    assert [(game["variant"], game["faults"]) for game in exported(results, **installed)] == [
        ("bids", [])
    ] * 4
    arena("results", results)
    assert "bids" in arena("verify", results, status=2).stderr
    module.write_text(AUCTION.replace("amount / 8", "amount / 0"))
    assert "the game's code" in arena("tournament", config, status=2, **installed).stderr
    assert "ZeroDivisionError" in arena("check", "--game", "bids", status=1, **installed).stdout


def test_an_installed_game_needs_no_source(tmp_path):
    packages = tmp_path / "packages"
    py_compile.compile(write(tmp_path / "source.py", AUCTION), packages / "sealed_bids.pyc", "gone.py")
    write(packages / "bids-1.dist-info" / "METADATA", "Name: bids\nVersion: 1\n")
    write(packages / "bids-1.dist-info" / "entry_points.txt", "[arena.games]\nbids = sealed_bids:Auction\n")
    config = contest(tmp_path / "cup", variant="bids")
    arena("tournament", config, env=os.environ | {"PYTHONPATH": str(packages)})
    assert games_stored(config) == 4

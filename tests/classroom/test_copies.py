"""The search for copies, by code and by play."""

import json
import shutil
from random import Random

import pytest
import trio

from arena.classroom import copies, questions
from arena.classroom.copies import examine, find_copies, unexamined
from arena.classroom.likeness import Likeness
from arena.classroom.questions import NO_ANSWER, Answers, write_scripts
from arena.config import load_config
from arena.registry.listing import find_bot
from arena.registry.records import IMPORTED
from arena.registry.registry import Arrival, Registry
from arena.shipped import ROOT, house_bots
from arena.tournament.machine import open_host
from benchmarks.class_of_bots import disguises, honest_bots, solution
from tests.support import FIRST_MOVE_BOT, arena, enter, write, write_config

TRICKS = ROOT / "protocol/starters/_game.py"


def contest(folder, bots, listed=(), **keys):
    for name, code in bots.items():
        write(folder / "class" / f"{name}.py", code)
    return load_config(write_config(folder, [*listed, "class/*"], **keys))


def examined(config):
    with open_host(config, print) as host:
        trio.run(examine, config, host, pytest.fail)
    return find_copies(config)


@pytest.fixture(scope="module")
def found(tmp_path_factory):
    folder, honest = tmp_path_factory.mktemp("class"), honest_bots(is_tricks=False)
    write(folder / "solution.py", solution(is_tricks=False))
    bots = {
        "untouched": (ROOT / "protocol/starters/starter.py").read_text(),
        "copier": solution(is_tricks=False).replace("\n", "\r\n"),
        "caller": disguises(house_bots()["counter"].read_text())["wrapped"],
        "noisy": disguises(solution(is_tricks=False))["10% seeded"],
        "author": honest["panic"],
        "friend": disguises(honest["panic"])["renamed"],
        "honest": honest["options"],
        "first": FIRST_MOVE_BOT,
        "first-too": honest["first"],
    }
    return examined(contest(folder, bots, ["solution.py", "builtin:counter"]))


@pytest.mark.slow
def test_copied_code_is_traced_to_its_source(found):
    assert found["untouched"].text == "has the same code as the Python starter."
    assert found["copier"].text == "has the same code as the listed bot solution."


def test_a_disguised_copy_is_found_by_its_play(found):
    assert found["caller"].text.startswith("plays as the house bot counter does: the same move in 400 of 400")
    assert "where other bots agree with it in" in found["caller"].text
    assert found["noisy"].others == ("the listed bot solution",) and "left to chance" in found["noisy"].text
    assert (found["author"].others, found["friend"].others) == (("friend",), ("author",))
    assert not any(found[name].is_weak for name in ("caller", "noisy", "author"))


def test_honest_bots_are_not_accused(found):
    assert not {"honest", "solution", "counter"} & found.keys()
    assert (
        found["first"].is_weak and "weak evidence: it takes its moves in a fixed order" in found["first"].text
    )


def test_entries_examines_each_version_once_in_a_game_of_ones_own(tmp_path):
    write(
        tmp_path / "tricks.py",
        TRICKS.read_text().replace("        card = move", "        print(1)\n        card = move"),
    )
    write(tmp_path / "solution.py", solution(is_tricks=True))
    path = write_config(tmp_path, ["solution.py"], variant="tricks.py")
    bot = write(tmp_path / "ant.py", disguises(solution(is_tricks=True))["renamed"])
    enter(config := load_config(path), find_bot(str(bot)).snapshot())
    assert not find_copies(config)

    first = arena("entries", path, "--format", "json")
    assert json.loads(first.stdout)[0]["likeness"].startswith("plays as the listed bot solution does")
    arena("rename", path, "ant", "bee")
    again = arena("entries", path).stderr
    assert "warning: bee plays as" in again and "Looking" in first.stderr and "Looking" not in again

    enter(config, find_bot(str(write(tmp_path / "bee.py", FIRST_MOVE_BOT))).snapshot())
    assert not find_copies(config) and [each.name for each in unexamined(config)] == ["bee"]


def test_a_bot_that_fails_holds_nothing_up(tmp_path, monkeypatch):
    monkeypatch.setattr(copies, "THINKING_MS", 500)
    shutil.copy(TRICKS, tmp_path / "tricks.py")
    moves = {"hangs": "__import__('time').sleep(60)", "crashes": "1 / 0", "cheats": "'win'"}
    bots = {name: f"from arena_bot import run\nrun(lambda request: {move})" for name, move in moves.items()}
    config = contest(tmp_path, bots | {"exits": "pass", "lacks": "import no_such"}, variant="tricks.py")
    findings = examined(config)
    assert [each.text for each in findings.values()] == 5 * [
        "gave 0 answers to arena's requests, too few to compare."
    ]
    assert not unexamined(config)


def test_an_imported_bot_is_not_run_without_every_guard(tmp_path):
    shutil.copy(TRICKS, tmp_path / "tricks.py")
    config = load_config(write_config(tmp_path, [], variant="tricks.py"))
    snapshot = find_bot(str(write(tmp_path / "ant.py", FIRST_MOVE_BOT))).snapshot()
    Registry(config).enter(snapshot, Arrival(IMPORTED))
    examined(config)
    assert [each.name for each in unexamined(config)] == ["ant"]


def test_the_requests_owe_nothing_to_the_contests_seed(tmp_path):
    one, other = (load_config(write_config(tmp_path, [], seed=seed)) for seed in (1, 2))
    assert write_scripts(one.terms) == write_scripts(other.terms)
    assert questions.questions_key(one) == questions.questions_key(other)
    other_rules = load_config(write_config(tmp_path, [], rules={"target": 50}))
    assert questions.questions_key(one) != questions.questions_key(other_rules)


def changed(start, stop):
    moves = [int(start <= number < stop) for number in range(400)]
    return Answers(moves, moves)


def test_a_near_match_counts_only_between_bots_that_stand_apart():
    pair = [changed(0, 0), changed(0, 12)]
    assert Likeness([*pair, changed(100, 200)]).alike(0) == [1]
    assert Likeness([*pair, changed(100, 125)]).alike(0) == []


def test_bots_are_not_compared_on_a_few_answers_or_on_luck():
    few = Answers([0] * 39 + [NO_ANSWER] * 361, [NO_ANSWER] * 400)
    assert Likeness([changed(0, 0), few]).alike(0) == []
    rng = Random(0)
    lucky = [Answers(rng.choices(range(2), k=400), rng.choices(range(2), k=400)) for _ in range(50)]
    assert not any(map(Likeness(lucky).alike, range(50)))


@pytest.mark.slow
def test_a_slow_house_bot_is_asked_in_full_once_a_student_is_like_it(tmp_path):
    config = contest(tmp_path, {"ant": disguises(house_bots()["search"].read_text())["wrapped"]})
    assert examined(config)["ant"].others == ("the house bot search",)
    assert not unexamined(config)

import math
import re
import statistics
import sys

import pytest

from arena_bot.model import Model
from tests.house_bots.table import ROOT, house_bot, play, shares
from tests.protocol.wire import HELLO, READY, act, start, talk

NAMES = ["random", "greedy", "counter", "search"]
TABLES = [
    ("crazy-eights", 3, {"max_turns": 100}),
    ("crazy-eights", 8, {"jokers": True, "packs": 4, "draw": "any-time", "max_turns": 100}),
    ("crazy-eights", 4, {"match": "rank-or-suit", "jokers": True, "packs": 1, "max_turns": 100}),
    ("ethiopian-crazy", 2, {"target": 30}),
    ("ethiopian-crazy", 8, {"draw": "any-time", "max_turns": 30}),
]
HAND = {"hand": ["5C", "KH"], "top": "5H", "penalty": 0, "direction": 1, "counts": [4, 2], "stock": 45}


@pytest.mark.parametrize("name", NAMES)
@pytest.mark.parametrize(("variant", "seats", "rules"), TABLES)
def test_a_bot_plays_legally_and_the_same_way_twice(name, variant, seats, rules):
    bots = [house_bot(name)] + [house_bot("random")] * (seats - 1)
    first = play(variant, bots, 0, rules)
    assert first.events == play(variant, bots, 0, rules).events


@pytest.mark.parametrize("name", ["greedy", "counter", "search"])
def test_a_bot_calls_and_catches_as_a_process(name):
    call = act(1, phase="call", legal=["crazy", "pass"], view=HAND)
    catch = act(2, phase="catch", legal=["catch", "pass"], view=HAND)
    answers = [READY, {"id": 1, "move": "crazy"}, {"id": 2, "move": "catch"}]
    command = [sys.executable, ROOT / "bots" / f"{name}_bot.py"]
    assert talk(command, [HELLO, start(), call, catch]) == (answers, "", 0)


@pytest.mark.parametrize(
    ("stronger", "weaker", "variant", "seats", "rules", "deals"),
    [
        ("greedy", "random", "crazy-eights", 4, {}, 20),
        ("greedy", "random", "ethiopian-crazy", 2, {}, 10),
        ("counter", "random", "crazy-eights", 4, {}, 15),
        ("search", "random", "ethiopian-crazy", 2, {"target": 40}, 6),
        ("counter", "greedy", "ethiopian-crazy", 2, {}, 150),
    ],
)
def test_the_order_of_strength(stronger, weaker, variant, seats, rules, deals):
    results = list(shares(variant, seats, house_bot(stronger), house_bot(weaker), range(deals), rules))
    assert statistics.mean(results) > 0.5 + statistics.stdev(results) / math.sqrt(deals)


def test_search_stops_when_its_clock_is_short(monkeypatch):
    samples = []
    sample = Model.sample
    monkeypatch.setattr(Model, "sample", lambda model: samples.append(1) or sample(model))
    bots = [house_bot("search")] * 2
    play("ethiopian-crazy", bots, 0, {"target": 0}, time_ms=0)
    assert not samples
    play("ethiopian-crazy", bots, 0, {"target": 0})
    assert samples


EXAMPLES = re.findall(r"```python\n(.*?)```", (ROOT / "docs" / "writing-a-bot.md").read_text(), re.DOTALL)


def test_the_search_example_stops_when_its_clock_is_short(monkeypatch):
    bots, samples, sample = [], [], Model.sample
    monkeypatch.setattr("arena_bot.run", bots.append)
    monkeypatch.setattr(Model, "sample", lambda model: samples.append(model) or sample(model))
    exec(EXAMPLES[1], {})
    play("ethiopian-crazy", bots * 2, 0, {"target": 0}, time_ms=-1)
    assert len(samples) == 2 * len(set(samples)) > 0  # One orders the moves, and one is played on.


@pytest.mark.parametrize("source", EXAMPLES, ids=["random", "forward model"])
def test_the_examples_in_the_docs_play_both_games(source, monkeypatch):
    bots = []
    monkeypatch.setattr("arena_bot.run", bots.append)
    exec(source, {})
    assert any(play("crazy-eights", bots * 4, 0, {"max_turns": 30}).scores)
    assert any(play("ethiopian-crazy", bots * 2, 0, {"target": 0}).scores)

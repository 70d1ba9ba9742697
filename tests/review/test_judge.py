"""Single decisions, from games that are played in this process."""

from random import Random
from types import SimpleNamespace

import pytest

from arena.games.chance import Chance
from arena.games.registry import BUILT_IN
from arena.process.host import Limits
from arena.referee.data import Fixture, Terms
from arena.referee.match import Match
from arena.referee.replay import Replay
from arena.review import judge
from arena.review.decisions import Decision, decisions_in
from arena.review.habits import HabitCounts, habit_behind
from arena_bot import Request

FIXTURE = Fixture(1, b"deal", 0, (0,) * 8)


def verdict_on(decision, seed):
    return judge.judge(decision, seed, judge.SCREEN._replace(guesses=5), judge.CONFIRM._replace(guesses=10))


def terms_of(variant, seats, **rules):
    return Terms(variant, seats, BUILT_IN[variant].complete_rules(seats, rules), Limits())


def after(terms, moves):
    """None if one of the moves is not legal."""
    match = Match(terms, FIXTURE)
    for move in moves:
        if move not in match.game.legal:
            return None
        match.play(match.game.legal.index(move))
    return match


def decisions_of(match):
    """Plays the game to its end at random, and reads its record."""
    rng = Random(1)
    while match.game.legal:
        match.play(rng.randrange(len(match.game.legal)))
    terms, record = match.terms, match.record()
    stored = SimpleNamespace(terms=terms, record=record, replay=lambda: Replay(terms, FIXTURE, record))
    return list(decisions_in(stored))


@pytest.mark.parametrize("terms", [terms_of("ethiopian-crazy", 3, target=0), terms_of("crazy-eights", 4)])
def test_a_verdict_does_not_change_when_only_hidden_cards_do(terms, monkeypatch):
    whole = Match(terms, FIXTURE)
    decisions = decisions_of(whole)
    moves = [move for _, move in Replay(terms, FIXTURE, whole.record())]
    judged = (each for each in decisions if each.move > 8 and judge.alternatives(each))
    decision, verdict = next((each, verdict) for each in judged if (verdict := verdict_on(each, 0)))
    seat, before = decision.request.seat, moves[: decision.move]
    real = after(terms, before).game

    # Cards change places in the deal for as long as the same moves tell the seat just the same.
    rng, shuffle, order = Random(2), Chance.shuffle, list(range(len(real.pack())))

    def reordered(chance, cards, *key):
        pile = shuffle(chance, cards, *key)
        return [pile[place] for place in order] if key == (0, 0) else pile

    monkeypatch.setattr(Chance, "shuffle", reordered)
    for _ in range(150):
        a, b = rng.sample(range(len(order)), 2)
        order[a], order[b] = order[b], order[a]
        twin = after(terms, before)
        if not twin or (twin.game.view(seat), twin.game.events) != (real.view(seat), real.events):
            order[a], order[b] = order[b], order[a]
    assert after(terms, before).game.open_view()["hands"] != real.open_view()["hands"]

    twins = decisions_of(after(terms, [*before, decision.made]))
    twin = next(each for each in twins if each.move == decision.move)
    assert verdict_on(twin, 0) == verdict != verdict_on(twin, 1)
    played_out = judge.MEASURE._replace(guesses=5)
    assert len({judge.compare(each, verdict.better, 0, played_out) for each in (decision, twin)}) == 1


def position(variant, legal, phase="turn", seats=2, **view):
    request = Request(variant, terms_of(variant, seats).rules, seats, 0, 0)
    request.phase, request.legal = phase, legal
    request.view = {"hand": [move[-2:] for move in legal if move.startswith("play")], "penalty": 0} | view
    return request


def test_two_moves_that_are_equally_good_are_not_told_apart():
    """Two face-down cards that nobody has seen differ only by luck, which the screening takes for merit."""
    decision = next(
        each
        for each in decisions_of(Match(terms_of("crazy-eights", 3), FIXTURE))
        if each.made.startswith("look") and set(each.request.view["slots"]) == {"??"}
    )
    verdicts = [verdict for seed in range(60) if (verdict := verdict_on(decision, seed))]
    pooled = judge.Cost.of([verdict.cost.mean for verdict in verdicts])
    assert len(verdicts) > 30 and pooled.low < 0 < pooled.high


def test_the_screening_drops_only_moves_that_are_far_behind():
    luck = [30, -30] * 8
    leads = {
        "best": [each + 1 for each in luck],
        "as good": [each + 1 for each in luck],
        "always a little worse": luck,
        "worse, but perhaps by luck": [-each - 5 for each in luck],
    }
    assert list(judge._contenders(leads)) == ["best", "as good", "worse, but perhaps by luck"]


def test_a_place_is_the_unit_in_crazy_eights():
    request = position("crazy-eights", [], seats=4)
    style = judge.search_bot().STYLES["crazy-eights"]

    def lead(scores):
        ended = SimpleNamespace(phase="turn", scores=scores)
        model = SimpleNamespace(playout=lambda *_: ended)
        return judge.search_bot().play_out(model, ended, "draw", style, request) / judge._lead_in_a_unit(
            request
        )

    assert lead([0, 1, 2, 3]) - lead([1, 0, 2, 3]) == pytest.approx(1)


@pytest.mark.parametrize(
    ("made", "better", "view", "habit"),
    [
        ("play 8H", "play 4C", {}, "plays a wild card early"),
        ("play 2C", "play JH", {}, "holds back a wild card"),
        ("play 7C", "dump 7C", {}, "passes up a dump"),
        ("play AS", "play 4S", {}, "plays a penalty card early"),
        ("play AC", "play 9C", {}, "other choices"),
        ("play AC", "play 9C", {"seats": 3}, "holds back a reverse card"),
        ("play 4C", "play 4H", {"hand": ["4C", "4H", "5H"]}, "plays from a short suit"),
        ("draw", "play 2C", {"penalty": 2}, "takes a penalty that it could answer"),
        ("draw", "play 2C", {}, "draws when it could play"),
        (
            "declare C",
            "declare H",
            {"phase": "declare", "hand": ["8C", "5H"]},
            "names a suit that it is short of",
        ),
        ("pass", "crazy", {"phase": "call"}, "does not say crazy"),
        ("pass", "catch", {"phase": "catch"}, "does not catch"),
    ],
)
def test_a_habit_is_named_and_counted(made, better, view, habit):
    decision, counts = (
        Decision(1, 0, position("ethiopian-crazy", [made, better], **view), made),
        HabitCounts(),
    )
    assert habit_behind(decision, better) == habit
    counts.add(decision)
    counts.add(decision._replace(made=better))
    assert (counts.taken[habit], counts.chances[habit]) == ((0, 0) if habit == "other choices" else (1, 2))

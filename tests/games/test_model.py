from collections import Counter
from itertools import islice
from random import Random

import pytest

import arena
from arena.games.shedding.knowledge import Knowledge
from arena_bot import Request
from arena_bot.model import Model
from tests.games.tables import (
    EIGHTS,
    ETHIOPIAN,
    all_cards,
    decisions,
    eights,
    ethiopian,
    every_table,
    full_pack,
    plain,
    play,
)


def model_of(game, seed=0):
    request = Request(game.name, plain(game.rules), game.seats, game.seat, seed)
    request.history = plain(game.events)
    request.phase = game.phase
    request.view = plain(game.view(game.seat))
    return Model(request)


def samples(game, number=40):
    model = model_of(game)
    return [model.sample() for _ in range(number)]


def hands_of(seat, games):
    return [set(game.view(seat)["hand"]) for game in games]


def public_state(game):
    view = game.open_view()
    del view["hands"]
    down = view.pop("down_cards", ())
    slots = [[card and card != "??" for card in game.view(seat)["slots"]] for seat in range(len(down))]
    offender = game._caller if game.phase == "catch" else None
    return view, slots, offender, game._turns_left, game._skip_pending, game._dealer, game.scores


@pytest.mark.parametrize("variant", [EIGHTS, ETHIOPIAN])
def test_a_sample_agrees_with_all_that_the_seat_knows(variant):
    rng = Random(0)
    phases = set()
    for seed, table in enumerate(every_table()):
        if table[0] is not variant:
            continue
        for game in decisions(*table, seed):
            if rng.random() > (0.02 if game.phase == "turn" else 0.1):
                continue
            sample = model_of(game, seed).sample()
            assert (sample.seat, sample.phase, sample.legal) == (game.seat, game.phase, game.legal)
            assert sample.view(game.seat) == game.view(game.seat)
            assert public_state(sample) == public_state(game)
            assert all_cards(sample) == full_pack(game.rules)
            phases.add(game.phase)
    assert phases == set(variant.phases)


@pytest.mark.parametrize("table", [(EIGHTS, 3, {"max_turns": 200}), (ETHIOPIAN, 6, {"target": 0})])
def test_with_one_pack_no_deduction_is_false_and_samples_respect_each(table):
    for seed in range(6):
        for number, game in enumerate(decisions(*table, seed)):
            if number % 5:
                continue
            view = game.view(game.seat)
            known = Knowledge(type(game), game.rules, game.seats, game.seat, game.events, game.phase, view)
            for held, hand in zip(known._hands, game.open_view()["hands"], strict=True):
                assert all(unseen.card not in unseen.ruled_out for unseen in held)
                pools = Counter(id(unseen.pool) for unseen in held if unseen.card in unseen.pool)
                for unseen in held:
                    if unseen.card in unseen.pool:
                        assert len(set(hand) & set(unseen.pool)) == pools[id(unseen.pool)]
                        assert set(hand) & set(unseen.pool) - unseen.ruled_out
                    else:
                        assert unseen.card in hand


def test_cards_are_conserved_when_two_packs_are_reshuffled_often():
    given = {"draw": "any-time", "match": "rank-or-suit", "max_turns": 600}
    for seed in range(8):
        for number, game in enumerate(decisions(EIGHTS, 8, given, seed)):
            if number % 100 == 99:
                sample = model_of(game).sample()
                assert all_cards(sample) == full_pack(game.rules)
                assert sample.view(game.seat) == game.view(game.seat)


def test_samples_differ_and_follow_from_the_seed():
    game = ethiopian("", "")
    hands = hands_of(1, samples(game, 200))
    assert hands == hands_of(1, samples(game, 200))
    assert len(set().union(*hands)) == 47


def test_burnt_cards_are_followed_under_the_stock_and_into_a_hand():
    game = eights("9H", "5H", "", "", flip="KH", packs=1, draw="any-time")
    play(game, "9H, 5H")
    assert {tuple(sample._stock[:3]) for sample in samples(game)} == {("5H", "9H", "KH")}
    play(game, "draw, draw, draw, draw")
    assert all("KH" in hand for hand in hands_of(0, samples(game)))
    assert all("9H" in hand for hand in hands_of(1, samples(game)))


def test_a_reshuffled_stock_holds_only_what_was_discarded():
    game = eights("9H", "TH", "QH", "", flip="KH", packs=1, draw="any-time")
    play(game, "9H, TH, QH, draw, draw, draw, draw")
    stocks = {frozenset(sample._stock) for sample in samples(game)}
    assert stocks == {frozenset(pair) for pair in (("KH", "9H"), ("KH", "TH"), ("9H", "TH"))}


@pytest.mark.parametrize(("draw", "most"), [("when-stuck", 1), ("any-time", 3)])
def test_a_seat_that_was_stuck_held_nothing_playable(draw, most):
    game = ethiopian("3H 4C 5C 6C TC", "4D 5D 6D TD", draw=draw)
    play(game, "3H, draw")
    hearts = [sum(card[1] == "H" for card in hand) for hand in hands_of(1, samples(game, 100))]
    assert min(max(hearts), 3) == most


def test_a_card_that_failed_a_look_did_not_match():
    game = eights("3H 3H 3H 3H", "", "", up="3D 3D 3D 3D", down="KS", flip="KH", packs=4, draw="any-time")
    play(game, ", ".join(["3H, draw"] * 4 + ["3D, draw"] * 4 + ["look 0"]))
    slots = {sample.view(0)["slots"] for sample in samples(game)}
    assert len(slots) > 5
    assert all(card[1] in "CS" and card[0] != "8" and rest == ["??"] * 3 for card, *rest in slots)


def test_a_rollout_can_stop_with_the_hand_and_leaves_the_model_alone():
    game = ethiopian("", "", target=10_000)
    model = model_of(game)
    sample = model.sample()
    sample.stop_after_hand()
    rollout = sample.copy()
    while rollout.legal:
        rollout.apply(rollout.legal[0])
    assert rollout.events[-1][0] == "score"
    assert sorted(rollout.scores) == [0, rollout.events[-1][2]]
    assert sample.view(0) == model.sample().view(0) == game.view(0)


@pytest.mark.parametrize("table", [(EIGHTS, 4, {}), (ETHIOPIAN, 3, {})])
def test_a_copy_has_every_attribute_and_a_house_rules_copy_has_its_own_too(table):
    variant, seats, given = table
    for game in islice(decisions(*table, seed=1), 200):
        assert vars(game.copy()) == vars(game)
    house_rule = next(decisions(type("House", (variant,), {}), seats, given, seed=1))
    house_rule.knocks = 2
    assert vars(house_rule.copy()) == vars(house_rule)


def test_a_playout_makes_its_move_asks_the_policy_only_for_choices_and_ends_with_the_hand():
    game = ethiopian("3H 4C 5C 6C TC", "", target=10_000)
    model, offers = model_of(game), []
    sample = model.sample()
    ended = model.playout(sample, "play 5C", lambda game: offers.append(game.legal) or game.legal[0])
    assert ended is sample and not ended.legal and ended.events[0] == ("play", 0, "5C")
    assert min(map(len, offers)) == 2 and "deal" not in {event[0] for event in ended.events}


def test_a_random_playout_chooses_evenly():
    model = model_of(ethiopian("3H 4C 5C 6C TC", ""))
    firsts = Counter(
        model.playout(model.sample(), until=lambda game: game.events).events[0] for _ in range(1000)
    )
    assert len(firsts) == 5 and all(160 < count < 240 for count in firsts.values())


def test_a_playout_can_stop_after_some_turns_and_any_penalty():
    def played(hand, move, turns):
        model = model_of(ethiopian(hand, ""))
        game = model.sample()
        game.stop_after_turns(turns)
        assert model.playout(game, move, lambda game: game.legal[-1]).phase == "stopped"
        return game

    assert played("3H 4C 5C 6C TC", "play 3H", 0).events == [("play", 0, "3H")]
    assert played("3H 4C 5C 6C TC", "play 3H", 1).events[-1][1] == 1
    assert played("2H 4C 5C 6C TC", "play 2H", 0).events == [("play", 0, "2H"), ("draw", 1, 2)]
    assert played("8H 4C 5C 6C TC", "play 8H", 0).events == [("play", 0, "8H"), ("declare", 0, "S")]


def test_the_turn_limit_ends_a_hand_before_a_later_stop():
    model = model_of(ethiopian("3H 4C 5C 6C TC", "", max_turns=2))
    game = model.sample()
    game.stop_after_turns(1)
    assert (
        model.playout(game, "play 3H").phase != "stopped" and ("limit",) in game.events and all(game.scores)
    )


def test_a_game_in_place_of_its_request_is_told_what_to_pass():
    with pytest.raises(TypeError, match=r"not a GameState.* pass game\.request\(\)"):
        Model(arena.new_game("crazy-eights"))

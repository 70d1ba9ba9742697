import pytest

from arena.games.shedding.cards import PACK
from tests.games.tables import ETHIOPIAN, UNSHUFFLED, ethiopian, play, seen


def test_the_deal():
    game = ETHIOPIAN(3, ETHIOPIAN.complete_rules(3, {}), UNSHUFFLED)
    assert game.open_view()["hands"] == ((*PACK[:4], PACK[12]), PACK[4:8], PACK[8:12])
    assert (game.seat, game.events) == (0, [("deal", 0)])
    assert seen(game, "top", "stock", "wild", "scores") == (None, 39, False, (0, 0, 0))


def test_the_dealer_leads_anything_but_cannot_draw():
    game = ethiopian("7S 3C 7H 4H KD", "", draw="any-time")
    assert game.legal == ["play 3C", "play KD", "play 4H", "play 7H", "play 7S", "dump 7H"]
    play(game, "3C")
    assert game.legal[-1] == "draw"


@pytest.mark.parametrize(("hand", "legal"), [("3C 4H 4D 5S", "3C 4H"), ("8C JS 4D 5S", "8C JS")])
def test_matching(hand, legal):
    game = ethiopian("3H", hand)
    play(game, "3H")
    assert game.legal == [f"play {card}" for card in legal.split()]


@pytest.mark.parametrize(("lead", "legal"), [("2H", ["2C"]), ("2S", ["2C", "AS"]), ("AS", [])])
def test_what_answers_a_penalty(lead, legal):
    game = ethiopian(lead, "2C 8H JS " + ("2S" if lead == "AS" else "AS"))
    play(game, lead)
    assert game.legal == [*(f"play {card}" for card in legal), "draw"]


@pytest.mark.parametrize(("cards", "total"), [("2H", 2), ("AS", 5), ("2S AS", 7), ("2H 2S AS", 9)])
def test_penalties_add_up(cards, total):
    hands = cards.split()
    game = ethiopian(*hands, "")
    assert play(game, ", ".join([*hands, "draw"]))[-1] == ("draw", len(hands), total)
    assert (game.seat, seen(game, "penalty")) == (0, 0)


def test_the_ace_of_spades_on_a_spent_two_is_five():
    game = ethiopian("2S AS", "")
    assert play(game, "2S, draw, AS, draw")[-1] == ("draw", 1, 5)


@pytest.mark.parametrize(
    ("card", "seats", "effects", "next_seat"),
    [("9H", 2, [], 1), ("9H", 3, [("reverse",)], 2), ("7H", 2, [], 1), ("7H", 3, [("skip", 1)], 2)],
)
def test_nines_and_sevens_act_only_with_three_seats(card, seats, effects, next_seat):
    game = ethiopian(card, *[""] * (seats - 1))
    assert play(game, card)[1:] == effects
    assert game.seat == next_seat


@pytest.mark.parametrize("seats", [2, 3])
def test_a_dump_has_no_effects(seats):
    game = ethiopian("9S 7S AS 3C 4C", *[""] * (seats - 1))
    assert play(game, "dump 7S") == [("dump", 0, ("AS", "9S", "7S"))]
    assert (game.seat, seen(game, "top", "penalty", "direction")) == (1, ("7S", 0, 1))
    assert game.open_view()["discards"] == ("AS", "9S", "7S")


def test_wilds_alternate_and_forbid_a_dump():
    game = ethiopian("8C 7H 3H 8D 5C", "JS 7D 3D 4C", "JC")
    play(game, "8C")
    assert (game.phase, seen(game, "top", "wild")) == ("declare", ("8C", False))
    assert game.legal == ("declare C", "declare D", "declare H", "declare S")
    play(game, "declare D")
    assert (game.legal, seen(game, "top", "wild")) == (["play 3D", "play 7D", "play JS"], ("8D", True))
    assert play(game, "JS") == [("play", 1, "JS")]
    assert (game.seat, seen(game, "top", "wild")) == (2, ("JD", False))
    play(game, "JC, declare H, 8D")
    assert seen(game, "top", "wild") == ("8H", False)


def test_a_dump_may_follow_a_wild_on_a_wild():
    game = ethiopian("8C 7H 3H", "JS")
    play(game, "8C, declare H, JS")
    assert "dump 7H" in game.legal


def test_wild_outlasts_draws():
    game = ethiopian("8C 3H", "", draw="any-time")
    play(game, "8C, declare H, draw, draw, draw")
    assert seen(game, "wild")
    play(game, "3H")
    assert not seen(game, "wild")


def down_to(card):
    """Three seats, where seat 0 has just played `card` and has one left."""
    game = ethiopian(f"7H 3H 4H {card} KC", "5S 6S TS QS", "5C 6C TC QC", draw="any-time")
    play(game, f"dump 7H, draw, draw, {card}")
    return game


def test_crazy_is_called_after_the_declare():
    game = down_to("8D")
    play(game, "declare S")
    assert (game.seat, game.phase, game.legal) == (0, "call", ("crazy", "pass"))
    assert play(game, "crazy") == [("crazy", 0)]
    assert (game.seat, game.phase) == (1, "turn")


def test_every_other_seat_is_asked_and_the_skip_comes_last():
    game = down_to("7D")
    for asked in (1, 2):
        assert play(game, "pass") == []
        assert (game.seat, game.phase, game.legal) == (asked, "catch", ("catch", "pass"))
    assert play(game, "pass") == [("skip", 1)]
    assert (game.seat, game.phase) == (2, "turn")


def test_catching_follows_the_new_direction_and_stops_at_the_first_catch():
    game = ethiopian("7H 3H 4H 9D KC", "", "7D", draw="any-time")
    play(game, "dump 7H, draw, 7D, draw, draw, 9D, pass")
    assert play(game, "catch") == [("catch", 2, 0), ("draw", 0, 5)]
    assert (game.seat, game.phase, seen(game, "counts")[0]) == (2, "turn", 6)


def test_a_catch_leaves_the_penalty_for_the_next_seat():
    game = ethiopian("7H 3H 4H 2D KC", "7D")
    assert play(game, "dump 7H, 7D, 2D, pass, catch, draw")[-2:] == [("draw", 0, 5), ("draw", 1, 2)]


def test_a_last_wild_on_a_wild_goes_out_and_the_winner_deals():
    game = ethiopian("3H 3C 8C", "7H 4H 5H JS", draw="any-time")
    events = play(game, "3H, dump 7H, crazy, 8C, declare D, JS")
    assert [event[:2] for event in events[-4:]] == [("play", 1), ("out", 1), ("score", 0), ("deal", 1)]
    assert (game.seat, seen(game, "counts", "top", "wild")) == (1, ((4, 5), None, False))


def test_points():
    game = ethiopian("7H 3H 4H 5H 6H", "AS 8C JD AC", "TC QC KC 9C")
    assert play(game, "dump 7H")[1:] == [
        ("out", 0),
        ("score", 1, 76, ("AC", "8C", "JD", "AS")),
        ("score", 2, 39, ("9C", "TC", "QC", "KC")),
        ("deal", 0),
    ]
    assert seen(game, "scores") == (0, 76, 39)


def test_each_two_is_swapped_for_two_cards_even_a_drawn_one():
    game = ethiopian("7H 3H 4H 5H 6H", "2C 3C 4C 5C", stock="2D 6C 7C 9C")
    held = ("3C", "4C", "5C", "6C", "7C", "9C")
    assert play(game, "dump 7H")[2:5] == [("draw", 1, 2), ("draw", 1, 2), ("score", 1, 34, held)]


def test_counting_goes_left_from_the_winner_whatever_the_direction():
    game = ethiopian("9H", "", "", "7H 3H 4H 5H")
    events = play(game, "9H, dump 7H")
    assert [event[1] for event in events if event[0] == "score"] == [0, 1, 2]
    assert seen(game, "direction") == 1


def test_a_two_is_set_aside_even_with_nothing_to_take():
    game = ethiopian("3H 2C 2D 2H 2S", "", draw="any-time", max_turns=44)
    events = play(game, "3H" + ", draw" * 43)
    assert events[-5:-1] == [("draw", 0, 0)] * 4
    assert events[-1][:2] == ("score", 0)
    assert not any(card[0] == "2" for card in events[-1][3])


def test_a_short_draw():
    game = ethiopian("3S AS", "", draw="any-time")
    events = play(game, "3S" + ", draw" * 41 + ", AS, draw")
    assert events[-2:] == [("reshuffle", 1), ("draw", 1, 3)]


@pytest.mark.parametrize(("target", "over"), [(0, True), (17, True), (18, False)])
def test_the_game_ends_when_a_total_is_above_the_target(target, over):
    game = ethiopian("7H 3H 4H 5H 6H", "3C 4C 5C 6C", target=target)
    play(game, "dump 7H")
    assert (game.scores, not game.legal) == ((0, 18), over)


def test_at_the_limit_all_count_the_penalty_lapses_and_the_dealer_stays():
    game = ethiopian("AS 3H 4H 5H 6H", "3C 4C 5C 6C", max_turns=1)
    events = play(game, "AS")
    assert [event[:3] for event in events[1:]] == [
        ("limit",),
        ("score", 1, 18),
        ("score", 0, 18),
        ("deal", 0),
    ]
    assert seen(game, "penalty") == 0


def test_reasons_for_refusing_a_move():
    game = ethiopian("8C 7S 3H 4H 5H", "7D 3D 4C 5C")
    assert game.why_not("draw") == "the dealer must lead a card"
    assert game.why_not("dump 7S") == "you have no other spades to dump"
    assert game.why_not("dump 3H") == "only a 7 can start a dump"
    play(game, "8C")
    assert game.why_not("play 3H") == "you must name a suit: clubs, diamonds, hearts or spades"
    play(game, "declare D")
    assert game.why_not("dump 7D") == "you cannot dump on a wild"
    assert game.why_not("play 4C") == "4C does not match 8D: you need diamonds, an 8 or a jack"


def test_events_in_words():
    def words(*event, following=()):
        return ETHIOPIAN.describe(event, ["north", "south"], following)

    assert words("dump", 0, ["3H", "9H", "7H"]) == "north dumps 3H 9H under 7H: nobody is skipped"
    assert words("play", 1, "JS", following=("draw", 0, 1)).endswith("lands on a wild, so the suit stays")
    assert words("declare", 1, "H") == "south names hearts, which the next card must match"
    assert words("score", 1, 1, ["AC"]) == "south scores 1 point for AC"

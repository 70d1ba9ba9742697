"""Searches with the forward model. `--playouts=N` sets its strength.

In a built-in game it guesses the hidden cards many times, plays each move a few turns on in every guess, and
makes the best. In any other game that has a model it uses Monte Carlo tree search: see `Tree`.

The weights in `burdens` are a least-squares fit to the results of games played by `quick_move`.
"""

import argparse
import math
import traceback
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from functools import lru_cache, partial
from random import Random
from time import perf_counter

from arena_bot import JOKER, PACK, SUITS, Request, colour, rank, run
from arena_bot.model import Game, Model

SHARE_OF_CLOCK = 0.4  # a safety stop, for a very slow machine or a very short clock
TREE_PLAYOUTS = 200  # for a decision, unless the argument says otherwise
LONGEST_PLAYOUT = 2000  # in moves. A game that goes on longer is judged by its scores so far
EXPLORATION = 0.7
REMEMBERED = 10_000  # Playouts meet the same hands again and again, so this many of their burdens are kept.
CARDS = (*PACK, JOKER)


class Style(ABC):
    """What the search needs to know about a game."""

    playouts: int  # the most for a decision. A count and not a time, so that a game can be repeated
    turns: int  # the length of a playout
    luck: float  # about the standard deviation of the gap between two moves in one guess
    wild_ranks: str
    urges: dict[str, float]  # how much a quick player likes each move

    def __init__(self) -> None:
        self.plain_suit = {card: "" if rank(card) in self.wild_ranks else card[1] for card in CARDS}

    def quick_move(self, game: Game) -> str:
        """A fair move for any seat in a playout, made from that seat's own cards."""
        legal = game.legal
        if game.phase in ("call", "catch"):
            return legal[0]
        if not (cards := game.hand(game.seat)):
            view = game.view(game.seat)
            if legal[0].startswith("look"):
                return max(legal, key=lambda move: promise(move, view["slots"], view["top"]))
            cards = view["up"][game.seat]
        suits = ""
        for card in cards:
            suits += self.plain_suit[card]
        if game.phase == "declare":  # Each suit has a quarter of the moves.
            return legal[SUITS.index(max(SUITS, key=suits.count)) * len(legal) // 4]
        best, strongest = "", -math.inf
        for move in legal:  # A review spends much of its time here, and `max` with a key is slower.
            if (urge := self.urges[move] + suits.count(move[-1]) / 2) > strongest:
                best, strongest = move, urge
        return best

    def likelihood(self, guess: Game) -> float:
        """How much a guess counts."""
        return 1

    @abstractmethod
    def burdens(self, game: Game) -> list[float]:
        """How badly each seat stands in mid-hand."""

    @abstractmethod
    def final_burdens(self, scores: Sequence[int], request: Request) -> list[float]:
        """How badly each seat did in a finished hand, on the same scale."""


class EthiopianCrazy(Style):
    playouts = 400
    turns = 8
    luck = 25
    wild_ranks = "8J"

    def __init__(self) -> None:
        super().__init__()
        self.burden = lru_cache(REMEMBERED)(self.weigh)
        points = dict(zip("A23456789TJQK", (1, 0, 3, 4, 5, 6, 7, 0, 9, 10, 0, 10, 10), strict=True))
        self.weights = {
            card: 0.24 * points[rank(card)] - 3.8 * (rank(card) == "2") - 14.4 * (card == "AS")
            for card in PACK
        }
        self.urges = {f"play {card}": points[rank(card)] / 8 for card in PACK}
        for each in SUITS:
            self.urges |= {f"dump 7{each}": 6, f"play 2{each}": 1.5, f"play 8{each}": -5, f"play J{each}": -5}
        self.urges |= {"play AS": 4, "draw": -99}

    def likelihood(self, guess: Game) -> float:
        """Players hold on to wild cards and spend their 2s. The model knows only what the rules force."""
        after = (guess.seat + guess.view(guess.seat)["direction"]) % guess.seats
        ranks = "".join(guess.hand(after))[::2]
        return math.pow(1.2, min(2, ranks.count("8") + ranks.count("J")) - 2 * ("2" in ranks))

    def burdens(self, game: Game) -> list[float]:
        burdens = list(map(self.burden, map(game.hand, range(game.seats))))
        burdens[game.seat] -= 1.9
        return burdens

    def weigh(self, hand: Sequence[str]) -> float:
        plain, weight = "", 0.0
        for card in hand:
            if self.plain_suit[card]:
                plain += card
                weight += self.weights[card]
        suits = plain[1::2]
        wilds = len(hand) - len(suits)
        dumpable = sum([suits.count(card[1]) - 1 for card in hand if card[0] == "7"]) if "7" in plain else 0
        turns_needed = len(hand) - dumpable
        return (
            weight
            + 0.6 * turns_needed
            - (5.2 + 5.4 * wilds) / turns_needed
            - 1.3 * dumpable
            + (2.5 * wilds - 7.1 if wilds else 0)
            + 3.2 * len(set(suits))
            + 2.6 * len(set(plain[::2]))
        )

    def final_burdens(self, scores: Sequence[int], request: Request) -> list[float]:
        return [after - before for after, before in zip(scores, request.view["scores"], strict=True)]


class CrazyEights(Style):
    playouts = 60
    turns = 7
    luck = math.inf  # too few playouts to rule a move out
    wild_ranks = "8X"

    def __init__(self) -> None:
        super().__init__()
        self.burden = lru_cache(REMEMBERED)(self.weigh)
        by_rank = {"8": -9, "X": -9, "4": -3, "2": -2, "3": 1}
        self.urges = {f"play {card}": by_rank.get(rank(card), 0) for card in CARDS}
        self.urges["draw"] = -99
        self.weights = {
            card: {"8": -3.0, "X": -3.0, "2": -1.7, "4": -1.7}.get(rank(card), 0.0) for card in CARDS
        }

    def burdens(self, game: Game) -> list[float]:
        view = game.view(0)
        return [
            self.burden(game.hand(seat), view["up"][seat], view["down"][seat]) for seat in range(game.seats)
        ]

    def weigh(self, hand: tuple[str, ...], up: tuple[str, ...], down: int) -> float:
        letters, weight = "".join(hand), 0.0
        for card in hand + up:
            weight += self.weights[card]
        return (
            weight
            + 1.05 * len(hand)
            + 2.7 * math.sqrt(len(hand))
            + 2.7 * len(up)
            + 4.1 * down
            - 8.3 / (len(hand) + len(up) + down)
            - 0.6 * ("2" in letters)
            - 1.9 * ("4" in letters)
        )

    def final_burdens(self, scores: Sequence[int], request: Request) -> list[float]:
        return [60 * sum(other < score for other in scores) / len(scores) for score in scores]


STYLES: dict[str, Style] = {"crazy-eights": CrazyEights(), "ethiopian-crazy": EthiopianCrazy()}


def promise(move: str, slots: Sequence[str], top: str) -> float:
    """How likely a `look` is to find a card that plays."""
    if move == "draw":
        return -1
    card = slots[int(move[-1])]
    return 0.5 if card == "??" else rank(card) in "8X" or colour(card) == colour(top)


def play_out(model: Model, game: Game, move: str, style: Style, request: Request) -> float:
    """Plays the move, and on until the game stops or the hand ends. Returns our lead over the others."""
    if model.playout(game, move, style.quick_move).phase == "stopped":
        burdens = style.burdens(game)
    else:
        burdens = style.final_burdens(game.scores, request)
    ours = burdens.pop(request.seat)
    return sum(burdens) / len(burdens) - ours


class Budget:
    """The share of the clock that one search may use."""

    def __init__(self, request: Request) -> None:
        self.request = request
        self.next_look = perf_counter() + self.seconds_left()

    def seconds_left(self) -> float:
        return (self.request.time_left_ms() - (1 - SHARE_OF_CLOCK) * self.request.time_ms) / 1000

    def is_spent(self) -> bool:
        """Is quick enough to ask at every move, since no more time is charged than passes."""
        if perf_counter() < self.next_look:
            return False
        left = self.seconds_left()
        self.next_look = perf_counter() + left
        return left <= 0


def search(request: Request, style: Style, moves: list[str], most: int) -> tuple[str, float]:
    """The best move and its average lead. All moves meet the same guesses, so much of the luck cancels."""
    budget = Budget(request)
    model = Model(request)
    totals = dict.fromkeys(moves, 0.0)
    guesses = playouts = 0
    while len(totals) > 1 and playouts < most and not budget.is_spent():
        guess = model.sample()
        guess.stop_after_turns(style.turns)
        weight = style.likelihood(guess)
        for move in totals:
            totals[move] += weight * play_out(model, guess.copy(), move, style, request)
        guesses += 1
        playouts += len(totals)
        if guesses % 10 == 0:  # spend no more on moves that are further behind than luck explains
            bar = max(totals.values()) - style.luck * math.sqrt(guesses)
            totals = {move: total for move, total in totals.items() if total >= bar}
    best = max(totals, key=totals.__getitem__)
    return best, totals[best] / max(1, guesses)


def candidates(request: Request) -> list[str]:
    moves = [move for move in request.legal if move not in ("draw", "pass")]
    if "declare KC" in moves:  # of the 52 cards, one for each colour or suit is enough
        suits = "CD" if request.rules["match"] == "colour-or-suit" else SUITS
        return [f"declare K{each}" for each in suits]
    return moves


class Tally:
    """How a move has done for the seat that made it."""

    tries = 0
    total = 0.0


class Tree:
    """Monte Carlo tree search. A node is what a seat sees, so no seat's choice rests on another's cards."""

    def __init__(self, model: Model, rng: Random) -> None:
        self.model, self.rng = model, rng
        self.nodes: dict[str, dict[str, Tally]] = {}
        self.least, self.most = math.inf, -math.inf  # of all payoffs so far, which sets their scale

    def play_out(
        self, game: Game, is_late: Callable[[], bool] = bool, first: str | None = None
    ) -> list[float] | None:
        """Plays down the tree, adds a node, and plays on at random. Returns the payoffs, if there is time."""
        path: list[tuple[int, Tally]] = []
        start, depth, is_in_tree = len(game.events), 0, True

        def must_stop(_: Game) -> bool:
            nonlocal depth
            depth += 1
            return depth > LONGEST_PLAYOUT or is_late()

        def descend(game: Game) -> str:
            nonlocal is_in_tree
            seat, legal = game.seat, game.legal
            sight = repr((depth, seat, legal, game.view(seat), game.events_for(seat, start)))
            is_in_tree = sight in self.nodes
            node = self.nodes.setdefault(sight, {})
            move = self.pick(node, legal)
            path.append((seat, node.setdefault(move, Tally())))
            return move

        # With `first`, `arena review` asks what comes of one move.
        self.model.playout(game, first, descend, until=lambda game: not is_in_tree or must_stop(game))
        if self.model.playout(game, until=must_stop).legal and is_late():
            return None
        payoffs = self.model.payoffs(game)
        self.least, self.most = min(self.least, *payoffs), max(self.most, *payoffs)
        for seat, tally in path:
            tally.tries += 1
            tally.total += payoffs[seat]
        return payoffs

    def pick(self, node: dict[str, Tally], legal: Sequence[str]) -> str:
        """Tries each move once, and then the one with the highest upper confidence bound."""
        if len(node) < len(legal):
            return self.rng.choice([move for move in legal if move not in node])
        tries = sum(tally.tries for tally in node.values())
        doubt = EXPLORATION * (self.most - self.least or 1) * math.sqrt(math.log(tries))
        return max(
            node, key=lambda move: node[move].total / node[move].tries + doubt / node[move].tries ** 0.5
        )


def tree_search(request: Request, playouts: int) -> str:
    budget = Budget(request)
    tree = Tree(Model(request), request.rng)
    for _ in range(playouts):
        # A sample cannot be cut short, so none is begun that the last one shows to be too slow.
        left = budget.seconds_left()
        if left <= request.state.get("sample_seconds", 0):
            request.state["sample_seconds"] = 0.95 * request.state.get("sample_seconds", 0)
            break
        game = tree.model.sample()
        request.state["sample_seconds"] = left - budget.seconds_left()
        if tree.play_out(game, budget.is_spent) is None:
            break
    root = next(iter(tree.nodes.values()), {})
    tried = {move: tally for move, tally in root.items() if tally.tries}
    if not tried:
        request.note = "had no time to search"
        return request.rng.choice(request.legal)
    best = max(tried, key=lambda move: (tried[move].tries, tried[move].total))
    done = sum(tally.tries for tally in tried.values())
    request.note = f"expects {tried[best].total / tried[best].tries:.2f}, after {done:,} playouts"
    return best


def choose(request: Request, playouts: int | None = None) -> str:
    if request.model:
        try:
            return tree_search(request, playouts or TREE_PLAYOUTS)
        except Exception as error:  # The game's code has failed in a sample, which must cost no bot a game.
            traceback.print_exc()
            request.note = f"plays at random, since the game's model failed: {error!r}"
            return request.rng.choice(request.legal)
    if request.variant not in STYLES:
        raise SystemExit(f"{request.variant} has no forward model. builtin:random plays any game.")
    moves, style = candidates(request), STYLES[request.variant]
    if len(moves) == 1:
        return moves[0]
    move, lead = search(request, style, moves, playouts or style.playouts)
    request.note = f"expects a lead of {lead:+.1f}"
    return move


if __name__ == "__main__":
    parser = argparse.ArgumentParser()
    parser.add_argument("--playouts", type=int, help="the most for a decision")
    playouts = parser.parse_args().playouts
    if playouts is not None and playouts < 1:
        parser.error("--playouts must be 1 or more")
    run(partial(choose, playouts=playouts))

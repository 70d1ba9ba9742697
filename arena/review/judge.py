"""Judges one decision: guesses the hidden cards many times, and plays on from each move in every guess.

The playouts are those of `builtin:search`. Each step takes guesses of its own, since a move that was picked
for doing well in some guesses has also been lucky in them.
"""

import runpy
from collections.abc import Sequence
from copy import copy
from functools import cache, partial
from math import sqrt
from random import Random
from statistics import fmean
from types import SimpleNamespace
from typing import NamedTuple

from arena.games.bundle import Scale, bundle_of
from arena.games.registry import BUILT_IN, game_failure
from arena.games.watch import on_spare_thread, watched
from arena.review.decisions import Decision
from arena.shipped import house_bots
from arena.stats.intervals import half_width
from arena_bot import Request
from arena_bot.model import Model

SCALES = {name: scale for name, game in BUILT_IN.items() if (scale := bundle_of(game).review_scale)}
"""The scale of each built-in game."""
_OWN_SCALES = {"place": Scale("wins", 0.1, 2), "score": Scale("points", 0, 2)}


def scale_of(request: Request) -> Scale:
    return _OWN_SCALES[request.model["rank_by"]] if request.model else SCALES[request.variant]


class Step(NamedTuple):
    name: str
    """It goes into the seed of the guesses."""
    guesses: int
    turns: int | None = None
    """The length of a playout, after which the position is estimated. By default it is the search's own."""
    thinning: tuple[int, ...] = ()
    """In a built-in game, the guesses after which the moves that are far behind are dropped."""


SCREEN = Step("screen", 40, thinning=(15, 20, 25, 30))
CONFIRM = Step("confirm", 200)
# Nearly every hand ends well within these turns, and one that goes in circles must not hold us up.
MEASURE = Step("measure", 1000, turns=500)
_FAR_BEHIND = 1.5  # standard errors. Such a move would hardly ever have come first in the end.


class Cost(NamedTuple):
    """A mean, and its 95% interval."""

    mean: float
    low: float
    high: float

    @classmethod
    def of(cls, samples: Sequence[float]) -> "Cost | None":
        """Summarises the samples, or returns None if they are too few."""
        count = len(samples)
        reach = half_width(_variance_of_mean(samples), count) if count > 1 else None
        return None if reach is None else cls(mean := fmean(samples), mean - reach, mean + reach)

    def text(self, scale: Scale) -> str:
        return f"{self.mean:.{scale.decimals}f} ± {self.high - self.mean:.{scale.decimals}f} {scale.unit}"


def _variance_of_mean(samples: Sequence[float]) -> float:
    """Works in floats, where `statistics.variance` works in slow fractions."""
    mean, count = fmean(samples), len(samples)
    return sum([(sample - mean) ** 2 for sample in samples]) / (count - 1) / count


class BetterMove(NamedTuple):
    better: str
    cost: Cost
    """What the move made cost, against the better one. It is below zero if the screening was misled."""


@cache
def search_bot() -> SimpleNamespace:
    """Loads `builtin:search` from its file. A house bot is a script to copy, so it cannot be imported."""
    return SimpleNamespace(**runpy.run_path(str(house_bots()["search"])))


def alternatives(decision: Decision) -> list[str]:
    """Returns the moves worth trying in place of the one made. Passing up a call or a catch never is."""
    request = decision.request
    moves = request.legal
    if not request.model:
        moves = search_bot().candidates(request) + ["draw"] * ("draw" in request.legal)
    return [move for move in moves if move != decision.made]


def judge(decision: Decision, seed: int, screen: Step, confirm: Step) -> BetterMove | None:
    """Looks for a better move than the one made, and measures the gain. Returns None if it finds none."""
    moves = [decision.made, *alternatives(decision)]
    leads = _play_on(decision, moves, seed, screen)
    best = max(leads, key=lambda move: sum(leads[move]))
    return None if best == decision.made else compare(decision, best, seed, confirm)


def compare(decision: Decision, better: str, seed: int, step: Step) -> BetterMove:
    leads = _play_on(decision, [decision.made, better], seed, step)
    cost = Cost.of([lead - made for lead, made in zip(leads[better], leads[decision.made], strict=True)])
    assert cost
    return BetterMove(better, cost)


def _play_on(decision: Decision, moves: Sequence[str], seed: int, step: Step) -> dict[str, list[float]]:
    """Returns each move's lead in each guess. All moves meet the same guesses, so much luck cancels."""
    request, search = copy(decision.request), search_bot()
    request.rng = Random(f"{seed} {step.name} {decision.game} {decision.move}")
    if request.model:
        try:
            return on_spare_thread(_search_on, Model(request), request, moves, step.guesses)
        except (Exception, SystemExit) as error:
            raise game_failure(request.variant, error) from None
    style = search.STYLES[request.variant]
    model, unit = Model(request), _lead_in_a_unit(request)
    leads: dict[str, list[float]] = {move: [] for move in moves}
    for guesses in range(1, step.guesses + 1):
        guess = model.sample()
        guess.stop_after_turns(step.turns or style.turns)
        for move, own in leads.items():
            own.append(search.play_out(model, guess.copy(), move, style, request) / unit)
        if guesses in step.thinning and len(leads := _contenders(leads)) == 1:
            break
    return leads


def _contenders(leads: dict[str, list[float]]) -> dict[str, list[float]]:
    """Leaves out the moves that are far behind the best."""
    best = max(leads.values(), key=sum)

    def is_close(own: list[float]) -> bool:
        gaps = [ahead - behind for ahead, behind in zip(best, own, strict=True)]
        return fmean(gaps) <= _FAR_BEHIND * sqrt(_variance_of_mean(gaps))

    return {move: own for move, own in leads.items() if is_close(own)}


def _search_on(model: Model, request: Request, moves: Sequence[str], guesses: int) -> dict[str, list[float]]:
    """Returns each move's payoffs in a game of one's own. Each has a tree, which learns the best replies."""
    trees = {move: search_bot().Tree(model, request.rng) for move in moves}
    payoffs: dict[str, list[float]] = {move: [] for move in moves}
    for _ in range(guesses):
        guess = watched(model.sample)
        for move, tree in trees.items():
            game = watched(guess.copy)
            payoffs[move].append(watched(partial(tree.play_out, game, first=move))[request.seat])
    return payoffs


def _lead_in_a_unit(request: Request) -> float:
    """Returns how much the search's lead changes by one unit of the game's scale."""
    if SCALES[request.variant].unit == "points":
        return 1
    first, second, *_ = search_bot().STYLES[request.variant].final_burdens(range(request.seats), request)
    # To lose a place raises the seat's own burden, and lowers that of one of the others by as much.
    return float(second - first) * request.seats / (request.seats - 1)

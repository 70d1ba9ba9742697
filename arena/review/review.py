"""A review from end to end: pick a bot's decisions, judge them, and sum up. docs/review.md has the method."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import repeat
from typing import NamedTuple

from arena.errors import BadInput
from arena.games.bundle import Scale
from arena.games.modelling import HOW_TO_GET_ONE, has_own_model
from arena.games.registry import is_built_in
from arena.results.store import Store
from arena.review.decisions import Decision, decisions_in, games_in_random_order
from arena.review.habits import TRAITS, HabitCounts, habit_behind, traits_for
from arena.review.judge import (
    CONFIRM,
    MEASURE,
    SCREEN,
    BetterMove,
    Cost,
    alternatives,
    compare,
    judge,
    scale_of,
)
from arena.review.parallel import process_pool

DEFAULT_DECISIONS = 2000
DEFAULT_LIMIT = 10
_DECISIONS_IN_A_TASK = 8

Progress = Callable[[str, int, int], None]
"""Takes what is being done, how many are done, and how many there are."""


@dataclass
class Sample:
    """The decisions to judge, and the plain counts of the games that they are from."""

    bot: str
    variant: str
    seed: int
    decisions: list[Decision] = field(default_factory=list)
    games: int = 0
    forfeits: int = 0
    own: HabitCounts = field(default_factory=HabitCounts)
    others: HabitCounts = field(default_factory=HabitCounts)

    @property
    def scale(self) -> Scale:
        return scale_of(self.decisions[0].request)


class Finding(NamedTuple):
    decision: Decision
    better: str
    cost: Cost

    @property
    def habit(self) -> str:
        return habit_behind(self.decision, self.better)


class Habit(NamedTuple):
    name: str
    times: int = 0
    """How often the screening preferred a move without it."""
    each: Cost | None = None
    """None unless the fresh guesses confirmed that it costs something."""

    @property
    def total(self) -> float:
        return self.times * self.each.mean if self.each else 0


class Review(NamedTuple):
    sample: Sample
    findings: list[Finding]
    """They start with `worst`, and go on by their cost."""
    worst: list[Finding]
    """The costliest, which held up when they were played out to the end of the hand."""
    dropped: int
    """How many did not hold up, and so are no findings."""
    habits: list[Habit]


def take_sample(
    store: Store, bot: str, count: int, seed: int, progress: Progress = lambda *_: None
) -> Sample:
    terms = store.setup.terms
    if not (is_built_in(terms.game_type()) or has_own_model(terms.game_type())):
        raise BadInput(
            f"this run's {terms.variant} is a game of your own with no forward model, so it cannot be "
            "reviewed. "
            f"To have one, {HOW_TO_GET_ONE}. To look for mistakes yourself, use "
            "`arena games RUN --bot NAME --lost` and `arena replay RUN GAME --seat N`."
        )
    sample = Sample(bot, terms.variant, seed)
    for stored in games_in_random_order(store, bot, seed):
        seats = stored.seats_of(bot)
        progress("decisions read", len(sample.decisions), count)
        sample.games += 1
        sample.forfeits += any(fault.seat in seats for fault in stored.record.faults)
        for decision in decisions_in(stored):
            is_own = decision.request.seat in seats
            (sample.own if is_own else sample.others).add(decision)
            if is_own and alternatives(decision):
                sample.decisions.append(decision)
                if len(sample.decisions) == count:
                    return sample
    if not sample.decisions:
        why = "it has played no game yet"
        if sample.games:
            why = f"it made no choice in its games, and forfeited {sample.forfeits:,} of {sample.games:,}"
        raise BadInput(f"there is nothing to review of {bot}: {why}.")
    return sample


def review(sample: Sample, limit: int, workers: int, progress: Progress = lambda *_: None) -> Review:
    slight, seeds = sample.scale.slight, repeat(sample.seed)

    def judged(
        activity: str, decisions: Sequence[Decision], better_moves: Iterable[BetterMove | None]
    ) -> Iterator[Finding]:
        for done, (decision, better_move) in enumerate(zip(decisions, better_moves, strict=True), start=1):
            progress(activity, done, len(decisions))
            if better_move:
                yield Finding(decision, *better_move)

    def confirmed(suspects: Iterable[Finding]) -> list[Finding]:
        clear = [suspect for suspect in suspects if suspect.cost.low > slight]
        return sorted(clear, key=lambda finding: -finding.cost.mean)

    with process_pool(min(workers, len(sample.decisions))) as pool:
        better_moves = pool.map(
            judge, sample.decisions, seeds, repeat(SCREEN), repeat(CONFIRM), chunksize=_DECISIONS_IN_A_TASK
        )
        suspects = list(judged("decisions judged", sample.decisions, better_moves))
        findings = confirmed(suspects)
        listed = [finding.decision for finding in findings[:limit]]
        better_moves = pool.map(
            compare, listed, [finding.better for finding in findings], seeds, repeat(MEASURE)
        )
        worst = confirmed(judged("findings played out", listed, better_moves))
    return Review(
        sample, worst + findings[limit:], worst, len(listed) - len(worst), _habits(suspects, sample)
    )


def _habits(suspects: Iterable[Finding], sample: Sample) -> list[Habit]:
    """Lists the costly habits by their total, then the others that the bot had a chance to show.

    Every suspect counts, also one that the fresh guesses cleared. To leave those out would inflate the mean.
    """
    costs = defaultdict(list)
    for suspect in suspects:
        if traits_for(suspect.decision.request):
            costs[suspect.habit].append(suspect.cost.mean)
    means = {name: Cost.of(samples) for name, samples in costs.items()}
    costly = {
        name: Habit(name, len(costs[name]), each) for name, each in means.items() if each and each.low > 0
    }
    rest = [Habit(name) for _, name, _ in TRAITS if sample.own.chances[name] and name not in costly]
    return sorted(costly.values(), key=lambda habit: -habit.total) + rest

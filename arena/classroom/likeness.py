"""Works out which bots play alike, from their answers to the same requests.

The requests come from random games, whose cards are the same on every installation. Each bot is asked twice,
with different seeds. Unless two bots also agree in their random choices, a decision counts only if each gave
the same answer both times. That strips a copy of random moves that were added to hide it.
"""

from collections.abc import Sequence

import numpy as np

from arena.classroom.questions import NO_ANSWER, Answers

FEWEST_DECISIONS = 40
SAME, NEAR, CLOSE = 0.99, 0.95, 0.90
"""Shares of the same moves. Honest bots that have one idea in common are often between CLOSE and SAME."""


class Likeness:
    """Compares each bot with each other. A bot is an index into the answers."""

    def __init__(self, answers: Sequence[Answers]) -> None:
        first = np.array([each.first for each in answers])
        second = np.array([each.second for each in answers])
        answered = first != NO_ANSWER
        # A move that changes with the seed is left out, which strips a copy of the noise that was added.
        firm = answered & ((first == second) | (second == NO_ANSWER))
        self.same, self.out_of = (np.zeros((len(answers), len(answers)), int) for _ in range(2))
        self.left_out = self.same.copy()
        """How many decisions do not count for a pair, since one of them left the move to chance."""
        for bot in range(len(answers)):
            equal, both = first == first[bot], answered & answered[bot]
            # Two bots that even draw on the seed alike are compared on all of their moves.
            draws_alike = (equal & both).sum(1) >= SAME * both.sum(1)
            counted = np.where(draws_alike[:, None], both, firm & firm[bot])
            self.same[bot], self.out_of[bot] = (equal & counted).sum(1), counted.sum(1)
            self.left_out[bot] = both.sum(1) - counted.sum(1)
        self.share = np.where(self.out_of >= FEWEST_DECISIONS, self.same / np.maximum(self.out_of, 1), np.nan)
        self.is_ordinary = ((self.share >= CLOSE) & (self.share < NEAR)).sum(1) > 0
        """For each bot, whether some other bot comes close to it without being taken for a copy."""

    def alike(self, bot: int) -> list[int]:
        """Returns the other bots that play as this one does, or nearly, the most alike first."""
        shares = self.share[bot]
        # Among ordinary strategies, a near match is to be expected.
        enough = np.where(self.is_ordinary & self.is_ordinary[bot], SAME, NEAR)
        others = [int(other) for other in np.flatnonzero(shares >= enough) if other != bot]
        return sorted(others, key=lambda other: -shares[other])

    def evidence(self, bot: int, other: int) -> str:
        text = f"the same move in {self.same[bot, other]} of {self.out_of[bot, other]} decisions"
        if self.left_out[bot, other]:
            text += " that neither left to chance"
        shares = self.share[bot]
        if (rest := shares[shares < min(NEAR, shares[other])]).size:
            text += f", where other bots agree with it in {np.median(rest):.0%}, and at most {rest.max():.0%}"
        return text

"""A sequential test of whether one bot is stronger than another.

It is the generalised SPRT that Stockfish's fishtest uses, with a whole deal as one observation.

By place, a deal gives the new bot's mean score x, from 0 to 1. With n(x) deals at each score, and s the
expected score at a given lead:

    f(s) = the maximum over t of  Σ n(x) ln(1 + t (x - s)),  for -1/(1 - s) < t < 1/s
    LLR  = f(s at elo0) - f(s at elo1)

This is the exact ratio. Its normal approximation is overconfident when nearly all deals are split.

By score, a deal gives the new bot's mean lead. `elo0` and `elo1` become leads in points as if every game were
won by the root mean square of the games' leads so far. With n deals of mean m and variance v:

    LLR = n/2 ln((v + (m - lead0)²) / (v + (m - lead1)²))

The verdict is "stronger" at ln((1 - beta) / alpha), and "not-stronger" at ln(beta / (1 - alpha)). Deals count
in their own order, so that those that end quickly get no head start.
"""

import math
from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Mapping, Sequence
from statistics import fmean
from typing import Literal

from arena.stats.intervals import ELO_PER_LOG_ODDS, half_width
from arena.stats.shares import Mean
from arena.stats.units import ELO, Unit, points

Verdict = Literal["stronger", "not-stronger", "undecided"]

# An outright win or loss that has not happened yet must stay possible, or no distribution may fit a mean.
_UNSEEN = 0.001
_LARGEST_ELO = 2000


def llr(counts: Mapping[float, int], elo0: float, elo1: float) -> float:
    """Returns the log-likelihood ratio of a gap of `elo1` to one of `elo0`, from the deals at each score."""
    histogram: dict[float, float] = {0.0: _UNSEEN, 1.0: _UNSEEN}
    histogram.update((score, count) for score, count in counts.items() if count)
    return _misfit(histogram, elo0) - _misfit(histogram, elo1)


def _share_at(elo: float) -> float:
    return float(1 / (1 + 10 ** (-elo / 400)))


def _misfit(histogram: Mapping[float, float], elo: float) -> float:
    """Returns the log-likelihood lost by tilting the histogram until its mean is the score at this gap."""
    mean = _share_at(elo)
    terms = [(score - mean, count) for score, count in histogram.items()]
    low, high = -1 / (1 - mean), 1 / mean
    tilt = 0.0
    # Newton's method, with bisection whenever a step leaves the range that holds the maximum.
    for _ in range(100):
        slope = curvature = 0.0
        for offset, count in terms:
            ratio = offset / (1 + tilt * offset)
            slope += count * ratio
            curvature += count * ratio * ratio
        step = slope / curvature
        if slope * step < 1e-10:
            break
        low, high = (tilt, high) if slope > 0 else (low, tilt)
        tilt = tilt + step if low < tilt + step < high else (low + high) / 2
    return sum(count * math.log1p(tilt * offset) for offset, count in terms)


class LeadTest(ABC):
    """Weighs "the new bot is `elo1` ahead" against "it is only `elo0` ahead", deal by deal.

    `alpha` is the chance of "stronger" at a true gap of `elo0`, `beta` that of "not-stronger" at `elo1`.
    """

    def __init__(self, elo0: float, elo1: float, alpha: float = 0.05, beta: float = 0.05) -> None:
        if not -_LARGEST_ELO <= elo0 < elo1 <= _LARGEST_ELO:
            raise ValueError(
                f"elo0 must be less than elo1, and both from -{_LARGEST_ELO} to {_LARGEST_ELO}, "
                f"not {elo0:g} and {elo1:g}"
            )
        if not (0 < alpha < 0.5 and 0 < beta < 0.5):
            raise ValueError(f"alpha and beta must be above 0 and below 0.5, not {alpha:g} and {beta:g}")
        self.elo0, self.elo1, self.alpha, self.beta = elo0, elo1, alpha, beta
        self.bounds = (math.log(beta / (1 - alpha)), math.log((1 - beta) / alpha))
        self.llr = 0.0
        self.deals = 0
        self.verdict: Verdict = "undecided"

    @property
    @abstractmethod
    def unit(self) -> Unit:
        """That of `estimate` and `in_unit`."""

    @abstractmethod
    def add_deal(self, new: Sequence[float], old: Sequence[float]) -> None:
        """Counts the next deal, given what each of its games was worth to each bot."""

    @abstractmethod
    def estimate(self) -> tuple[float, float | None, float | None]:
        """Returns the new bot's lead, and the ends of its 95% interval (None under five deals)."""

    @abstractmethod
    def in_unit(self, elo: float) -> float:
        """Returns the lead that the test takes so many Elo to mean."""

    def _weigh(self, ratio: float) -> None:
        self.deals += 1
        self.llr = ratio
        lower, upper = self.bounds
        if self.verdict == "undecided" and not lower < ratio < upper:
            self.verdict = "stronger" if ratio >= upper else "not-stronger"


class SequentialTest(LeadTest):
    """The test by places."""

    def __init__(self, elo0: float, elo1: float, alpha: float = 0.05, beta: float = 0.05) -> None:
        super().__init__(elo0, elo1, alpha, beta)
        self._counts: Counter[float] = Counter()

    @property
    def unit(self) -> Unit:
        return ELO

    def in_unit(self, elo: float) -> float:
        return elo

    def add_deal(self, new: Sequence[float], old: Sequence[float]) -> None:
        self.add(fmean(new))

    def add(self, x: float) -> None:
        """Counts the next deal, in which the new bot's mean result against the old one was `x`."""
        if not 0 <= x <= 1:
            raise ValueError(f"a deal's score must be from 0 to 1, not {x}")
        self._counts[x] += 1
        self._weigh(llr(self._counts, self.elo0, self.elo1))

    def estimate(self) -> tuple[float, float | None, float | None]:
        # Half a deal won and half a deal lost keep a sweep finite, and give a run of draws some width.
        histogram = [*self._counts.items(), (0.0, 0.5), (1.0, 0.5)]
        total = self.deals + 1
        mean = sum(count * score for score, count in histogram) / total
        spread = sum(count * (score - mean) ** 2 for score, count in histogram) / total
        elo = ELO_PER_LOG_ODDS * math.log(mean / (1 - mean))
        elo_per_score = ELO_PER_LOG_ODDS / (mean * (1 - mean))
        margin = half_width(elo_per_score**2 * spread / max(self.deals, 1), self.deals)
        return (elo, None, None) if margin is None else (elo, elo - margin, elo + margin)


class ScoreTest(LeadTest):
    """The test by scores. They have no bounds, so it takes their mean to be normal."""

    _leads = Mean()

    @property
    def unit(self) -> Unit:
        return points(self._leads.margin if self.deals else None)

    def in_unit(self, elo: float) -> float:
        """Returns the lead of a bot so many Elo ahead, if every game were won by the typical margin."""
        typical = math.sqrt(self._leads.game_squares / (self._leads.deals or 1)) or 1
        return (2 * _share_at(elo) - 1) * typical

    def add_deal(self, new: Sequence[float], old: Sequence[float]) -> None:
        leads = [ours - theirs for ours, theirs in zip(new, old, strict=True)]
        added = 1, fmean(leads), fmean(leads) ** 2, fmean(lead**2 for lead in leads)
        self._leads = sums = Mean(*map(sum, zip(self._leads, added, strict=True)))
        # Games that all end with the same lead have no variance, and the ratio must stay finite.
        variance = sums.variance or (self.in_unit(_LARGEST_ELO) ** 2 / sums.deals)
        at_elo0, at_elo1 = (variance + (sums.mean - self.in_unit(elo)) ** 2 for elo in (self.elo0, self.elo1))
        self._weigh(sums.deals / 2 * math.log(at_elo0 / at_elo1))

    def estimate(self) -> tuple[float, float | None, float | None]:
        if not self.deals:
            return 0, None, None
        low, high = self._leads.interval()
        return self._leads.mean, low, high

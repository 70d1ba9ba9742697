"""The arithmetic of the charts: where a value goes on an axis, and which shade it gets."""

import math
from collections.abc import Sequence
from typing import NamedTuple

_MOST_INTERVALS = 5
_LEAST_SPAN = 20.0
_SHADE_STARTS = (2, 6, 12, 25)
"""Percent from an even score. The steps are finer near it, where most pairs of card players are."""


class Axis(NamedTuple):
    low: float
    high: float
    ticks: list[int]

    def place(self, value: float) -> str:
        """An SVG length. Charts are laid out in percent, so that they stretch and their text does not."""
        return f"{100 * (value - self.low) / (self.high - self.low):.1f}%"


def axis_for(values: Sequence[float]) -> Axis:
    """An axis that holds all the values, with round ticks."""
    least, most = min(values, default=0), max(values, default=0)
    span = max(most - least, _LEAST_SPAN)
    low, high = ((least + most) / 2 + side * 0.54 * span for side in (-1, 1))
    power = 10 ** math.floor(math.log10(span / _MOST_INTERVALS))
    step = next(power * factor for factor in (1, 2, 5, 10) if power * factor * _MOST_INTERVALS >= span)
    return Axis(low, high, list(range(math.ceil(low / step) * step, math.floor(high) + 1, step)))


def shade(share: float) -> str:
    """The class of a heat map's cell: `even`, or `ahead1` to `ahead4`, or `behind1` to `behind4`."""
    # Rounded as the cell shows it, so that equal figures have equal shades.
    depth = sum(abs(round(100 * share) - 50) >= start for start in _SHADE_STARTS)
    return f"{'ahead' if share > 0.5 else 'behind'}{depth}" if depth else "even"

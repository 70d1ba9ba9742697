"""Environments for reinforcement learning, which need the extra `rl`. docs/learning.md describes them."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from arena.extras import require_extra

if TYPE_CHECKING:
    from arena.env.all_seats import AllSeatsEnv
    from arena.env.one_seat import OneSeatEnv
    from arena.env.opponents import OpponentSource

__all__ = ["aec_env", "gym_env"]


def aec_env(
    variant: str | Path,
    seats: int | None = None,
    rules: Mapping[str, object] | None = None,
    render_mode: None = None,
) -> "AllSeatsEnv":
    """Makes a PettingZoo environment with an agent in each seat. The arguments are as in a config."""
    require_extra("rl", "arena.env")
    _refuse_to_render(render_mode)
    from arena.env.all_seats import AllSeatsEnv
    from arena.env.table import Table

    return AllSeatsEnv(Table(variant, seats, rules))


def gym_env(
    variant: str | Path,
    opponents: "Sequence[OpponentSource] | OpponentSource" = "builtin:greedy",
    seats: int | None = None,
    rules: Mapping[str, object] | None = None,
    render_mode: None = None,
) -> "OneSeatEnv":
    """Makes a Gymnasium environment for one learner, whose opponents run in this process.

    An opponent is `builtin:NAME`, the path of a Python bot, or a `choose` function. Give one for each of the
    other seats, or one for them all.
    """
    require_extra("rl", "arena.env")
    _refuse_to_render(render_mode)
    from arena.env.one_seat import OneSeatEnv
    from arena.env.table import Table

    listed = opponents if isinstance(opponents, Sequence) and not isinstance(opponents, str) else [opponents]
    if seats is None and len(listed) > 1:
        seats = len(listed) + 1
    return OneSeatEnv(Table(variant, seats, rules), listed)


def _refuse_to_render(render_mode: object) -> None:
    if render_mode is not None:
        # Stable-Baselines3 first asks for "rgb_array", and after a TypeError asks again without it.
        raise TypeError(f"render_mode must be None, not {render_mode!r}: arena's environments do not render")

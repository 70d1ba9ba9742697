"""The Gymnasium environment."""

from collections.abc import Sequence
from typing import Any, SupportsIndex

import gymnasium
from gymnasium.error import ResetNeeded

from arena.env.opponents import OpponentSource, load_opponent
from arena.env.table import Table
from arena.errors import BadInput
from arena.text import counted
from arena_bot.encoding import Mask, Observation


class OneSeatEnv(gymnasium.Env[Observation, SupportsIndex]):
    def __init__(self, table: Table, opponents: Sequence[OpponentSource]) -> None:
        others = table.terms.seats - 1
        if len(opponents) not in (1, others):
            raise BadInput(
                f"opponents lists {counted(len(opponents), 'bot')} for {counted(others, 'other seat')}. "
                "Give one for each seat, or one for them all."
            )
        self._table = table
        self._opponents = [load_opponent(opponents[each % len(opponents)]) for each in range(others)]
        self._is_playing = False
        self.observation_space = table.observation_space()
        self.action_space = gymnasium.spaces.Discrete(len(table.moves))

    def __setstate__(self, state: dict[str, Any]) -> None:
        """Takes the opponents through the game so far, since what they keep of it may not be picklable."""
        vars(self).update(state)
        if self._is_playing:
            table, moves = self._table, self._table.played
            match = table.deal(table.match.fixture.secret)
            self._start_opponents()
            for move in moves:
                if match.game.seat != self._seat:
                    self._seated[match.game.seat].act(match.request())
                table.play(move)

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Observation, dict[str, Any]]:
        super().reset(seed=seed)
        self._is_playing = False
        for match in self._table.deals(self.np_random):
            self._seat, *others = self.np_random.permutation(match.terms.seats).tolist()
            self._seated = dict(zip(others, self._opponents, strict=True))
            self._start_opponents()
            self._let_opponents_play()
            if self._is_playing:
                break
        return self._observe()

    def step(self, action: SupportsIndex) -> tuple[Observation, float, bool, bool, dict[str, Any]]:
        """Plays an action. An illegal one loses and raises nothing, since Gymnasium's own tools make some."""
        if not self._is_playing:
            raise ResetNeeded("no game is going on: call reset() first")
        table = self._table
        move = table.move_of(action)
        if move not in table.match.game.legal:
            self._is_playing = False
            observation, info = self._observe()
            return observation, -1.0, True, False, info | {"illegal": move}
        table.play(move)
        self._let_opponents_play()
        observation, info = self._observe()
        if self._is_playing:
            return observation, 0.0, False, False, info
        reward, final_info = table.reward_and_info(self._seat)
        return observation, reward, True, False, info | final_info

    def action_masks(self) -> Mask:
        """Marks the legal actions. sb3-contrib's MaskablePPO looks for a method of this name."""
        return self._table.encoder.mask(self._table.match.game.legal if self._is_playing else ())

    def _observe(self) -> tuple[Observation, dict[str, Any]]:
        observation, mask = self._table.observe(self._seat)
        return observation, {"action_mask": mask, "seat": self._seat}

    def _start_opponents(self) -> None:
        for seat, opponent in self._seated.items():
            opponent.start(self._table.match.start_message(seat))

    def _let_opponents_play(self) -> None:
        self._is_playing = False  # If an opponent raises an exception, only a reset can follow.
        match = self._table.match
        game = match.game
        while game.legal and game.seat != self._seat:
            self._table.play(self._seated[game.seat].act(match.request()))
        if game.legal:
            self._is_playing = True
        else:
            for seat, opponent in self._seated.items():
                opponent.end(match.end_message(seat))

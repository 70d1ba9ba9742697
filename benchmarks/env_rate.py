"""arena's environments with random actions, and an observation for each. Usage: SECONDS VARIANT [FLAGS]

--gym seats one learner against builtin:random. The steps leave out forced moves and those of opponents.
--moves counts every move of the game instead, as the peers do.
"""

import random
import sys
import time
from collections.abc import Iterator

from arena.env import aec_env, gym_env
from arena.env.table import Table
from arena.referee.match import Match


def aec_games(variant: str) -> Iterator[tuple[int, Table]]:
    """Yields the steps of each game, and the table at its end."""
    env, choice = aec_env(variant), random.Random(1).choice
    env.reset(seed=1)
    while True:
        steps = 0
        for _ in env.agent_iter():
            seen, _, is_over, _, _ = env.last()
            if is_over or not seen:
                break
            env.step(choice(seen["action_mask"].nonzero()[0]))
            steps += 1
        yield steps, env._table
        env.reset()


def gym_games(variant: str) -> Iterator[tuple[int, Table]]:
    env, choice = gym_env(variant, ["builtin:random"]), random.Random(1).choice
    _, info = env.reset(seed=1)
    while True:
        steps, is_over = 0, False
        while not is_over:
            _, _, is_over, _, info = env.step(choice(info["action_mask"].nonzero()[0]))
            steps += 1
        yield steps, env._table
        _, info = env.reset()


def moves_of(table: Table) -> int:
    """Plays the table's game again, to count the forced moves too."""
    match = Match(table.terms, table.match.fixture)
    for move in table.played:
        match.next_request()
        match.play(match.game.legal.index(move))
    match.next_request()
    return match.move


def main(seconds: float, variant: str, gym: bool, count_moves: bool) -> None:
    games = gym_games(variant) if gym else aec_games(variant)
    next(games)  # This one pays for the imports.
    count, elapsed = 0, 0.0
    while elapsed < seconds:
        start = time.perf_counter()
        steps, table = next(games)
        elapsed += time.perf_counter() - start
        count += moves_of(table) if count_moves else steps
    print(round(count / elapsed))


if __name__ == "__main__":
    main(float(sys.argv[1]), sys.argv[2], "--gym" in sys.argv, "--moves" in sys.argv)

"""Random playouts from the forward model, in a second of CPU time. Usage: SECONDS VARIANT [--loop]

Each takes a fresh sample, and plays it to the end of the hand. The positions are the decisions of whole games
between random players, and each gets a Model of its own. A release that has no `Model.playout` plays on in
the loop that its manual showed, and --loop does that in any release.
"""

import sys
import time
from random import Random

from arena.games.chance import Chance
from arena.games.registry import BUILT_IN
from arena_bot import Request
from arena_bot.model import Model

POSITIONS = 20
PLAYOUTS_IN_A_POSITION = 100


def positions(variant: str) -> list[Request]:
    game_type, rng = BUILT_IN[variant], Random(1)
    requests: list[Request] = []
    seats = game_type.default_seats
    rules = game_type.complete_rules(seats, {})
    for deal in range(10):
        game = game_type(seats, rules, Chance(b"%d" % deal))
        while game.legal:
            if len(game.legal) > 1:
                request = Request(variant, rules, seats, game.seat, seed=len(requests))
                request.phase, request.legal = game.phase, list(game.legal)
                request.view, request.history = game.view(game.seat), list(game.events)  # type: ignore
                requests.append(request)
            game.apply(rng.choice(game.legal))
    return rng.sample(requests, POSITIONS)


def play_from(request: Request, in_a_loop: bool) -> None:
    model = Model(request)
    for _ in range(PLAYOUTS_IN_A_POSITION):
        game = model.sample()
        if in_a_loop:
            game.stop_after_hand()
            while game.legal:
                game.apply(request.rng.choice(game.legal))
        else:
            model.playout(game)


def main(seconds: float, variant: str, in_a_loop: bool) -> None:
    requests, count = positions(variant), 0
    start = time.process_time()
    while (elapsed := time.process_time() - start) < seconds:
        for request in requests:
            play_from(request, in_a_loop)
        count += POSITIONS * PLAYOUTS_IN_A_POSITION
    print(round(count / elapsed))


if __name__ == "__main__":
    main(float(sys.argv[1]), sys.argv[2], "--loop" in sys.argv or not hasattr(Model, "playout"))

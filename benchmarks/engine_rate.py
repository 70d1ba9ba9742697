"""arena's crazy-eights with random play and a view for every decision, in process. Usage: SECONDS"""

import random
import sys
import time

from arena.games import VARIANTS
from arena.referee.deal import shuffler


def main(seconds: float) -> None:
    variant, choice = VARIANTS["crazy-eights"], random.Random(1).choice
    rules = variant.resolve_rules(4, {})
    games = decisions = 0
    start = time.perf_counter()
    while (elapsed := time.perf_counter() - start) < seconds:
        game = variant(4, rules, shuffler(b"%d" % games))
        while legal := game.legal:
            game.view(game.seat)
            game.apply(choice(legal))
            decisions += 1
        games += 1
    print(round(decisions / elapsed))


if __name__ == "__main__":
    main(float(sys.argv[1]))

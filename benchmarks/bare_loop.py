"""Shows where a decision's time goes, and how much a referee in Python could still gain.

Four trivial bots play for arena's referee, and in turns for a bare loop: the rules, encoding and three
system calls, with no clock, checks or record.
"""

import gc
import tempfile
import time
from collections.abc import Sequence
from pathlib import Path

import msgspec
import trio
from tabulate import tabulate

from arena.config import Config, load_config
from arena.games.chance import Chance
from arena.process.bot_player import BotPlayer
from arena.process.host import Host
from arena.process.install import prepare
from arena.process.pool import open_pool, slots_for
from arena.referee.data import Fixture, Terms
from arena.referee.game_loop import play_game
from arena.registry.field import all_candidates
from arena.system.processes import poller, read_pipe, thread_pinned, write_pipe
from arena.tournament.machine import open_host
from benchmarks.runs import write_config

_GAMES = 400
_encode, _decode = msgspec.msgpack.Encoder().encode, msgspec.msgpack.Decoder().decode


def referee(terms: Terms, fixture: Fixture, players: Sequence[BotPlayer]) -> int:
    return sum(play_game(terms, fixture, players).asked)


def bare_loop(terms: Terms, fixture: Fixture, players: Sequence[BotPlayer]) -> int:
    game = terms.game_type()(terms.seats, terms.rules, Chance(fixture.secret))
    pipes = [(each.process.stdin, each.process.stdout, poller(each.process.stdout)) for each in players]
    told, asked = [0] * terms.seats, 0
    while legal := game.legal:
        if len(legal) == 1:
            game.apply(legal[0])
            continue
        seat, asked = game.seat, asked + 1
        view, events, told[seat] = game.view(seat), game.events[told[seat] :], len(game.events)
        to_bot, from_bot, answers = pipes[seat]
        request = {
            "type": "act",
            "id": 1,
            "phase": game.phase,
            "legal": legal,
            "view": view,
            "events": events,
            "time_ms": 1100,
        }
        write_pipe(to_bot, _encode(request))
        answers.poll(1000)
        game.apply(_decode(read_pipe(from_bot, 65536))["move"])
    return asked


def compare(terms: Terms, players: Sequence[BotPlayer], core: int | None) -> None:
    def cpu_ns() -> tuple[int, int]:
        return time.thread_time_ns(), sum(each.process.meter.cpu_ns() for each in players)

    totals = {loop: [0, 0, 0] for loop in (referee, bare_loop)}
    with thread_pinned(core):
        for game in range(_GAMES):
            for loop, total in totals.items():
                before = cpu_ns()
                total[2] += loop(terms, Fixture(game, b"%d" % game, 0, (0, 1, 2, 3)), players)
                for index, now in enumerate(cpu_ns()):
                    total[index] += now - before[index]
    rows = [
        [loop.__name__, own / count / 1000, bots / count / 1000]
        for loop, (own, bots, count) in totals.items()
    ]
    print(tabulate(rows, ["loop", "its µs a decision", "the bots' µs"], floatfmt=".1f"), "\n")


async def seat_and_compare(config: Config, host: Host) -> None:
    snapshots = [candidate.snapshot() for candidate in all_candidates(config)]
    for snapshot in snapshots:
        await prepare(host, snapshot)
    async with open_pool(host, config.terms.limits, pin=True) as pool:
        seated = await pool.seat(slots_for([each.bot for each in snapshots], rotation=0))
        gc.freeze()
        players = [each for each in seated if isinstance(each, BotPlayer)]
        await trio.to_thread.run_sync(compare, config.terms, players, pool.core)


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        config = load_config(write_config(Path(folder), deals=1))
        with open_host(config, print) as host:
            trio.run(seat_and_compare, config, host)


if __name__ == "__main__":
    main()

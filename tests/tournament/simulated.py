"""Runs the real formats, dispatcher and results file with workers that make up each game's outcome.

A bot's name gives its strength and its faults: `b7` is stronger than `b3`, `b3-broken` always forfeits,
`b3-picky` does so in seat 0, `b3-flaky` in most games, and all `twin` bots are equally strong and lucky.
"""

import random
from collections import defaultdict
from contextlib import closing
from unittest.mock import patch

import trio
from msgspec.structs import replace
from trio.testing import MockClock

from arena.bots.bot import Bot
from arena.config import make_config
from arena.referee.data import Fault, Record, Timing
from arena.referee.match import ranks_of
from arena.registry.listing import Candidate
from arena.results.standings import compute_standings
from arena.results.store import Cards, open_store
from arena.results.writer import open_writer
from arena.tournament import rounds
from arena.tournament.stakes import stakes_of
from arena.tournament.terms import setup_for


class Killed(Exception):
    pass


class Workers:
    def __init__(self, count, rng, lifetime=None, game_seconds=0.01, keeps=10**9):
        self.count, self.rng, self.lifetime = count, rng, lifetime
        self.game_seconds, self.keeps = game_seconds, keeps
        self.alive = defaultdict(dict)
        self.starts = 0
        self.full = set()

    def ready(self):
        return [str(number) for number in range(self.count)]

    def can_run(self, worker, bots):
        return True

    async def play(self, worker, batch, emit):
        fixtures = batch.fixtures[: self.rng.choice([self.rng.randint(1, len(batch.fixtures)), None, None])]
        starts = sum(self._start(worker, batch.tables[each.table].bots, each.rotation) for each in fixtures)
        self.starts += starts
        await trio.sleep((len(fixtures) * self.game_seconds + 0.05 * starts) * self.rng.uniform(0.9, 1.1))
        records = [made_up(batch.tables[each.table].bots, each) for each in fixtures]
        await emit(records[: self.lifetime])
        if self.lifetime is not None:
            self.lifetime -= len(records)
            if self.lifetime <= 0:
                raise Killed
        return Timing(
            len(records), len(records) * self.game_seconds, starts, 0.05 * starts, worker in self.full
        )

    def _start(self, worker, bots, rotation):
        alive = self.alive[worker]
        starts = sum(not alive.pop((bot, rotation), False) for bot in bots)
        alive.update({(bot, rotation): True for bot in bots})
        while len(alive) > self.keeps:
            del alive[next(iter(alive))]
            self.full.add(worker)
        return starts


def made_up(bots, fixture):
    rng = random.Random(fixture.secret + bytes([fixture.rotation]))
    scores, faults = [], []
    for seat, bot in enumerate(fixture.lineup):
        name, _, flaw = bots[bot].name.partition("-")
        scores.append(seat if name == "twin" else rng.gauss(-int(name[1:]) / 2, 1))
        if {"broken": True, "picky": seat == 0, "flaky": rng.random() < 0.7}.get(flaw):
            faults.append(Fault(seat, "crash", 0, "", ""))
    ranks, zeros = ranks_of(scores, forfeited={fault.seat for fault in faults}), [0] * len(scores)
    return Record(fixture.game, fixture.lineup, ranks, scores, b"", zeros, zeros, [], [], faults)


async def _without_a_thread(function, *arguments, **options):
    """A mock clock would jump ahead while a thread worked."""
    return function(*arguments)


def run(folder, names, workers, wind_down_after=None, version="v", **keys):
    """Returns whether the run came to its end."""
    folder.mkdir(exist_ok=True)
    config = make_config(folder / "cup.toml", {"variant": "ethiopian-crazy", "seed": 1} | keys)
    wind_down, listener = trio.Event(), rounds.Listener(print)
    if wind_down_after:
        countdown = iter(range(wind_down_after - 1))
        listener.played = lambda *_: next(countdown, None) is None and wind_down.set()
    with open_writer(config.results, setup_for(config)) as writer:
        writer.db.execute("PRAGMA synchronous=OFF")
        stakes = stakes_of(config, [Candidate(name, None) for name in names])
        field = {Bot(name, version, ("x",)): Cards() for name in names}
        writer.enter(replace(setup_for(config), stakes=stakes), field, lambda bot: b"")
        try:
            with patch.object(trio.to_thread, "run_sync", _without_a_thread):
                play = rounds.Play(writer, workers, listener)
                trio.run(play.to_end, wind_down, clock=MockClock(autojump_threshold=0))
        except Killed:
            return False
    return True


def outcome(folder):
    """The standings, and every game as (number, names by seat, ranks, secret)."""
    with open_store(folder / "cup.db") as store, closing(store.games()) as games:
        played = [(g.record.game, [bot.name for bot in g.bots], g.record.ranks, g.secret) for g in games]
        return compute_standings(store).as_json(), played


def played(folder, names, **keys):
    run(folder, names, Workers(2, random.Random(0)), **keys)
    return outcome(folder)


def field(size):
    """Best first."""
    return [f"b{number}" for number in range(size, 0, -1)]

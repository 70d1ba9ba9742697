"""Plays a search's generations, in which each trial meets the same opponents on the same cards."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from itertools import chain
from pathlib import Path
from statistics import fmean

import trio

from arena.config import MAX_DEALS, Config
from arena.errors import BadInput, Warn
from arena.formats.history import Format
from arena.process.host import Host
from arena.referee.data import Record
from arena.registry.listing import Candidate
from arena.results.ranking import Judge
from arena.results.store import StoredTable, open_store
from arena.tournament.comparison import Comparison, kind_of_test
from arena.tournament.forfeits import Forfeits, count_forfeits, keep_copy
from arena.tournament.rounds import Listener
from arena.tournament.run import Options, run_tournament
from arena.tuning.params import Param, Settings, as_flags, settings_at, with_settings
from arena.tuning.search import Search, SearchSetup

_ELO_WORTH_FINDING = 20
_MOST_TEST_DEALS_PER_DEAL = 50


class Tuner(Listener):
    def __init__(
        self,
        bot: Candidate,
        params: list[Param],
        start: Settings,
        against: list[Candidate],
        config: Config,
        warn: Warn,
        describe: Callable[[Forfeits, Path], str],
    ) -> None:
        """Takes the terms and each trial's deals from `config`. The bots must be frozen.

        `describe` puts a bot's first forfeit into words, given the config that leads to its game.
        """
        super().__init__(warn)
        self._bot, self._config, self._describe = bot, config, describe
        self._starting = with_settings(bot, f"the starting {bot.name}", start)
        opponents = [each.renamed(f"opponent {n} ({each.name})") for n, each in enumerate(against, start=1)]
        self._opponents = opponents or [self._starting]
        versions = [each.snapshot().bot.version for each in opponents]
        self.setup = SearchSetup(bot.snapshot().bot.version, params, start, versions, config.terms)
        self._games: dict[str, list[Record]] = {}
        self._forfeits: dict[str, Forfeits] = {}
        self._on_game: Callable[[float], None] = lambda _: None

    async def run(
        self,
        search: Search,
        generations: int,
        host: Host,
        options: Options,
        on_game: Callable[[float], None],
        on_generation: Callable[[float], None],
    ) -> None:
        """Plays the missing generations. Reports the share of one that is played, and then its mean score."""
        self._on_game = on_game
        while search.done < generations:
            points = search.ask()
            settings = [settings_at(search.params, point) for point in points]
            trials = {f"trial {number}": each for number, each in enumerate(settings, start=1)}
            scores = await self._play(trials, search.next_seed(), host, options)
            search.add(points, scores)
            on_generation(fmean(scores))
            if not self._forfeits and search.done == 1 and len(set(scores)) == 1:
                self.warn("all trials scored exactly the same. Does the bot read these settings?")

    def final_test(self, search: Search) -> Comparison:
        """Sets up a comparison of the best settings with the starting ones, on new cards."""
        tuned = with_settings(self._bot, f"the tuned {self._bot.name}", search.best())
        deals = min(_MOST_TEST_DEALS_PER_DEAL * self._config.deals, MAX_DEALS)
        config = replace(self._config, deals=deals, seed=search.seed_for_test())
        return Comparison(
            tuned, self._starting, kind_of_test(config)(0, _ELO_WORTH_FINDING), config, self.warn
        )

    def played(self, table: StoredTable, record: Record, games_left: int) -> None:
        count_forfeits(self._forfeits, table, record)
        self._games[table.bots[0].name].append(record)
        games = sum(map(len, self._games.values()))
        self._on_game(games / (games + games_left))

    async def _play(
        self, trials: Mapping[str, Settings], seed: int, host: Host, options: Options
    ) -> list[float]:
        """Plays one generation, and returns what a game was worth to each trial."""
        self._games, self._forfeits = {name: [] for name in trials}, {}
        anchors = tuple(opponent.name for opponent in self._opponents)
        results = Path(host.workspace, f"generation-{seed}.db")
        config = replace(self._config, seed=seed).scratch_contest(results, Format(anchors=anchors))
        bots = [*(with_settings(self._bot, name, each) for name, each in trials.items()), *self._opponents]
        await run_tournament(config, bots, host, options, self)
        with open_store(results) as store:
            set_aside = {stored.bot.name for stored in store.field() if stored.set_aside}
        if self._forfeits:
            self._report_forfeits(trials, set_aside, keep_copy(results, config, bots))
        await trio.Path(results).unlink()
        judge = Judge(config.ranking, config.terms)
        for record in chain.from_iterable(self._games.values()):
            judge.see(record.scores)
        return [
            judge.forfeit if name in set_aside else judge.mean_worth(records, 0)
            for name, records in self._games.items()
        ]

    def _report_forfeits(self, trials: Mapping[str, Settings], set_aside: set[str], kept: Path) -> None:
        """Warns of a generation's forfeits. Raises BadInput if they leave nothing to learn from."""

        def first(name: str) -> str:
            who = f"{name} ({as_flags(trials[name])})" if name in trials else name
            return f"{who} {self._describe(self._forfeits[name], kept)}"

        if broken := set_aside - trials.keys():
            raise BadInput(f"the opponent keeps forfeiting. {first(min(broken))}")
        if set_aside == trials.keys():
            raise BadInput(
                f"every trial keeps forfeiting. {first(min(trials))}\n"
                "The bot must take each setting as --NAME VALUE. For whole numbers, use NAME=LOW:HIGH:1."
            )
        self.warn(f"there were forfeits, as by {first(min(self._forfeits))}")

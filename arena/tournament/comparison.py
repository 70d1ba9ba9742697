"""Plays two bots on paired deals, as a tournament of their own, until a sequential test decides."""

from collections import defaultdict
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

import trio

from arena.config import Config
from arena.errors import BadInput, CannotGoOn, Warn
from arena.formats.history import ENOUGH_REPEATS, Format, Round
from arena.process.host import Host
from arena.referee.data import Record
from arena.registry.listing import Candidate
from arena.results.ranking import Judge
from arena.results.repeats import Repetition
from arena.results.store import Store, StoredTable, open_store
from arena.results.writer import open_writer
from arena.stats.sprt import LeadTest, ScoreTest, SequentialTest
from arena.tournament.forfeits import Forfeits, count_forfeits, keep_copy, write_config_beside
from arena.tournament.rounds import Listener
from arena.tournament.run import Options, run_tournament
from arena.tournament.terms import changed_terms, setup_for

# The cards depend on the names at a table, so fixed names keep them the same when a file is renamed.
NEW, OLD = "NEW", "OLD"


def kind_of_test(config: Config) -> type[SequentialTest | ScoreTest]:
    return ScoreTest if config.ranking.by_score else SequentialTest


class Comparison(Listener):
    """Feeds the test whole deals in their own order. Repeats are held back, unless a later deal differs."""

    def __init__(
        self,
        new: Candidate,
        old: Candidate,
        test: LeadTest,
        config: Config,
        warn: Warn,
        output: Path | None = None,
    ) -> None:
        """Takes the terms, the seed and the most deals from `config`. The bots' names must differ.

        With `output` it plays into that file, and goes on from the games in it. The caller holds `run_lock`.
        """
        super().__init__(warn)
        self.new, self.old, self.test, self.config = new, old, test, config
        self.repeats: list[list[list[float]]] = []
        """The deals that are held back: for the new bot and the old, what each game was worth."""
        self.kept: Path | None = None
        """The config that leads to the games, if they outlast the run. They do if any was forfeited."""
        self._output = output
        self._bots = [new.renamed(NEW), old.renamed(OLD)]
        self._forfeits: dict[str, Forfeits] = {}
        self._judge = Judge(config.ranking, config.terms)
        self._repetition = Repetition(config.terms.sides)
        self._waiting: dict[int, list[Record]] = defaultdict(list)
        self._scope = trio.CancelScope()
        self._on_deal: Callable[[], None] = lambda: None

    @property
    def forfeits(self) -> dict[str, Forfeits]:
        """Those of each bot that has any, by its own name."""
        names = {NEW: self.new.name, OLD: self.old.name}
        return {name: self._forfeits[role] for role, name in names.items() if role in self._forfeits}

    async def run(self, host: Host, options: Options, on_deal: Callable[[], None]) -> None:
        config = self.config.scratch_contest(Path(host.workspace, "comparison.db"), Format())
        config = replace(config, name=f"{self.new.name} ({NEW}) against {self.old.name} ({OLD})")
        if self._output:
            config = replace(config, results=self._output)
            self._resume(config)
        self._on_deal = on_deal
        try:
            if not self._is_over():
                with self._scope:
                    await run_tournament(config, self._bots, host, options, self)
        finally:
            if self._forfeits and not self._output:
                self.kept = keep_copy(config.results, config, self._bots)
        if not self._is_over():
            raise CannotGoOn(
                f"a bot forfeited {config.terms.limits.max_faults} games in a row, so the test was given up. "
                "`arena check` shows more."
            )
        if self._output:
            _call_off_the_rest(config)

    def _resume(self, config: Config) -> None:
        """Feeds the test the games that the file has, if there is one."""
        if config.results.exists():
            with open_store(config.results) as store:
                self._check_same(config, store)
                self.kept = write_config_beside(config.results, config, self._bots)
                for game in store.games():
                    self.played(game.table, game.record, 0)
        else:
            self.kept = write_config_beside(config.results, config, self._bots)

    def _check_same(self, config: Config, store: Store) -> None:
        """Refuses a file with the games of other bots, or with games under other terms."""
        advice = "It was left as it is. Give --output another name."
        stored = {each.bot.name: each.bot for each in store.field()}
        if stored and stored.keys() != {NEW, OLD}:
            raise BadInput(f"{store.path} has the games of a tournament, and not of a comparison. {advice}")
        changes = [*changed_terms(config, store.setup).values()]
        for role, bot in ((NEW, self.new), (OLD, self.old)) if stored else ():
            if (version := bot.snapshot().bot.version) != stored[role].version:
                changes.append(f"{role} was version {stored[role].version}, and {bot.name} is {version}")
        if changes:
            raise BadInput(
                f"{store.path} has the games of another comparison: {'; '.join(changes)}. {advice}"
            )

    def played(self, table: StoredTable, record: Record, games_left: int) -> None:
        count_forfeits(self._forfeits, table, record)
        sides = self.config.terms.sides
        self._waiting[(record.game - 1) // sides].append(record)
        while not self._is_over() and len(self._waiting[self._repetition.deals]) == sides:
            self._add_deal(table, self._waiting.pop(self._repetition.deals))
        self._on_deal()
        if self._is_over():
            self._scope.cancel()

    def _add_deal(self, table: StoredTable, records: list[Record]) -> None:
        records.sort(key=lambda record: record.game)
        for record in records:
            self._repetition.add(record)
            self._judge.see(record.scores)
        bots = map([bot.name for bot in table.bots].index, (NEW, OLD))
        self.repeats.append([[self._judge.worth(record, bot) for record in records] for bot in bots])
        while self.test.verdict == "undecided" and self.test.deals < self._repetition.distinct:
            self.test.add_deal(*self.repeats.pop(0 if self._repetition.has_varied else -1))
        if self._repetition.has_varied:
            self.repeats.clear()

    def _is_over(self) -> bool:
        is_at_limit = self._repetition.deals >= self.config.deals
        return self.test.verdict != "undecided" or is_at_limit or len(self.repeats) >= ENOUGH_REPEATS


def _call_off_the_rest(config: Config) -> None:
    """Asks for no more deals, so that the file's standings are not called provisional."""
    with open_writer(config.results, setup_for(config)) as writer:
        writer.begin_round(Round({key: table.done for key, table in writer.current_tables().items()}))

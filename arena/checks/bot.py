"""Takes a bot through the handshake, every phase and some whole games, confined and on the clock."""

import time
from collections import Counter
from functools import partial
from itertools import accumulate, takewhile
from random import Random
from statistics import fmean

import trio

from arena.bots.bot import Bot
from arena.bots.snapshot import Snapshot
from arena.checks.child import in_child
from arena.checks.diagnosis import Verdict as Verdict
from arena.checks.diagnosis import verdict_on
from arena.checks.findings import Failure, Place, Success
from arena.checks.requirements import missing_requirements
from arena.games.contract import Breach
from arena.games.registry import game_failure, is_built_in
from arena.process.blame import check_machine, check_runtime
from arena.process.bot_player import EXIT_SECONDS, BotPlayer
from arena.process.command import CannotStart
from arena.process.host import Host, Limits
from arena.process.install import BotFailed, on_trial
from arena.process.launch import PIPE_BYTES, Process, launch, watching
from arena.process.replies import FaultKind, Forfeit, Message
from arena.referee.data import Fixture, Terms
from arena.referee.game_loop import Player, play_game
from arena.system.processes import poller, read_pipe
from arena.text import shortened

# A slow bot plays fewer games. Any bot plays more while it has yet to meet some phase.
_ENOUGH_GAMES, _ENOUGH_SECONDS = 20, 3
_MOST_GAMES, _MOST_SECONDS = 100, 15
_MOST_CHANCES = 30


class _Examinee(BotPlayer):
    """A bot's player that remembers what the verdict needs."""

    def __init__(self, process: Process) -> None:
        super().__init__(process)
        self.phases: Counter[str] = Counter()
        self.charges_us: list[int] = []
        self._request: Message = {}
        self._answer: Message | None = None
        self._forfeit: Forfeit | None = None

    def ask(self, request: Message, limit_ms: int) -> tuple[Message, int]:
        self._request, self._answer = request, None
        try:
            self._answer, charged_us = super().ask(request, limit_ms)
        except Forfeit as forfeit:
            self._forfeit = forfeit
            raise
        if request["type"] == "act":
            self.phases[request["phase"]] += 1
            self.charges_us.append(charged_us)
        return self._answer, charged_us

    def find_hang(self, timeout: Forfeit) -> None:
        # An answer stuck in a buffer comes out when the bot exits, and not by waiting.
        if self._writes_within(EXIT_SECONDS):
            return
        self.hang_up()
        if self._writes_within(EXIT_SECONDS):
            timeout.cause = "held_back"
        elif not self._has_closed_stdout():
            timeout.cause = "stuck"
            self.interrupt(timeout, EXIT_SECONDS)

    def failure(self, kind: FaultKind, detail: str, stderr: str) -> Failure:
        """Adds what it was last asked, and how it took that, to a fault."""
        try:
            answer = "" if self._answer is None else shortened(repr(self._answer), 300)
        except RecursionError:
            answer = "nested too deeply to show"
        cause, status = self._forfeit.cause if self._forfeit else None, self.process.exit_status()
        place: Place = "game" if self._request["type"] == "act" else "start-up"
        return Failure(place, detail, stderr, kind, cause, status, request=self._request, answer=answer)

    def _has_closed_stdout(self) -> bool:
        return bool(poller(self.process.stdout).poll(0))

    def _writes_within(self, seconds: float) -> bool:
        stdout = self.process.stdout
        return bool(poller(stdout).poll(1000 * seconds) and read_pipe(stdout, PIPE_BYTES))


class _Partner:
    """Plays at random, and so also forgets to call, which lets the bot meet every phase."""

    def __init__(self) -> None:
        self._rng = Random(0)

    def tell(self, message: Message) -> None:
        pass

    def ask(self, request: Message, limit_ms: int) -> tuple[Message, int]:
        return {"id": request["id"], "move": self._rng.choice(request["legal"])}, 0

    def stop_and_read_log(self) -> str:
        return ""


async def check_bot(snapshot: Snapshot, terms: Terms, host: Host, persist: bool = False) -> Verdict:
    """Checks a bot. If it can play, its build stays in the host's workspace, where a run will find it.

    With `persist`, one that forfeits its first game is given more, to see whether it can finish any.
    """
    missing: list[str] = []
    try:
        async with on_trial(host, snapshot) as keep_build:
            missing = await missing_requirements(host, snapshot.bot)
            found = await _examine_safely(snapshot.bot, terms, host, persist)
            if isinstance(found, Success) or (persist and found.can_finish):
                keep_build()
    except BotFailed as error:
        found = _not_launched(error.detail, error.stderr, error.cannot_start)
    except CannotStart as error:
        found = _not_launched(str(error), "", error)
    return verdict_on(snapshot, terms, found, missing)


def _not_launched(detail: str, stderr: str, error: CannotStart | None) -> Failure:
    failure = Failure("launch", detail, stderr)
    return failure._replace(cause=error.cause, program=error.program) if error else failure


async def _examine_safely(bot: Bot, terms: Terms, host: Host, persist: bool) -> Success | Failure:
    if is_built_in(terms.game_type()):
        return await _examine(bot, terms, host, persist)
    try:
        return await in_child(partial(_examine_in_child, bot, terms, host, persist))
    except Breach as breach:
        raise game_failure(terms.variant, breach) from None


def _examine_in_child(bot: Bot, terms: Terms, host: Host, persist: bool) -> Success | Failure:
    terms.load_game()
    return trio.run(_examine, bot, terms, host, persist)


async def _examine(bot: Bot, terms: Terms, host: Host, persist: bool) -> Success | Failure:
    found = await _start_and_play(bot, terms, host, range(1, _MOST_GAMES + 1))
    if isinstance(found, Success) or found.can_finish or found.place != "game" or not persist:
        return found
    deadline = time.monotonic() + _MOST_SECONDS
    for game in takewhile(lambda _: time.monotonic() < deadline, range(2, _MOST_CHANCES + 1)):
        again = await _start_and_play(bot, terms, host, range(game, game + 1))
        if isinstance(again, Success) or again.can_finish:
            return found._replace(can_finish=True)
    return found


async def _start_and_play(bot: Bot, terms: Terms, host: Host, games: range) -> Success | Failure:
    async with launch(host, bot, terms.limits.memory_mb) as process, watching(lambda: [process]):
        found = await trio.to_thread.run_sync(_play, _Examinee(process), terms, games)
        if isinstance(found, Failure) and found.kind:
            check_machine(process, found.kind)
            if found.kind == "crash":
                await check_runtime(host, bot, terms.limits.memory_mb)
    return found


def _play(bot: _Examinee, terms: Terms, games: range) -> Success | Failure:
    try:
        start_us = bot.greet(terms.limits.start_ms)
    except Forfeit as fault:
        return bot.failure(fault.kind, fault.detail, fault.stderr)
    phases, partner, began = set(terms.game_type().phases), _Partner(), time.monotonic()
    most_banked_ms, most_share = 0, 0.0
    for game in games:
        lineup = tuple(int(seat != game % terms.seats) for seat in range(terms.seats))
        players: list[Player] = [partner if other else bot for other in lineup]
        record = play_game(terms, Fixture(game, b"check %d" % game, 0, lineup), players)
        for each in record.faults:
            detail = f"{each.detail} That was in game {game}, at seat {each.seat}."
            if each.kind == "timeout":
                detail += _clock_in_words(bot, terms)
            return bot.failure(each.kind, detail, each.stderr)._replace(can_finish=game > games.start)
        most_banked_ms = max(most_banked_ms, sum(taken for _, taken in record.overruns))
        most_share = max(most_share, share_of_clock(record.move_us[game % terms.seats], terms.limits))
        seconds = time.monotonic() - began
        enough = game >= _ENOUGH_GAMES or seconds > _ENOUGH_SECONDS
        if (enough and phases <= bot.phases.keys()) or seconds > _MOST_SECONDS:
            break
    bot.hang_up()
    bot.await_exit(time.monotonic() + EXIT_SECONDS)
    if bot.failed_in_on_end():
        return Failure(
            "end", "Its on_end function raised an exception.", bot.process.log_tail(), can_finish=True
        )
    decisions = dict.fromkeys(terms.game_type().phases, 0) | bot.phases
    share = max(most_share, start_us / 1000 / terms.limits.start_ms)
    return Success(game, decisions, start_us, bot.charges_us, most_banked_ms, share, bot.process.log_tail())


def share_of_clock(charges_us: list[int], limits: Limits) -> float:
    """Returns the least share of `move_ms` and `bank_ms` on which one game's moves would have been in time.

    Any n moves have n allowances and one bank between them, and the n slowest come nearest to using that up.
    """
    totals_us = accumulate(sorted(charges_us, reverse=True))
    shares = (us / 1000 / (n * limits.move_ms + limits.bank_ms) for n, us in enumerate(totals_us, start=1))
    return max(shares, default=0)


def _clock_in_words(bot: _Examinee, terms: Terms) -> str:
    limits, charges = terms.limits, bot.charges_us
    words = (
        f" A move has {limits.move_ms:,} ms, and what is left of the game's bank of {limits.bank_ms:,} ms."
    )
    return words + (f" Its earlier moves took {fmean(charges) / 1000:,.0f} ms on average." if charges else "")

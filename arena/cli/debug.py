"""`arena debug`."""

import json
import os
import sys
import time
from collections.abc import Sequence
from typing import Annotated

import trio
import typer

from arena.cli.arguments import GameArgument, RunArgument, check_seat, is_results_file, results_path
from arena.cli.contest import chosen_bot, chosen_config
from arena.cli.stopping import run_to_end
from arena.cli.terminal import tell, warn
from arena.errors import BadInput
from arena.nursery import open_nursery
from arena.referee.data import Fixture, Host, Limits
from arena.referee.install import BotFailed, install
from arena.referee.player import EXIT_SECONDS, BotPlayer
from arena.referee.process import CannotStart, running, watch
from arena.referee.replies import Forfeit, chosen_move
from arena.referee.transcript import Exchange, transcript
from arena.results.store import StoredGame, open_store
from arena.shipped import house_bots
from arena.text import counted, printable
from arena.tournament.hosting import open_host
from arena.tournament.snapshot import Snapshot

_NO_CLOCK_MS = 10**12


def debug(
    run: RunArgument,
    game: GameArgument,
    seat: Annotated[
        int | None,
        typer.Option(metavar="N", help="Whose messages.  [default: a seat that forfeited, else your bot's]"),
    ] = None,
    with_bot: Annotated[
        str | None, typer.Option("--with", metavar="BOT", help="Run this bot, not the version that played.")
    ] = None,
) -> None:
    """Run a bot again on just the messages that it got in a game.

    There is no clock, and its stderr is shown. It stops where an answer differs or the bot fails, with
    exit status 1. In a Python bot, breakpoint() opens a debugger.
    """
    results = results_path(run)
    config = chosen_config(None if is_results_file(run) else run, None, None)
    stand_in = None if with_bot is None else chosen_bot(with_bot, config).snapshot()
    with open_store(results) as store:
        stored = store.game(game)
        check_seat(seat, stored)
        seat = _likeliest_seat(stored, stand_in) if seat is None else seat
        played = stored.bots[seat]
        snapshot = stand_in or Snapshot(played, store.archive(played.version))
    record = stored.record
    fixture = Fixture(game, stored.secret, stored.rotation, record.lineup)
    exchanges = transcript(stored.terms, fixture, record, seat)
    _say(
        f"Running {snapshot.bot.name}@{snapshot.bot.version} on game {game}, in {played.name}'s seat {seat}."
    )
    for fault in record.faults:
        if fault.seat == seat:
            _say(f"In that game it forfeited ({fault.kind}). {fault.detail}")
    with open_host(config, warn) as host:
        if not run_to_end(_rerun, snapshot, exchanges, host, stored.terms.limits):
            raise typer.Exit(1)


def _likeliest_seat(stored: StoredGame, stand_in: Snapshot | None) -> int:
    forfeited = {fault.seat for fault in stored.record.faults}
    names = [bot.name for bot in stored.bots]
    wanted = stand_in.bot.name if stand_in else None
    return max(
        range(len(names)),
        key=lambda seat: (names[seat] == wanted, seat in forfeited, names[seat] not in house_bots()),
    )


async def _rerun(snapshot: Snapshot, exchanges: Sequence[Exchange], host: Host, limits: Limits) -> bool:
    keyboard = {"ARENA_DEBUGGER_FD": os.dup(sys.stdin.fileno())} if sys.stdin else {}
    try:
        await install(host, *snapshot)
        async with (
            running(host, snapshot.bot, limits.memory_mb, inherit=keyboard) as process,
            open_nursery() as nursery,
        ):
            process.echo = lambda log: _show_log(process.readable(log))
            session = _Session(BotPlayer(process), limits)
            nursery.start_soon(watch, lambda: [process])
            nursery.start_soon(session.point_out_delays)
            try:
                return await trio.to_thread.run_sync(session.feed, exchanges)
            except trio.Cancelled:
                session.show_where_it_is()
                raise
            finally:
                nursery.cancel_scope.cancel()
    except (BotFailed, CannotStart) as error:
        raise BadInput(f"the bot {snapshot.bot.name} cannot play: {error}") from None


class _Session:
    def __init__(self, player: BotPlayer, limits: Limits) -> None:
        self._player, self._limits = player, limits
        self._exchange: Exchange | None = None
        self._due: float | None = None

    def feed(self, exchanges: Sequence[Exchange]) -> bool:
        """Whether it got through them with the same answers."""
        try:
            self._expect_within(self._limits.start_ms)
            self._player.greet(_NO_CLOCK_MS)
            for self._exchange in exchanges:
                if self._exchange.move is None:
                    self._player.tell(self._exchange.message)
                elif not self._answers_alike(self._exchange):
                    return False
        except Forfeit as forfeit:
            self._player.last_words()
            self._stop(f"It fails ({forfeit.kind}). {forfeit.detail}")
            return False
        self._due = None
        self._player.hang_up()
        self._player.await_exit(time.monotonic() + EXIT_SECONDS)
        if exchanges and exchanges[-1].move is None:
            requests = sum(exchange.move is not None for exchange in exchanges)
            _say(f"It gave the same answers as in the game, to {counted(requests, 'request')}.")
        else:
            _say(
                "It got past the point of the forfeit, where that game's messages end. If the bot is "
                "unchanged, the cause was time, chance, or something that it kept from an earlier game."
            )
        return True

    async def point_out_delays(self) -> None:
        while True:
            await trio.sleep(0.1)
            # The grace keeps a busy machine from setting this off.
            if self._due and time.monotonic() > self._due + EXIT_SECONDS:
                self._due = None
                tell("(Its time is up, but there is no clock here. If it hangs, Ctrl-C shows where.)")

    def show_where_it_is(self) -> None:
        self._player.process.group.interrupt()
        deadline = time.monotonic() + EXIT_SECONDS
        while self._player.process.drain_log() is not None and time.monotonic() < deadline:
            time.sleep(0.01)
        self._stop("Interrupted.")

    def _answers_alike(self, exchange: Exchange) -> bool:
        request = exchange.message
        self._expect_within(request["time_ms"])
        answer, charged_us = self._player.ask(request, _NO_CLOCK_MS)
        self._player.process.drain_log()
        move = request["legal"][chosen_move(answer, request["id"], request["legal"])]
        late = charged_us > 1000 * request["time_ms"]
        overtime = f"  (took {charged_us / 1000:,.0f} ms, and had {request['time_ms']:,})" if late else ""
        _say(f"move {exchange.move}: {move}{overtime}")
        if exchange.answer not in (None, move):
            self._stop(f"Its answer differs: in the game it was {exchange.answer}, and now it is {move}.")
        return exchange.answer in (None, move)

    def _expect_within(self, limit_ms: int) -> None:
        self._due = time.monotonic() + limit_ms / 1000

    def _stop(self, reason: str) -> None:
        _say(reason)
        if self._exchange and self._exchange.move is not None:
            _say(f"The request at move {self._exchange.move}: {json.dumps(self._exchange.message)}")


def _say(text: str) -> None:
    print(printable(text), flush=True)


def _show_log(text: str) -> None:
    print(printable(text, keep="\n\t"), end="", file=sys.stderr, flush=True)

"""`arena debug`."""

import sys
from dataclasses import replace
from typing import Annotated

import typer

from arena.cli.arguments import (
    GameArgument,
    RunArgument,
    check_seat,
    chosen_bot,
    chosen_config,
    is_results_file,
    open_run,
    results_path,
)
from arena.cli.stopping import run_to_end
from arena.cli.terminal import warn
from arena.errors import BadInput
from arena.process.command import CannotStart
from arena.process.install import BotFailed, prepare
from arena.referee.debug_session import Console, rerun
from arena.referee.replay import Exchange
from arena.registry.contests import config_of
from arena.registry.field import stored_candidates
from arena.registry.listing import Candidate
from arena.results.store import StoredGame
from arena.shipped import house_bots
from arena.system.processes import reopen_stdin
from arena.text import printable
from arena.tournament.comparison import NEW
from arena.tournament.machine import host_for, open_host


def debug(
    run: RunArgument,
    game: GameArgument,
    seat: Annotated[
        int | None,
        typer.Option(metavar="N", help="Whose messages.  [default: your bot's, or one that forfeited]"),
    ] = None,
    with_bot: Annotated[
        str | None, typer.Option("--with", metavar="BOT", help="Run this bot, not the version that played.")
    ] = None,
) -> None:
    """Run a bot again on just the messages that it got in a game.

    There is no clock, and its stderr is shown. It stops where an answer differs or the bot fails, with
    exit status 1. In a Python bot, breakpoint() opens a debugger.
    """
    config = chosen_config(None if is_results_file(run) else run, None, None)
    config = replace(config, results=results_path(run))
    stand_in = None if with_bot is None else chosen_bot(with_bot, config).frozen()
    with open_run(run) as store:
        stored = store.game(game)
        check_seat(seat, stored)
    seated = stored_candidates(config_of(run), store.path, stored.bots)
    seat = _likeliest_seat(stored, seated, stand_in) if seat is None else seat
    played = seated[seat]
    candidate = stand_in or played
    snapshot = candidate.snapshot()
    record = stored.record
    exchanges = list(map(_counted_from_one, stored.replay().transcript(seat)))
    _say(
        f"Running {snapshot.bot.name}@{snapshot.bot.version} on game {game}, in {played.name}'s seat {seat}."
    )
    for fault in record.faults:
        if fault.seat == seat:
            _say(f"In that game it forfeited ({fault.kind}) at move {fault.move + 1}. {fault.detail}")
    console = Console(_say, _show_log, reopen_stdin() if sys.stdin and not candidate.foreign else None)
    with open_host(config, warn) as host:
        host = host_for(host, [candidate])
        try:
            run_to_end(prepare, host, snapshot)
            alike = run_to_end(rerun, host, snapshot.bot, stored.terms.limits, exchanges, console)
        except (BotFailed, CannotStart) as error:
            raise BadInput(f"the bot {snapshot.bot.name} cannot play: {error}") from None
    if not alike:
        raise typer.Exit(1)


def _counted_from_one(exchange: Exchange) -> Exchange:
    """Numbers the move as `arena replay` and the viewer do, since `rerun` prints that number."""
    return exchange if exchange.move is None else exchange._replace(move=exchange.move + 1)


def _likeliest_seat(stored: StoredGame, seated: list[Candidate], stand_in: Candidate | None) -> int:
    """Prefers the stand-in's own seat, then one that forfeited, then that of the user's bot."""
    forfeited = {fault.seat for fault in stored.record.faults}

    def likelihood(seat: int) -> tuple[bool, ...]:
        bot = seated[seat]
        likeness = _likeness(bot, stand_in) if stand_in else ()
        is_house_bot = bot.is_house_bot if bot.path else bot.name in house_bots()
        return *likeness, seat in forfeited, not is_house_bot, bot.name == NEW

    return max(range(len(seated)), key=likelihood)


def _likeness(played: Candidate, stand_in: Candidate) -> tuple[bool, bool, bool]:
    """The path comes first, since a config or a comparison may have given the bot another name."""
    is_same_path = bool(played.path and stand_in.path and played.path.resolve() == stand_in.path.resolve())
    return is_same_path, played.name == stand_in.name, played.version == stand_in.snapshot().bot.version


def _say(text: str) -> None:
    print(printable(text), flush=True)


def _show_log(text: str) -> None:
    print(printable(text, keep="\n\t"), end="", file=sys.stderr, flush=True)

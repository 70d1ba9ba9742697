"""The commands that look at single games: `games` lists them, and `replay` prints one."""

import sys
from itertools import islice
from pathlib import Path
from typing import Annotated

import typer

from arena.checks.tracebacks import describe_fault, readable_log
from arena.cli.arguments import (
    Format,
    FormatOption,
    GameArgument,
    RunArgument,
    bot_in_standings,
    check_seat,
    open_run,
)
from arena.cli.narration import Narrator
from arena.cli.output import print_rows
from arena.cli.terminal import command_line, tell, until_reader_leaves
from arena.errors import BadInput
from arena.games.presenter import Presenter
from arena.referee.story import Passage, tell_ending, tell_forfeit, tell_story
from arena.results.move_logs import WHAT_IS_KEPT, MoveLog, are_missing, read_move_logs
from arena.results.queries import find_games
from arena.results.store import StoredGame
from arena.text import ordinal, printable

_ROWS_ON_A_TERMINAL = 40
_SEAT_KEYS = ("bot", "rank", "score", "fault")


def games(
    run: RunArgument,
    bot: Annotated[str | None, typer.Option(metavar="NAME", help="Only this bot's games.")] = None,
    against: Annotated[
        str | None, typer.Option(metavar="NAME", help="Only games with this opponent.")
    ] = None,
    lost: Annotated[
        bool, typer.Option("--lost", help="Only where --bot was not first; with --against, was behind it.")
    ] = False,
    faults: Annotated[
        bool, typer.Option("--faults", help="Only games with a fault; with --bot, a fault of its own.")
    ] = False,
    limit: Annotated[
        int | None,
        typer.Option(
            min=1,
            max=1 << 60,
            metavar="N",
            help=f"List no more than this.  [default: {_ROWS_ON_A_TERMINAL} on a terminal, else all]",
        ),
    ] = None,
    output: FormatOption = Format.table,
) -> None:
    """List games, to find one worth replaying."""
    if lost and bot is None:
        raise BadInput("--lost needs --bot, to say who lost")
    limit = limit or (_ROWS_ON_A_TERMINAL if sys.stdout.isatty() else None)
    with open_run(run) as store:
        bot = None if bot is None else bot_in_standings(store, bot)
        against = None if against is None else bot_in_standings(store, against, "--against")
        found = find_games(store, bot, against, "lost" if lost else "all", "faults" if faults else "all")
        rows = [_row(game, output) for game in islice(found, limit)]
        has_more = next(found, None) is not None
    if rows or not output.is_for_people:
        print_rows(rows, _columns(store.setup.terms.seats, output), output)
    if not rows:
        tell("No game matches.")
        return
    more = "There are more: raise --limit. " if has_more else ""
    tell(f"{more}To see one: {command_line('replay', run, rows[0]['game'])}")


def _columns(seats: int, output: Format) -> list[str]:
    keys = [f"{key}_" for key in _SEAT_KEYS] if output == Format.csv else ["seat "]
    return ["game", *(f"{key}{seat}" for seat in range(seats) for key in keys)]


def _row(game: StoredGame, output: Format) -> dict[str, object]:
    record = game.record
    faults = {fault.seat: fault.kind for fault in record.faults}
    seats = [
        (bot.name, record.ranks[seat], record.scores[seat], faults.get(seat))
        for seat, bot in enumerate(game.bots)
    ]
    if output == Format.json:
        return {"game": record.game, "seats": [dict(zip(_SEAT_KEYS, seat, strict=True)) for seat in seats]}
    cells: list[object]
    if output == Format.csv:
        cells = [cell for seat in seats for cell in seat]
    else:
        cells = [f"{ordinal(rank)} {name} ({fault or f'{score:.10g}'})" for name, rank, score, fault in seats]
    return dict(zip(_columns(len(seats), output), [record.game, *cells], strict=True))


@until_reader_leaves()
def replay(
    run: RunArgument,
    game: GameArgument,
    seat: Annotated[int | None, typer.Option(metavar="N", help="Show only what this seat knew.")] = None,
    first: Annotated[
        bool, typer.Option("--first", help="Of a game that was played again, show how it went at first.")
    ] = False,
) -> None:
    """Print one game: the table, moves, effects, times, notes, logs and faults."""
    with open_run(run) as store:
        stored, name = store.game(game), store.setup.name
        earlier = store.replaced(game)
        stored = earlier[0] if first and earlier else stored
        check_seat(seat, stored)
        seats = range(stored.terms.seats) if seat is None else [seat]
        logs = read_move_logs(store, stored, seats)
    story = tell_story(stored.replay(), [seat])[seat]  # A broken game fails here, before any output.
    print(f"{printable(name)}, game {game}: {printable(stored.terms.variant)}")
    for each, bot in enumerate(stored.bots):
        print(f"  seat {each}: {printable(bot.name)}@{bot.version}")
    if earlier and first:
        print("It was played again after this, and this result no longer counts.")
    elif earlier:
        print(
            f"It was played again after a forfeit, in all {len(earlier) + 1} times. --first shows the first."
        )
    if are_missing(logs, stored, seats):
        print(WHAT_IS_KEPT)
    _narrate(stored, story, logs, seat, run)


def _narrate(
    stored: StoredGame, story: list[Passage], logs: dict[int, MoveLog], viewer: int | None, run: Path
) -> None:
    replayed = stored.replay()
    presenter = Presenter(stored.terms.variant, replayed.game)
    narrator = Narrator(presenter, [bot.name for bot in stored.bots])
    notes = dict(stored.record.notes)
    forfeited, hands = set(), 0
    has_hands = any(passage.deal for passage in story[1:])
    for index, (seat, _) in enumerate(replayed):
        if story[index].deal or not index:
            hands += 1
            narrator.gap()
            narrator.events([f"hand {hands}" if has_hands else "", *story[index].deal])
            narrator.table(viewer)
        narrator.board_if_changed()
        for fault in stored.record.faults:
            if fault.move == index and viewer in (None, fault.seat):
                forfeited.add(fault.seat)
                for sentence in tell_forfeit(fault, stored.record):
                    narrator.say(sentence)
                text = describe_fault(fault.detail, fault.stderr, fault.kind)
                narrator.quote(f"{fault.kind}:", text.detail)
                for line in text.log.splitlines():
                    narrator.quote("|", line)
                again = command_line("debug", run, stored.record.game, "--seat", fault.seat)
                narrator.quote("To see it again:", again)
        passage = story[index + 1]
        is_known = viewer in (None, seat)
        # One seat's replay has no move numbers, since gaps in them would reveal hidden decisions.
        label = index + 1 if viewer is None else ""
        held = narrator.held(seat, viewer) if is_known else ""
        how = "(by the referee)" if seat in forfeited else ""
        if index < stored.terms.opening_moves:
            how = "(at random)"
        if log := logs.get(index):
            how = f"({log.time_text})"
        if passage.choice:
            narrator.say(passage.choice, label, how)
            label = held = how = ""
        narrator.events(passage.events, label, f"{held and f'from {held}'} {how}".strip())
        for line in readable_log(log.printed).splitlines() if log else ():
            narrator.quote("|", line)
        if index in notes and is_known:
            narrator.quote("note:", notes[index])
    narrator.events(story[-1].deal)
    if not presenter.describes_events:  # Bare events may not tell how the game stood at its end.
        narrator.gap()
        narrator.table(viewer)
    narrator.board_if_changed()
    narrator.gap()
    for sentence in tell_ending(presenter, stored.record):
        narrator.say(sentence)
    narrator.result(stored.record)

"""`arena review`."""

import json
from functools import partial
from pathlib import Path
from typing import Annotated

import typer

from arena.cli.arguments import Format, FormatOption, RunArgument, bot_in_standings, open_run
from arena.cli.output import Document, ListItem, Rows, print_result
from arena.cli.progress import Bar
from arena.cli.report import check_output, write_page
from arena.cli.terminal import command_line, tell
from arena.review import review as reviewing
from arena.review.habits import HabitCounts
from arena.review.judge import Cost
from arena.review.review import Finding, Habit, Review, Sample
from arena.system.processes import core_count
from arena.text import counted, shortened
from arena.web.review import review_page
from arena_bot import Request

_CSV_HEADER = "game,move,seat,position,made,better,cost,low,high,habit,replay"


def review(
    run: RunArgument,
    bot: Annotated[str, typer.Option(metavar="NAME", help="The bot to review.")],
    decisions: Annotated[
        int, typer.Option(min=1, max=100_000, metavar="N", help="Judge no more decisions than this.")
    ] = reviewing.DEFAULT_DECISIONS,
    limit: Annotated[
        int, typer.Option(min=0, max=100_000, metavar="N", help="List no more findings than this.")
    ] = reviewing.DEFAULT_LIMIT,
    seed: Annotated[int, typer.Option(metavar="N", help="Picks the games and the guesses.")] = 0,
    workers: Annotated[
        int | None,
        typer.Option(min=1, max=1024, metavar="N", help="Processes to use.  [default: one for each core]"),
    ] = None,
    output: FormatOption = Format.table,
    page: Annotated[
        Path | None,
        typer.Option("--output", metavar="FILE", help="Also write an HTML page that replays the findings."),
    ] = None,
) -> None:
    """Find the decisions and habits that cost a bot most."""
    if page:
        check_output(page, run)
    with open_run(run) as store, Bar() as bar:
        name = bot_in_standings(store, bot)
        sample = reviewing.take_sample(store, name, decisions, seed, partial(_show, bar))
    tell(f"Judging {counted(len(sample.decisions), 'decision')} from {counted(sample.games, 'game')}.")
    with Bar() as bar:
        result = reviewing.review(sample, limit, workers or core_count(), partial(_show, bar))
    print_review(result, run, output)
    if page:
        with open_run(run) as store:
            write_page(page, review_page(store, result))


def _show(bar: Bar, activity: str, done: int, total: int) -> None:
    bar.show(done, total, f"{done:,}/{total:,} {activity},")


def print_review(review: Review, run: Path, output: Format) -> None:
    sample = review.sample
    worst = [_finding_row(finding, run) for finding in review.worst]
    as_json = {
        "bot": sample.bot,
        "variant": sample.variant,
        "unit": sample.scale.unit,
        "games": sample.games,
        "decisions": len(sample.decisions),
        "findings": len(review.findings),
        "worst": worst,
        "habits": [_habit_row(habit, sample) for habit in review.habits],
    }
    print_result(output, as_json, Rows(worst, _CSV_HEADER.split(",")), _document(review, run))


def _finding_row(finding: Finding, run: Path) -> dict[str, object]:
    game, move, request, made = finding.decision
    return {
        "game": game,
        "move": move,
        "seat": request.seat,
        "position": _position(request),
        "view": request.view,
        "legal": request.legal,
        "made": made,
        "better": finding.better,
        **_cost_cells(finding.cost),
        "habit": finding.habit,
        "replay": command_line("replay", run, game),  # With --seat, it would not number the moves.
    }


def _habit_row(habit: Habit, sample: Sample) -> dict[str, object]:
    return {
        "habit": habit.name,
        "times": habit.times if habit.each else None,
        **_cost_cells(habit.each),
        "taken": sample.own.taken[habit.name],
        "chances": sample.own.chances[habit.name],
        "field_taken": sample.others.taken[habit.name],
        "field_chances": sample.others.chances[habit.name],
    }


def _cost_cells(cost: Cost | None) -> dict[str, float | None]:
    values = [round(value, 4) for value in cost] if cost else [None] * 3
    return dict(zip(("cost", "low", "high"), values, strict=True))


def _document(review: Review, run: Path) -> Document:
    sample, scale = review.sample, review.sample.scale
    yield (
        f"{sample.bot} at {sample.variant}: {counted(len(review.findings), 'finding')} in "
        f"{counted(len(sample.decisions), 'decision')} from {counted(sample.games, 'game')}."
    )
    yield f"A finding is a move that cost more than {scale.slight} {scale.unit}, by what its seat could know."
    if sample.forfeits:
        faults = command_line("games", run, "--bot", sample.bot, "--faults")
        yield f"It forfeited {sample.forfeits:,} of these games, which is not counted here: {faults}"
    if review.worst:
        yield from ("", "The worst decisions")
    for number, ((game, move, request, made), better, cost) in enumerate(review.worst, start=1):
        summary = f"Game {game}, move {move + 1}: {made}, where {better} was better by {cost.text(scale)}"
        yield from ("", ListItem([summary, _position(request), command_line("replay", run, game)], number))
    if review.dropped:
        yield ""
        yield f"{counted(review.dropped, 'other')} did not hold up when played out at length."
    if rows := [_habit_cells(habit, sample) for habit in review.habits]:
        yield from ("", "Habits", "", Rows(rows, list(rows[0])), "")
        yield "The last two columns count the chances taken. Other moves can be right in some of them."


def _habit_cells(habit: Habit, sample: Sample) -> dict[str, object]:
    scale = sample.scale

    def share(counts: HabitCounts) -> str:
        chances = counts.chances[habit.name]
        return f"{counts.taken[habit.name] / chances:.0%} of {chances:,}" if chances else ""

    return {
        "habit": habit.name,
        "times": f"{habit.times:,}" if habit.each else "",
        "cost of each": habit.each.text(scale) if habit.each else "no clear cost",
        "in all": f"{habit.total:,.{scale.decimals - 1}f}" if habit.each else "",
        "this bot": share(sample.own),
        "the field": share(sample.others),
    }


def _position(request: Request) -> str:
    view = request.view
    if request.model:
        return shortened(json.dumps(view, ensure_ascii=False), 300)
    up, down = view.get("up", [[]] * request.seats), view.get("down", [0] * request.seats)
    later = [(request.seat + view["direction"] * step) % request.seats for step in range(1, request.seats)]
    held = [str(view["counts"][seat] + len(up[seat]) + down[seat]) for seat in later]
    facts = {
        "hand": " ".join(view["hand"]) or "empty",
        "face up": " ".join(up[request.seat]),
        "face down": " ".join(card or "--" for card in view.get("slots", ()) if not view["hand"]),
        "to match": view["top"] if request.phase == "turn" else "",
        "penalty": view["penalty"],
        "the others hold" if len(held) > 1 else "the other holds": " then ".join(held),
    }
    return ", ".join(f"{name} {fact}" for name, fact in facts.items() if fact)

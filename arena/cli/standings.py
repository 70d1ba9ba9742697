"""Prints the standings, and how each two bots did against each other."""

from itertools import combinations
from pathlib import Path
from typing import TYPE_CHECKING

from arena.checks.tracebacks import describe_fault
from arena.cli.arguments import Format
from arena.cli.output import Document, ListItem, Rows, print_result, print_rows
from arena.cli.terminal import command_line, tell, warn
from arena.formats.history import Heat
from arena.results.store import Store, open_store
from arena.text import counted, printable

if TYPE_CHECKING:  # These need numpy, which is slow to import, so the functions import them when called.
    from arena.results.standings import Row, Standings

_PAIR_COLUMNS = ["bot", "opponent", "games", "wins", "draws", "losses", "deals", "share", "low", "high"]
_PAIR_SCORE_COLUMNS = ["score", "score_low", "score_high", "opponent_score"]
_ODD_PAIRS = "Far from what the ratings predict, as if one bot helped or exploited the other:"


def print_standings(results: Path, run: Path, output: Format) -> None:
    """Prints the standings, and advice on stderr. The suggested commands name `run`, as the user did."""
    from arena.results.standings import compute_standings

    with open_store(results, warn=warn) as store:
        standings = compute_standings(store)
        advice = _forfeit_advice(store, standings, run)
    document, as_json = list(_document(standings)), standings.as_json()
    if pairs := [f"  {printable(str(pair))}" for pair in standings.odd_pairs()]:
        if output == Format.table:
            document += ["", _ODD_PAIRS, *pairs]
        else:
            advice.insert(0, "\n".join([_ODD_PAIRS, *pairs]))
    if standings.repeats and not output.is_for_people:
        advice.insert(0, printable(standings.repeats))
    print_result(output, as_json, Rows(as_json["standings"], standings.columns), document)
    for paragraph in advice:
        tell(f"\n{paragraph}")


def print_head_to_head(store: Store, output: Format) -> None:
    from arena.results.head_to_head import HeadToHead
    from arena.results.standings import compute_standings

    with store.consistent():
        standings = compute_standings(store)
        head_to_head = HeadToHead(store, standings.evidence)
    rows, columns = [], _PAIR_COLUMNS + _PAIR_SCORE_COLUMNS * standings.ranking.by_score
    for bot, opponent in combinations([row.bot for row in standings.rows], 2):
        if met := head_to_head.between(bot, opponent):
            counts = met.games, met.wins, met.draws, met.losses, round(met.share.deals)
            shares = [
                None if share is None else f"{share:.1%}" if output.is_for_people else round(share, 4)
                for share in (met.share.mean, *met.share.interval())
            ]
            scores = []
            if met.score and (reverse := head_to_head.between(opponent, bot)) and reverse.score:
                scores = [
                    None
                    if score is None
                    else standings.unit.number(score)
                    if output.is_for_people
                    else round(score, 6)
                    for score in (met.score.mean, *met.score.interval(), reverse.score.mean)
                ]
            rows.append(dict(zip(columns, [bot, opponent, *counts, *shares, *scores], strict=True)))
    print_rows(rows, columns, output)
    if standings.repeats:
        tell(printable(standings.repeats))
    if standings.provisional:
        tell("These results are provisional: games are still to be played.")


def _document(standings: "Standings") -> Document:
    rows = [_cells(standings, row) for row in standings.rows]
    figures = [standings.unit.heading, "95% interval", *["score"] * (standings.scores is not None)]
    numbers = [*dict.fromkeys(figures), "games", "wins", "draws", "faults"]
    words = [key for key in ("reached", "status") if any(row[key] for row in rows)]
    columns = ["rank", "bot", *numbers, *words]
    yield from (f"{standings.name}: {standings.variant}, {counted(standings.tally.total, 'game')}", "")
    yield Rows(rows, columns, right_aligned={"rank", *numbers})
    yield from ("", standings.verdict(), *standings.remarks())
    for number, heats in enumerate(standings.bracket, start=1):
        yield from ("", "Final" if len(heats) == 1 else f"Round {number}", "")
        yield from (ListItem([_heat_in_words(standings, heat)]) for heat in heats)


def _heat_in_words(standings: "Standings", heat: Heat) -> str:
    bots = [
        f"{name} {standings.in_heat(heat.shares[name])}" if name in heat.shares else name
        for name in heat.bots
    ]
    sides = (", ".join(side) for side in (bots[: heat.through], bots[heat.through :]) if side)
    remarks = [counted(heat.deals, "deal")] if heat.deals else [] if heat.through else ["undecided"]
    return f"{' over '.join(sides)} ({'; '.join(filter(None, [*remarks, heat.note]))})"


def _cells(standings: "Standings", row: "Row") -> dict[str, object]:
    figure = standings.figure(row)
    return {
        "rank": standings.shown_rank(row) or "-",
        "bot": row.bot,
        "score": "-" if row.score is None else standings.score_unit.number(row.score),
        standings.unit.heading: str(figure or "-"),
        "95% interval": (figure and figure.interval) or "-",
        **{key: f"{getattr(row, key):,}" for key in ("games", "wins", "draws", "faults")},
        "reached": standings.reached(row),
        "status": row.status(),
    }


def _forfeit_advice(store: Store, standings: "Standings", run: Path) -> list[str]:
    advice = []
    for index, row in zip(standings.order, standings.rows, strict=True):
        if number := standings.tally.first_forfeit.get(index):
            fault = store.game(number).fault_of(row.bot)
            lines = [f"{row.bot} forfeited {counted(row.faults, 'game')}. In game {number} ({fault.kind}):"]
            lines.append(f"  {describe_fault(fault.detail, fault.stderr, fault.kind).quoted()}")
            lines.append(f"  To see it again: {command_line('debug', run, number, '--seat', fault.seat)}")
            if row.set_aside and not store.has_fixed_field():
                retry = command_line("tournament", "CONFIG" if run == store.path else run, "--retry", row.bot)
                lines.append(f"  It is set aside until it is edited, or you run: {retry}")
            advice.append("\n".join(lines))
    return advice

"""A page for each student, which needs nothing else and holds nothing private of anyone else."""

from collections.abc import Iterator
from typing import Any

from arena.classroom.marks import Marking
from arena.referee.data import Fault
from arena.results.setbacks import Setbacks
from arena.results.store import Store
from arena.text import printable
from arena.web.frames import frames_for_author
from arena.web.rendering import content_security_policy, render
from arena.web.summary import summarise

_LOST_GAMES = 3
_FORFEITED_GAMES = 2


def feedback_pages(store: Store, marking: Marking) -> Iterator[str]:
    """One for each of the marks, in their order."""
    summary, setbacks = summarise(store, marking.standings), Setbacks(store)
    for mark in marking.marks:
        name = mark.student.name
        opponents, faults, menu = [], [], {}
        if mark.row:
            meetings = ((other, marking.head_to_head.between(name, other)) for other in summary.bots)
            opponents = [(other, met) for other, met in meetings if met]
            faults = setbacks.faults(name)
            menu = {game: {"title": "Lost"} for game in setbacks.losses(name, _LOST_GAMES)}
            menu |= {cause.game: _forfeit_in_menu(cause.fault) for cause in faults[:_FORFEITED_GAMES]}
        yield render(
            "feedback.html",
            policy=content_security_policy(),
            summary=summary,
            mark=mark,
            out_of=marking.rubric.out_of,
            ranked=len(marking.ranks),
            bot=summary.bots[name] if mark.row else None,
            opponents=opponents,
            faults=faults,
            replays=[_replay(store, game, name, entry) for game, entry in menu.items()],
            game_link={game: f"#game-{game}" for game in menu}.get,
            printable=printable,
        )


def _forfeit_in_menu(fault: Fault) -> dict[str, Any]:
    return {"title": f"Forfeit ({fault.kind})", "move": fault.move + 1, "seat": fault.seat}


def _replay(store: Store, number: int, name: str, entry: dict[str, Any]) -> dict[str, Any]:
    return frames_for_author(store, store.game(number), name) | {"menu": [entry]}

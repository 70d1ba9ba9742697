"""A stored game, in full or decision by decision, as `arena export` writes it."""

from collections.abc import Iterator, Mapping
from typing import Any

from msgspec.structs import asdict

from arena.games.contract import Breach, check_sendable
from arena.referee.deal import deal_label
from arena.results.move_logs import MoveLog
from arena.results.store import StoredGame


def exported(stored: StoredGame, logs: Mapping[int, MoveLog] | None = None) -> dict[str, Any]:
    record, replay = stored.record, stored.replay()
    moves = replay.play_through()
    return {
        "game": record.game,
        "deal": deal_label(stored.secret),
        "variant": stored.terms.variant,
        "rules": stored.terms.rules,
        "bots": [bot.name for bot in stored.bots],
        "versions": [bot.version for bot in stored.bots],
        "shuffles": [[_as_json(item) for item in pile] for pile in replay.shuffles],
        "moves": moves,
        "events": replay.game.events,
        "scores": record.scores,
        "ranks": record.ranks,
        "notes": record.notes,
        "time_ms": [time_us / 1000 for time_us in record.time_us],
        "faults": [asdict(fault) for fault in record.faults],
        **(
            {} if logs is None else {"logs": [(move, log.time_ms, log.printed) for move, log in logs.items()]}
        ),
    }


def exported_decisions(stored: StoredGame, bot: str | None = None) -> Iterator[dict[str, Any]]:
    """Yields the requests sent to one bot or to all. Use each at once, since the game may change it."""
    record, names = stored.record, [each.name for each in stored.bots]
    to_come = {seat: record.asked[seat] for seat, name in enumerate(names) if bot in (None, name)}
    if not to_come:
        return
    forfeited = {fault.seat for fault in record.faults}
    replay = stored.replay()
    for seat, move in replay:
        if to_come.get(seat) and replay.is_asked:
            to_come[seat] -= 1
            request = replay.request()
            yield {
                "game": record.game,
                "move": replay.move,
                "seat": seat,
                "bot": names[seat],
                **{key: request[key] for key in ("phase", "legal", "view", "events")},
                # The referee made the move for the request at which a bot forfeited.
                "choice": None if seat in forfeited and not to_come[seat] else move,
                "rank": record.ranks[seat],
            }


def _as_json(item: object) -> object:
    """Turns a shuffled item into text if JSON cannot hold it. A game may shuffle any objects."""
    if type(item) is not str:
        try:
            check_sendable(item, "a shuffled item")
        except Breach:
            return str(item)
    return item

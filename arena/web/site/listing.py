"""Finds the games that the site may show: those whose deal has been played in every rotation."""

from collections.abc import Iterator
from http import HTTPStatus

from starlette.exceptions import HTTPException

from arena.results.store import Store, StoredGame

# What must hold at one of the bot's seats. Each column has a digit for each seat.
FILTERS = {
    "all": "1",
    "won": "substr(ranks, {seat}, 1) = '1' AND substr(forfeits, {seat}, 1) = '0'",
    "lost": "(substr(ranks, {seat}, 1) != '1' OR substr(forfeits, {seat}, 1) = '1')",
    "faults": "substr(forfeits, {seat}, 1) = '1'",
}


def shown_game(store: Store, number: int) -> StoredGame:
    is_numbered = store.blocks and 0 < number < store.numbers(store.blocks[-1]).stop
    if not is_numbered:
        raise HTTPException(HTTPStatus.NOT_FOUND, f"There is no game {number}.")
    if not store.deal_is_complete(number):
        message = f"Game {number} is shown once its cards have been played from every seat."
        raise HTTPException(HTTPStatus.NOT_FOUND, message)
    return store.game(number)


def games_of(store: Store, name: str, against: str, show: str, before: int) -> Iterator[StoredGame]:
    """Those behind the standings, highest number first. `against` may be empty; `show` is in FILTERS."""
    at_some_seat = " OR ".join(
        f"(substr(lineup, {seat}, 1) = :bot AND {FILTERS[show].format(seat=seat)})"
        for seat in range(1, store.setup.terms.seats + 1)
    )
    query = f"SELECT game FROM games WHERE game >= :start AND game < :stop AND ({at_some_seat})"
    for block in reversed(store.blocks):
        if not block.table.current:
            continue
        names, numbers = [bot.name for bot in block.table.bots], store.numbers(block)
        if name in names and (not against or against in names):
            values = {
                "bot": str(names.index(name)),
                "start": numbers.start,
                "stop": min(numbers.stop, before),
            }
            for (number,) in store.db.execute(f"{query} ORDER BY game DESC", values):
                if store.deal_is_complete(number):
                    yield store.game(number)

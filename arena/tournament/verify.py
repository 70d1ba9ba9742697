"""Referees every stored game again from the seed."""

from collections.abc import Iterator

from arena.referee.game import final_ranks
from arena.referee.replay import BrokenRecord
from arena.results.file import check_intact
from arena.results.store import Store, StoredGame
from arena.tournament.seating import lineup


def verify(store: Store) -> Iterator[str | None]:
    """For each game, old versions' too, what is wrong with it, or None."""
    check_intact(store.db, store.path)
    with store.consistent():
        store.load()
        for (number,) in store.db.execute("SELECT game FROM games ORDER BY game"):
            try:
                problem = _problem(store.game(number))
                yield problem and f"game {number}: {problem}"
            except BrokenRecord as error:
                yield str(error)
        query = "SELECT (SELECT coalesce(max(id), 0) FROM records) - (SELECT count(*) FROM games)"
        if removed := store.db.execute(query).fetchone()[0]:
            yield f"the file has {abs(removed):,} {'fewer' if removed > 0 else 'more'} games than were stored"


def _problem(stored: StoredGame) -> str | None:
    record, replay = stored.record, stored.replay()
    for _ in replay:
        pass
    scores = list(replay.game.scores)
    if scores != record.scores:
        return f"its moves give the scores {scores}, but {record.scores} is stored"
    ranks = final_ranks(scores, {fault.seat: fault for fault in record.faults})
    if ranks != record.ranks:
        return f"its moves give the ranks {ranks}, but {record.ranks} is stored"
    if record.lineup != lineup(len(stored.table.bots), stored.terms.seats, stored.deal, stored.rotation):
        return "its bots are not in the seats that the schedule gave them"
    return None if stored.sealed else "it was altered after it was stored"

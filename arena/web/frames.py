"""Turns a stored game into frames for the replay viewer, so that no rule is written again in JavaScript.

A frame is the table after a deal or a move:

    move   how many moves have been made, which after a move is its number
    seat   who made it; a deal has none
    hand   the hand's number, from 1, in a frame that is not a move
    words  what happened, in sentences where SEAT_MARKS stand for the names
    told   by seat, the words in that seat's view, where they differ
    set    the parts of the table that differ from the frame before
    note   the bot's note on the move, if there is one to show
    time   how long the bot took, in words, and `printed`, its log for the move, if they are to be shown
    atRandom  true for a move of the random opening
    remark why the author's times and logs are missing, in the first frame
    mark   what a review found of the move, which review.py adds
    fault  {seat, kind, words}, and perhaps `detail` and `stderr`, for each seat that forfeited here

The table has `turn`, and then either `view0`, `view1` and so on as text, or the game's layout:

    piles     for each pile: name, seat, seenBy, lookedAt and stacked
    cards0    the cards of pile 0, or the top ones if it is stacked; null is an empty place
    size0     how many cards pile 0 has, if it is stacked
    playable  by pile, the cards to raise
    board     spots, byColumn, columnLabels and rowLabels as in boards.py, its height, and the seats' symbols
    row0      the board's top row, where a piece is [seat, label] and an empty square is null
    last      the row and column of the last move
    text, warning, direction, scores
"""

from collections.abc import Collection, Iterator, Mapping, Sequence, Set
from itertools import chain
from typing import Any

from arena.checks.tracebacks import describe_fault, readable_log
from arena.games.boards import SEAT_SYMBOLS, Grid, grid_of
from arena.games.description import Pile
from arena.games.presenter import Presenter, score_text
from arena.referee.data import Fault, Record
from arena.referee.replay import Replay
from arena.referee.story import Passage, tell_ending, tell_forfeit, tell_story
from arena.results.move_logs import WHAT_IS_KEPT, are_missing, read_move_logs
from arena.results.store import Store, StoredGame
from arena.text import counted, printable

MOVES_AT_EACH_END = 1000
"""Of a game with more than twice this many moves, the middle is left out, but for what pages link to."""

_MOVES_AROUND_A_LINK = 20
_DRAWN_OF_A_STACK = 4


def game_frames(
    stored: StoredGame, notes_for: Collection[int], *, stderr: bool = True, linked: Collection[int] = ()
) -> dict[str, Any]:
    """Returns a game as data for JSON, with notes, faults' details and stderr for the seats in `notes_for`.

    Without `stderr` the details are left out too, since they can quote what a bot printed. However long the
    game, it has the moves around each forfeit, and around those whose indices are in `linked`.
    """
    record = stored.record
    stories = tell_story(stored.replay(), [None, *range(stored.terms.seats)])
    notes = dict(record.notes)
    faults = sorted(record.faults, key=lambda fault: fault.move)
    replay = stored.replay()
    presenter = Presenter(stored.terms.variant, replay.game)
    frames = []
    before: dict[str, Any] = {}
    kept = _kept_moves(len(stories[None]) - 1, [*linked, *(fault.move for fault in faults)])
    for frame, table in _frames(replay, presenter, stories, kept):
        # A key that the table has lost is set to null.
        frame["set"] = {key: table.get(key) for key in before | table if before.get(key) != table.get(key)}
        if frame.get("seat") in notes_for and frame["move"] - 1 in notes:
            frame["note"] = printable(notes[frame["move"] - 1])
        while faults and faults[0].move < frame["move"]:
            fault = faults.pop(0)
            frame.setdefault("fault", []).append(_fault(fault, record, stderr and fault.seat in notes_for))
        frames.append(frame)
        before = table
    return {
        "game": record.game,
        "bots": [printable(bot.name) for bot in stored.bots],
        "teams": stored.terms.teams,
        "ranks": record.ranks,
        "scores": list(map(score_text, record.scores)),
        "moves": len(stories[None]) - 1,
        "hands": _hand_at(stories[None], len(stories[None]) - 2),
        "ending": tell_ending(presenter, record),
        "frames": frames,
    }


def frames_for_author(store: Store, stored: StoredGame, name: str | None) -> dict[str, Any]:
    """Returns a game for a page that only the author of the named bot sees, with that bot's logs."""
    seats = stored.seats_of(name)
    game, logs = game_frames(stored, notes_for=seats), read_move_logs(store, stored, seats)
    for frame in game["frames"]:
        if "seat" in frame and (log := logs.get(frame["move"] - 1)):
            frame["time"] = log.time_text
            if printed := readable_log(log.printed):
                frame["printed"] = printed
    if are_missing(logs, stored, seats):
        game["frames"][0]["remark"] = WHAT_IS_KEPT
    return game


def _kept_moves(moves: int, linked: Collection[int]) -> set[int]:
    """Returns the indices of the moves that have a frame."""
    near = (range(move - _MOVES_AROUND_A_LINK, move + _MOVES_AROUND_A_LINK + 1) for move in linked)
    return set(chain(range(MOVES_AT_EACH_END), range(moves - MOVES_AT_EACH_END, moves + 1), *near))


def _frames(
    replay: Replay, presenter: Presenter, stories: Mapping[int | None, Sequence[Passage]], kept: Set[int]
) -> Iterator[tuple[dict[str, Any], dict[str, Any]]]:
    """Yields each frame with its words, and its whole table."""
    story = stories[None]
    mover, hand_end, left_out = None, None, 0
    for made, step in enumerate(chain(replay, [None])):
        if made and made - 1 in kept:
            words = _words({viewer: _of_move(each[made]) for viewer, each in stories.items()})
            words |= {"atRandom": True} if made <= replay.terms.opening_moves else {}
            yield words | {"move": made, "seat": mover}, table_of(hand_end or presenter)
        if made not in kept:
            left_out += 1
            continue
        if left_out:
            words, left_out = {"words": [f"the replay leaves out {counted(left_out, 'move')} here"]}, 0
            yield words | {"move": made, "hand": _hand_at(story, made)}, table_of(presenter)
        elif story[made].deal or not made:
            words = _words({viewer: each[made].deal for viewer, each in stories.items()})
            yield words | {"move": made, "hand": _hand_at(story, made)}, table_of(presenter)
        if step:
            mover, move = step
            hand_end = presenter.before_deal(move) if story[made + 1].deal else None


def _hand_at(story: Sequence[Passage], made: int) -> int:
    """Returns the number of the hand that is in play once this many moves are made."""
    return 1 + sum(bool(passage.deal) for passage in story[1 : made + 1])


def _of_move(passage: Passage) -> list[str]:
    return list(filter(None, [passage.seen or passage.choice, *passage.events]))


def _words(by_viewer: Mapping[int | None, Sequence[str]]) -> dict[str, Any]:
    words = by_viewer[None]
    told = {str(seat): own for seat, own in by_viewer.items() if own != words}
    return {"words": words, "told": told} if told else {"words": words}


def table_of(presenter: Presenter) -> dict[str, Any]:
    game, layout = presenter.game, presenter.layout()
    table: dict[str, Any] = {"turn": game.seat if game.legal else None}
    if not layout:
        return table | {f"view{seat}": "\n".join(presenter.view_lines(seat)) for seat in range(game.seats)}
    for index, pile in enumerate(layout.piles):
        if pile.stacked:
            table[f"size{index}"] = len(pile.cards)
            table[f"cards{index}"] = pile.cards[-_DRAWN_OF_A_STACK:] if pile.seen_by else []
        else:
            table[f"cards{index}"] = pile.cards
    if layout.board:
        table |= _board(grid_of(layout.board), game.seats)
    return table | {
        "piles": list(map(_pile, layout.piles)),
        "playable": {str(index): pile.playable for index, pile in enumerate(layout.piles) if pile.playable},
        "text": layout.text,
        "warning": layout.warning,
        "direction": layout.direction,
        "scores": list(map(score_text, layout.scores or ())),
    }


def _board(grid: Grid, seats: int) -> dict[str, Any]:
    """Gives each row a key of its own, so that a frame repeats only the rows that changed."""
    board = {
        "spots": grid.spots,
        "byColumn": grid.by_column,
        "columnLabels": grid.column_labels,
        "rowLabels": grid.row_labels,
        "height": len(grid.rows),
        "symbols": SEAT_SYMBOLS[:seats],
    }
    rows = {f"row{y}": [piece and list(piece) for piece in row] for y, row in enumerate(grid.rows)}
    return {"board": board, "last": grid.last, **rows}


def _pile(pile: Pile) -> dict[str, Any]:
    shown = {"name": pile.name, "seat": pile.seat, "seenBy": pile.seen_by}
    return shown | ({"stacked": True} if pile.stacked else {"lookedAt": pile.looked_at})


def _fault(fault: Fault, record: Record, private: bool) -> dict[str, Any]:
    shown: dict[str, Any] = {"seat": fault.seat, "kind": fault.kind, "words": tell_forfeit(fault, record)}
    if private:
        shown["detail"], shown["stderr"], _ = describe_fault(fault.detail, fault.stderr, fault.kind)
    return shown

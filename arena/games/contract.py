"""Holds a game of someone's own to what the protocol promises bots, so that its mistakes cost no bot."""

import math
import reprlib
import sys
from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import Annotated, Any

import msgpack
import msgspec
from msgspec import Meta

from arena.games.game import Game
from arena.games.options import Option

MAX_MOVES = 100_000
MAX_MOVE_LENGTH = 1000
MAX_OPENING_MOVES = 1000
MAX_NAME_LENGTH = 100
_MAX_DEPTH = 32
_SEQUENCES = (list, tuple)
_MOST_REMEMBERED_MOVES = 10_000

_sound_moves: defaultdict[type, set[str]] = defaultdict(set)


class Breach(Exception):
    """The message says what the game did, in words that follow its name."""


def check_class(game: type[Game]) -> None:
    name = vars(game).get("name", "unnamed")
    if not (isinstance(name, str) and name.isprintable() and 0 < len(name) <= MAX_NAME_LENGTH):
        raise Breach(f"must have a name of 1 to {MAX_NAME_LENGTH} printable characters, or none")
    for key in ("fewest_seats", "most_seats", "default_seats", "revision", "opening_moves"):
        if type(getattr(game, key)) is not int:
            raise Breach(f"must set {key} to a whole number")
    if game.rank_by not in ("place", "score"):
        raise Breach('must set rank_by to "place" or "score"')
    if not 0 <= game.opening_moves <= MAX_OPENING_MOVES:
        raise Breach(f"must set opening_moves to a number from 0 to {MAX_OPENING_MOVES:,}")
    if game.teams != () and not _are_sides(game.teams):
        raise Breach("must set teams to two or more sides that have each seat once, such as ((0, 2), (1, 3))")
    phases, options = game.phases, game.options
    if not (isinstance(phases, list | tuple) and phases and all(type(phase) is str for phase in phases)):
        raise Breach('must set phases to a tuple of strings, such as ("turn",)')
    if not (isinstance(options, Mapping) and all(isinstance(each, Option) for each in options.values())):
        raise Breach('must set options to a dict such as {"cards": arena.Number(5, 1, 13)}')


def _are_sides(teams: object) -> bool:
    if not (
        isinstance(teams, list | tuple) and all(isinstance(side, list | tuple) and side for side in teams)
    ):
        return False
    seats = [seat for side in teams for seat in side]
    return (
        len(teams) > 1 and all(type(seat) is int for seat in seats) and sorted(seats) == [*range(len(seats))]
    )


def check_begun(game: Game) -> None:
    if not hasattr(game, "events"):
        raise Breach("must begin its __init__ with super().__init__(seats, rules, chance)")


def check_position(game: Game, moves_made: int) -> None:
    if not moves_made:
        check_begun(game)
        if not hasattr(type(game), "legal") and not hasattr(game, "legal"):
            raise Breach("must set legal to a list of strings, not None")
    legal = game.legal
    try:
        is_known = type(legal) in _SEQUENCES and _sound_moves[type(game)].issuperset(legal)
    except TypeError:
        is_known = False
    if not is_known:
        _check_moves(game, legal)
    if not legal:
        _check_scores(game.scores, game.seats)
    elif moves_made >= MAX_MOVES:
        raise Breach(f"does not end within the limit of {MAX_MOVES:,} moves")
    elif len(legal) > 1 and len(set(legal)) < len(legal):
        raise Breach(f"has a legal move twice: {legal[:20]}")
    elif type(game.seat) is not int or not 0 <= game.seat < game.seats:
        raise Breach(f"must set seat to a whole number from 0 to {game.seats - 1}, not {game.seat!r}")
    elif type(game.phase) is not str:
        raise Breach(f"must set phase to a string, not {reprlib.repr(game.phase)}")


def _check_moves(game: Game, legal: object) -> None:
    """Checks each move, and remembers it, since most games offer the same few again and again."""
    if not isinstance(legal, _SEQUENCES) or not {*map(type, legal)} <= {str}:
        raise Breach(f"must set legal to a list of strings, not {reprlib.repr(legal)}")
    if max(map(len, legal), default=0) > MAX_MOVE_LENGTH:
        raise Breach(f"has a legal move of over {MAX_MOVE_LENGTH:,} characters: {reprlib.repr(legal)}")
    check_sendable(legal, "legal")
    if len(sound := _sound_moves[type(game)]) < _MOST_REMEMBERED_MOVES:
        sound.update(legal)


def check_events(events: Sequence[object]) -> None:
    if not _is_surely_sendable(events):
        for event in events:
            _search(event, "an event", 0)


def check_view(view: object) -> None:
    if not isinstance(view, dict):
        raise Breach(f"must give a dict as its view, not {reprlib.repr(view)}")
    check_sendable(view, "view")


def _plain_data(depth: int) -> Any:
    """Returns the type of all that a game may send, as far as it is nested no deeper than this."""
    integer = Annotated[int, Meta(le=(1 << 63) - 1)]
    finite = Annotated[float, Meta(ge=-sys.float_info.max, le=sys.float_info.max)]
    plain: Any = None | bool | integer | finite | str
    inner = _plain_data(depth - 1) if depth else None
    return plain | list[inner] | dict[str, inner]  # type: ignore[valid-type]


_pack, _encode = msgpack.Packer().pack, msgspec.msgpack.Encoder().encode
_decode_plain = msgspec.msgpack.Decoder(_plain_data(3)).decode


# msgspec is the quicker, and msgpack also takes subclasses of numbers, such as numpy's floats.
_encode_any = msgspec.msgpack.Encoder(enc_hook=lambda value: msgspec.Raw(msgpack.packb(value))).encode
_decode = msgspec.msgpack.Decoder().decode


def as_sent(value: object) -> Any:
    """Copies a value as the protocol would, so that tuples become lists and whoever gets it may change it."""
    return _decode(_encode_any(value))


def check_sendable(value: object, where: str) -> None:
    if not _is_surely_sendable(value):
        _search(value, where, 0)


def _is_surely_sendable(value: object) -> bool:
    """Looks with compiled code, since this runs at every request. It may doubt what is deeply nested."""
    # Each of these refuses what the others let pass: sets, subclasses of numbers, and keys of the wrong kind.
    try:
        _pack(value)
        _decode_plain(_encode(value))
    except Exception:
        return False
    return True


def _search(value: object, where: str, depth: int) -> None:
    """Raises Breach at the first thing that cannot be sent, with its place."""
    if depth > _MAX_DEPTH:
        raise Breach(f"sends what msgpack cannot carry: {where} is nested too deeply")
    if isinstance(value, list | tuple):
        for index, item in enumerate(value):
            _search(item, f"{where}[{index}]", depth + 1)
    elif isinstance(value, dict):
        for key, item in value.items():
            if type(key) is not str:
                raise Breach(
                    f"sends what msgpack cannot carry to a bot: {where} has the key {key!r}. Use strings"
                )
            _search(item, f"{where}[{key!r}]", depth + 1)
    elif not _is_plain(value):
        raise Breach(
            f"sends what msgpack cannot carry: {where} is {reprlib.repr(value)}, of type "
            f"{type(value).__name__}. Use None, booleans, numbers, strings, lists and dicts"
        )


def _is_plain(value: object) -> bool:
    if type(value) is int:
        return -(1 << 63) <= value < 1 << 63
    if type(value) is float:
        return math.isfinite(value)
    if type(value) is str:
        return value.isascii() or not any("\ud800" <= char <= "\udfff" for char in value)
    return value is None or type(value) is bool


def _check_scores(scores: Sequence[float], seats: int) -> None:
    is_list = isinstance(scores, list | tuple) and len(scores) == seats
    if not is_list or not all(type(score) in (int, float) and _is_plain(score) for score in scores):
        raise Breach(f"must end with an int or float in scores for each seat, not {reprlib.repr(scores)}")

"""What goes into the referee and what comes out: plain data, so that it can travel and be stored."""

from collections.abc import Collection, Iterator, Sequence
from typing import Any

from msgspec import Struct

from arena.bots.bot import Bot
from arena.errors import CannotGoOn
from arena.games.game import Game
from arena.games.registry import checksum, find_game, load_source
from arena.process.host import Limits
from arena.process.replies import FaultKind

# A stored choice takes one byte. From this value on, it is this byte and four more.
_WIDE = 255


class Terms(Struct, frozen=True, omit_defaults=True):
    """What all games of a tournament have in common."""

    variant: str
    seats: int
    rules: dict[str, Any]
    limits: Limits
    source: str = ""
    """The text of the game's file, if it has one."""
    checksum: str = ""
    """Of the game's code, unless it is built in."""
    teams: tuple[tuple[int, ...], ...] = ()
    """The seats of each side, in a game of partnerships."""
    opening_moves: int = 0

    @property
    def sides(self) -> int:
        """How many bots meet at a table. A deal has as many games, so that each holds every side's cards."""
        return len(self.teams) or self.seats

    def with_partners(self, seats: Collection[int]) -> set[int]:
        return {*seats, *(seat for side in self.teams if not {*side}.isdisjoint(seats) for seat in side)}

    def game_type(self) -> type[Game]:
        return find_game(self.variant, self.source)

    def load_game(self) -> None:
        """Loads the game in another process. The terms must come from a config, never from a results file."""
        if self.source:
            load_source(self.source, f"{self.variant}.py")
        elif checksum(self.variant) != self.checksum:
            raise CannotGoOn(
                f"its copy of the game {self.variant} differs from the one that the run began with"
            )


class Fixture(Struct, frozen=True):
    """A game to play."""

    game: int
    secret: bytes
    """Fixes the deal. No bot may learn it."""
    rotation: int
    lineup: tuple[int, ...]
    """For each seat, an index into the table's bots."""
    table: int = 0
    """An index into its batch's tables."""


class BatchTable(Struct, frozen=True, array_like=True):
    bots: tuple[Bot, ...]
    scope: int = 0
    """Only tables of one scope may share processes."""


class Batch(Struct, frozen=True):
    """Some games for one worker."""

    terms: Terms
    tables: list[BatchTable]
    fixtures: list[Fixture]
    seconds: float
    """It stops early after this long."""

    @property
    def bots(self) -> set[Bot]:
        return {bot for table in self.tables for bot in table.bots}


class Fault(Struct, frozen=True, array_like=True):
    seat: int
    kind: FaultKind
    move: int
    detail: str
    stderr: str


class Record(Struct, frozen=True, array_like=True):
    """A game that was played. A `move` counts every decision of the game, forced ones too."""

    game: int
    lineup: tuple[int, ...]
    ranks: list[int]
    scores: list[int | float]
    choices: bytes
    """For each decision that had a choice, the index of the move in `legal`: see `pack_choices`."""
    time_us: list[int]
    asked: list[int]
    """For each seat, the number of requests that it was sent."""
    overruns: list[tuple[int, int]]
    """(move, ms taken from the bank)"""
    notes: list[tuple[int, str]]
    faults: list[Fault]
    trace: bytes = b""
    """A hash of all that happened. It is empty for the built-in games, and for those stored by arena 0.2."""
    move_us: list[list[int]] = []
    """For each seat, the time of each move that it chose."""
    printed: list[bytes] = []
    """For each seat, what it printed. A stored record lacks this and `move_us`: see results/move_logs.py."""


class Timing(Struct, frozen=True, tag=True):
    """How a batch went. The games played are the first `games` of its fixtures."""

    games: int
    play_seconds: float = 0
    starts: int = 0
    start_seconds: float = 0
    is_full: bool = False
    """Whether the worker has had to end processes to make room for others."""


def pack_choices(choices: Sequence[int]) -> bytes:
    if max(choices, default=0) < _WIDE:
        return bytes(choices)
    return b"".join(bytes([each]) if each < _WIDE else bytes([_WIDE]) + each.to_bytes(4) for each in choices)


def unpack_choices(packed: bytes) -> Iterator[int]:
    stream = iter(packed)
    for byte in stream:
        yield byte if byte < _WIDE else int.from_bytes([next(stream, _WIDE) for _ in range(4)])

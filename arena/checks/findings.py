"""What a check of a bot finds, as data. diagnosis.py puts it into words."""

from typing import Literal, NamedTuple

from arena.process.replies import Cause, FaultKind, Message

Place = Literal["launch", "start-up", "game", "end"]
"""How far a bot had come. Its build is part of the launch."""


class Failure(NamedTuple):
    """Why a bot failed its check."""

    place: Place
    detail: str
    stderr: str = ""
    kind: FaultKind | None = None
    cause: Cause | None = None
    status: int | None = None
    """Its exit status, if it ended by itself."""
    program: str = ""
    """The one that could not be run."""
    request: Message | None = None
    answer: str = ""
    can_finish: bool = False
    """Whether it was seen to finish a game all the same."""

    @property
    def has_ended(self) -> bool:
        return self.kind in ("crash", None)


class Success(NamedTuple):
    games: int
    phases: dict[str, int]
    """The number of its decisions in each."""
    start_us: int
    charges_us: list[int]
    most_banked_ms: int
    clock_share: float
    """In its worst game, or at start-up if that is more. At a half, a machine half as fast is too slow."""
    stderr: str

"""The finer points of showing a game, which the built-in games adjust. They are not public."""

from collections.abc import Sequence
from typing import Any


class Conventions:
    how_to_type = "Type a move or its number"
    about_cards = ""
    in_place_of_many_moves = ""
    is_shedding = False
    """Whether the game is dealt in hands, and has the moves `draw` and `look SLOT` for taps to stand for."""

    def question(self, phase: str) -> str:
        return "Your move" if phase == "turn" else f"Your move ({phase})"

    def meant_move(self, text: str, phase: str) -> str:
        """Guesses the move that a person meant by words that do not spell one. It may be illegal."""
        return text

    def refusal(self, game: Any, move: str) -> str:
        return str(game.why_not(move))

    def in_context(self, events: Sequence[Sequence[Any]], names: Sequence[str]) -> dict[int, str]:
        """Returns better sentences, by index, for events whose meaning depends on those before them."""
        return {}

    def ending(self, game: Any, names: Sequence[str]) -> list[str]:
        """Says why a finished game ended, and what its scores count."""
        return []

    def named_suit(self, move: str) -> str | None:
        """Returns the letter of the suit that a move names, if it names one."""
        return None

    def is_deal(self, event: Sequence[Any]) -> bool:
        """Tells whether the event starts a new hand."""
        return False

    def before_deal(self, game: Any, move: str) -> Any:
        """Makes a move that leads to a deal in a copy of the game, which stops short of dealing."""
        raise NotImplementedError

    def silent_move(self, name: str, move: str, phase: str) -> tuple[str, str]:
        """Words a move that has no event: for those who know of it, and for onlookers if it is public."""
        return f"{name} chooses {move}", ""

    def summary(self, game: Any) -> str:
        """Describes the middle of the table in one line, for a terminal."""
        return ""

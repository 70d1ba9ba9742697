"""The table as the person may see it. Every card that a practice page gets has come through here."""

import re
from collections.abc import Sequence
from typing import Any

from arena.games.boards import moves_naming
from arena.games.description import Layout, Pile
from arena.games.presenter import Presenter, sees
from arena.text import printable

PERSON = 0
"""The person's seat, which the table draws at the bottom."""
_HIDDEN = "??"


class SeatPresenter(Presenter):
    """Presents only what the person may see, so that no frame made from it can hold a hidden card."""

    def layout(self) -> Layout | None:
        layout = super().layout()
        return layout and layout._replace(piles=list(map(_as_seen, layout.piles)))

    def view_lines(self, seat: int) -> list[str]:
        return super().view_lines(seat) if seat == PERSON else []

    def taps(self) -> list[dict[str, Any]]:
        """Lists all that the person can tap on their turn, each with its legal moves or why it has none."""
        return [*self._card_taps(), *self._board_taps()]

    def _board_taps(self) -> list[dict[str, Any]]:
        grid, taps = self.grid(), []
        for index, spot in enumerate(grid.spots if grid else []):
            moves = moves_naming(spot, self.game.legal)
            taps.append(
                {"spot": index, "moves": moves} if moves else {"spot": index, "whyNot": self.refusal(spot)}
            )
        return taps

    def _card_taps(self) -> list[dict[str, Any]]:
        layout, taps = self.layout(), []
        piles = layout.piles if layout else []
        for index, pile in enumerate(piles):
            for place in [-1] if pile.stacked else range(len(pile.cards)):
                meant = self._meant_by_tap(pile, place, piles)
                if moves := [number for number, move in enumerate(self.game.legal) if move in meant]:
                    taps.append({"pile": index, "place": place, "moves": moves})
                elif meant:
                    taps.append({"pile": index, "place": place, "whyNot": self.refusal(meant[0])})
        return taps

    def _meant_by_tap(self, pile: Pile, place: int, piles: Sequence[Pile]) -> list[str]:
        """Returns the moves that the person may have in mind, which need not be legal."""
        legal = self.game.legal
        if pile.seat is None and pile.stacked and not pile.seen_by:
            return ["draw"] if self.conventions.is_shedding or "draw" in legal else []
        if pile.seat not in (PERSON, None) or pile.stacked or (card := pile.cards[place]) is None:
            return []
        if self.conventions.is_shedding and not pile.seen_by:
            return [f"look {place}"]
        if not sees(PERSON, pile, place):
            return []
        if card not in pile.playable and any(card in other.playable for other in piles):
            return []  # The move would take the same card from another pile.
        naming = [move for move in legal if _as_word(card).search(printable(move))]
        return naming or ([self._move_with(str(card), pile)] if pile.seat == PERSON else [])

    def _move_with(self, card: str, pile: Pile) -> str:
        """Words a move with this card like a legal one with another card of its pile."""
        for move in self.game.legal:
            for other in filter(None, pile.cards):
                if found := _as_word(other).search(move):
                    return move[: found.start()] + card + move[found.end() :]
        return self.conventions.meant_move(card, self.game.phase)


def _as_seen(pile: Pile) -> Pile:
    cards = [
        card if card is None or sees(PERSON, pile, place) else _HIDDEN
        for place, card in enumerate(pile.cards)
    ]
    if pile.seat == PERSON:
        return pile._replace(cards=cards, playable=[card for card in pile.playable if card in cards])
    return pile._replace(cards=cards, playable=[], looked_at=[])


def _as_word(card: object) -> re.Pattern[str]:
    return re.compile(rf"(?<!\w){re.escape(str(card))}(?!\w)")

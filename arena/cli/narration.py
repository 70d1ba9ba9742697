"""A game at the terminal, for `replay` and `play`: prints what happens, and reads the moves typed."""

import re
import unicodedata
from collections.abc import Sequence

from rich.cells import cell_len
from rich.console import Console
from rich.text import Text

from arena.games.boards import SEAT_SYMBOLS, Grid, Piece
from arena.games.description import Layout, Pile
from arena.games.presenter import SEAT_MARKS, Presenter, score_text, sees
from arena.referee.data import Record
from arena.text import counted, ordinal, printable

_SUIT_STYLES = {"C": "green", "D": "blue", "H": "red", "S": "default"}
_CARD_OR_SEAT = re.compile(rf"(\b[2-9TJQKA][CDHS]\b|[{SEAT_MARKS}])")
_PIECE_STYLES = ("red", "yellow", "blue", "green", "magenta", "cyan", "default", "default")
_MARGIN = 6


class _Console(Console):
    def on_broken_pipe(self) -> None:
        raise BrokenPipeError  # By itself, rich would exit with status 1.


class Narrator:
    """Prints sentences in which SEAT_MARKS stand for the names, so that no name is coloured as a card."""

    def __init__(self, presenter: Presenter, names: Sequence[str]) -> None:
        self._presenter = presenter
        self._names = [
            printable(name) + (f" ({seat})" if names.count(name) > 1 else "")
            for seat, name in enumerate(names)
        ]
        self._seats = list(SEAT_MARKS[: len(names)])
        self._console = _Console(soft_wrap=True)
        self._last_drawn: Grid | None = None

    def say(self, words: str, move: int | str = "", aside: str = "") -> None:
        line = Text(f"{move:>{_MARGIN - 2}}  ") + self._styled(words)
        if aside:
            line.pad_right(max(max(map(len, self._names)) + _MARGIN + 22 - line.cell_len, 2))
            line += self._styled(aside)
        self._console.print(line)

    def quote(self, label: str, text: str) -> None:
        """Prints a bot's own words."""
        self._console.print(Text(f"{'':{_MARGIN + 2}}{label} {printable(text.expandtabs())}", "italic"))

    def gap(self) -> None:
        self._console.print()

    def events(self, sentences: Sequence[str], move: int | str = "", aside: str = "") -> None:
        """Prints each sentence, with its effect below it. `move` and `aside` go on the first line."""
        for sentence in filter(None, sentences):
            action, _, effect = sentence.partition(": ")
            self.say(action, move, aside)
            if effect:
                self.say(f"  {effect}")
            move = aside = ""

    def table(self, viewer: int | None) -> None:
        """Prints what the viewer's seat sees, or with None everything."""
        layout = self._presenter.layout()
        for seat, name in enumerate(self._seats):
            if layout:
                symbol = f"plays {SEAT_SYMBOLS[seat]}" if layout.board else ""
                if facts := ", ".join(filter(None, [symbol, _cards_of(layout, seat, viewer)])):
                    self.say(f"  {name}", aside=facts)
            elif viewer in (None, seat):
                self.say(f"  {name} sees")
                for line in self._presenter.view_lines(seat):
                    self.say(f"    {line}")
        if layout:
            for line in filter(None, self._presenter.summary().splitlines() or _middle(layout, viewer)):
                self.say(f"  {line}")
        self._draw(self._presenter.grid())

    def board_if_changed(self) -> None:
        if (grid := self._presenter.grid()) != self._last_drawn:
            self._draw(grid)

    def held(self, seat: int, viewer: int | None) -> str:
        """Describes the seat's cards, if the game lays any out."""
        layout = self._presenter.layout()
        has_cards = layout and any(pile.seat == seat for pile in layout.piles)
        return _cards_of(layout, seat, viewer) if layout and has_cards else ""

    def result(self, record: Record) -> None:
        self.gap()
        forfeited = {fault.seat: f", forfeited ({fault.kind})" for fault in record.faults}
        for seat in sorted(range(len(record.ranks)), key=record.ranks.__getitem__):
            outcome = f"score {score_text(record.scores[seat])}{forfeited.get(seat, '')}"
            self.say(self._seats[seat], ordinal(record.ranks[seat]), outcome)

    def _draw(self, grid: Grid | None) -> None:
        self._last_drawn = grid
        if grid:
            self.gap()
            for line in _board_lines(grid):
                line.rstrip()
                self._console.print(Text(" " * (_MARGIN + 2)) + line)
            self.gap()

    def _styled(self, words: str) -> Text:
        text = Text()
        for position, piece in enumerate(_CARD_OR_SEAT.split(words)):
            if piece in self._seats:
                text.append(self._names[self._seats.index(piece)])
            elif position % 2 == 0 or piece in SEAT_MARKS:
                text.append(piece)
            else:
                text.append(piece, f"bold {_SUIT_STYLES[piece[1]]}")
        return text


def _board_lines(grid: Grid) -> list[Text]:
    """Draws a board, with the last move in brackets."""
    names = iter(() if grid.column_labels else grid.spots)
    rows = [[_square(piece, next(names, ".")) for piece in row] for row in grid.rows]
    width = max(*(square.cell_len for row in rows for square in row), *map(cell_len, grid.column_labels), 1)
    margin = max((len(label) + 1 for label in grid.row_labels), default=0)
    lines = []
    for y, row in enumerate([*rows, list(map(Text, grid.column_labels))] if grid.column_labels else rows):
        line = Text("".join(grid.row_labels[y : y + 1]).rjust(margin - 1).ljust(margin))
        for x, square in enumerate(row):
            square.align("center", width)
            left, right = "[]" if (y, x) == grid.last else "  "
            line += Text.assemble(left, square, right)
        lines.append(line)
    return lines


def _square(piece: Piece | None, if_empty: str) -> Text:
    if piece is None:
        return Text(if_empty, "dim")
    if piece.seat is None:
        return Text(piece.label)
    symbol = SEAT_SYMBOLS[piece.seat]
    return Text(f"{symbol}:{piece.label}" if piece.label else symbol, f"bold {_PIECE_STYLES[piece.seat]}")


def _cards_of(layout: Layout, seat: int, viewer: int | None) -> str:
    piles = [pile for pile in layout.piles if pile.seat == seat]
    parts = [_pile(hand, viewer, is_hand=True) for hand in piles[:1]]
    parts += [_pile(pile, viewer) for pile in piles[1:] if _size(pile)]
    if layout.scores and any(layout.scores):
        parts.append(f"score {score_text(layout.scores[seat])}")
    return ", ".join(parts)


def _middle(layout: Layout, viewer: int | None) -> list[str]:
    facts = [_pile(pile, viewer) for pile in layout.piles if pile.seat is None]
    facts += [layout.warning, "play is reversed" if layout.direction < 0 else ""]
    return [", ".join(filter(None, facts)), *layout.text.split("\n")]


def _pile(pile: Pile, viewer: int | None, is_hand: bool = False) -> str:
    name = pile.name.removeprefix("face ")  # A seat's piles share one line, where "up" and "down" are enough.
    if pile.stacked:
        is_open = pile.cards and pile.seen_by and sees(viewer, pile)
        return f"{name}: {_size(pile)}" + (f" with {pile.cards[-1]} on top" if is_open else "")
    if sees(viewer, pile) or viewer == pile.seat:
        cards = [
            "--" if card is None else str(card) if sees(viewer, pile, place) else "??"
            for place, card in enumerate(pile.cards)
        ]
        return f"{name} {' '.join(f'[{card}]' if ' ' in card else card for card in cards) or 'empty'}"
    if is_hand or pile.seat is None:
        return f"{counted(_size(pile), 'card')} in {name}"
    return f"{_size(pile)} {name}"


def _size(pile: Pile) -> int:
    return sum(card is not None for card in pile.cards)


def are_numbered(legal: Sequence[str]) -> bool:
    """Tells whether moves may be typed by their place in the list. Not if a move is itself a number."""
    return not any(_plain(move).isdecimal() for move in legal)


def typed_move(text: str, legal: Sequence[str]) -> str | None:
    """Finds the one legal move that the text spells, in any case and spacing, or counts from 1."""
    if text in legal:
        return text
    plain = _plain(text)
    spelt = [move for move in legal if _plain(printable(move)) == plain]
    if len(spelt) == 1:
        return spelt[0]
    numbered = {str(number): move for number, move in enumerate(legal, start=1)}
    return numbered.get(plain.rstrip(".!")) if are_numbered(legal) else None


def _plain(text: str) -> str:
    return " ".join(unicodedata.normalize("NFKC", text).casefold().split())

"""Places a bracket's tables and lines for templates/bracket.html, in the pixels of an SVG with 16 px text."""

import math
from collections.abc import Iterator, Sequence
from itertools import cycle, groupby, pairwise
from typing import NamedTuple

from arena.web.bracket import Box, Stage

_ROW = 26
"""The height of a slot, which bracket.css has too."""
_HEADING, _GAP, _JOINT = 32, 10, 28
_MOST_COLUMNS_SQUEEZED = 4
"""More columns make a drawing wider, since their names could no longer be read."""
_CROSSING_BENDS = (5, 17, 11, 23)
_NARROWEST, _WIDEST, _LETTER, _BESIDE_NAME = 170, 400, 10, 100
_SCREEN_WIDTH, _SCREEN_HEIGHT = 1160, 540
"""What fits here has text of at least 24 px on a screen of 1920 by 1080, and fits a page's width."""
_ROUNDS_ON_SCREEN, _WIDEST_ON_SCREEN, _MOST_SPREAD = 3, 300, 1.8


class Placed(NamedTuple):
    box: Box
    stage: Stage
    x: float
    y: float

    @property
    def height(self) -> int:
        return _height(self.box)

    @property
    def middle(self) -> float:
        return self.y + self.height / 2


class Line(NamedTuple):
    path: str
    is_taken: bool
    """Whether a bot has come along it."""


class Drawing(NamedTuple):
    stages: Sequence[Stage]
    width: float
    height: float
    box_width: float
    headings: dict[float, str]
    """By x."""
    boxes: list[Placed]
    lines: list[Line]


def draw_tree(stages: Sequence[Stage], widest: float = _WIDEST, spread: float = 1) -> Drawing:
    """Draws a column for each round, with each table beside those that lead to it."""
    width = min(_box_width(stages, len(stages)), widest)
    columns = {
        box: (stage, number * (width + _JOINT)) for number, stage in enumerate(stages) for box in stage.boxes
    }
    feeders, placed = _feeders(stages), dict[Box, Placed]()

    def span(box: Box) -> float:
        return max(spread * (_height(box) + _GAP), sum(map(span, feeders[box])))

    def place(box: Box, top: float) -> None:
        room, below = span(box), feeders[box]
        placed[box] = Placed(box, *columns[box], top + (room - _height(box)) / 2)
        top += (room - sum(map(span, below))) / 2
        for feeder in below:
            place(feeder, top)
            top += span(feeder)

    bottom = float(_HEADING)
    for root in feeders[None]:
        place(root, bottom)
        bottom += span(root)
    boxes = sorted(placed.values(), key=lambda each: (each.x, each.y))
    bends = {box: bend for earlier, later in pairwise(stages) for box, bend in _bends(earlier, later).items()}
    lines = [
        _line(
            placed[slot.source],
            width,
            each.x,
            each.y + (row + 0.5) * _ROW,
            bool(slot.name),
            bends[slot.source],
        )
        for each in boxes
        for row, slot in enumerate(each.box.slots)
        if slot.source and slot.source in placed
    ]
    headings = {number * (width + _JOINT): stage.title for number, stage in enumerate(stages)}
    return Drawing(stages, len(stages) * (width + _JOINT) - _JOINT, bottom, width, headings, boxes, lines)


def draw_for_screen(stages: Sequence[Stage], current: int) -> Drawing:
    """Draws as many rounds as can be read on one screen, among which is the one with the index `current`."""
    for first in range(max(min(current, len(stages) - _ROUNDS_ON_SCREEN), 0), current + 1):
        shown = stages[first : first + _ROUNDS_ON_SCREEN]
        tight = draw_tree(shown, _WIDEST_ON_SCREEN)
        if tight.height <= _SCREEN_HEIGHT or len(shown) == 1:
            spread = (tight.width * _SCREEN_HEIGHT / _SCREEN_WIDTH - _HEADING) / (tight.height - _HEADING)
            return draw_tree(shown, _WIDEST_ON_SCREEN, min(max(spread, 1), _MOST_SPREAD))
    return _draw_folded(stages[current : current + 2])


def _draw_folded(stages: Sequence[Stage]) -> Drawing:
    """Draws only the first round, in several columns. Lines join the tables whose winners meet next."""
    stage, parents = stages[0], {box: parent for parent, boxes in _feeders(stages).items() for box in boxes}
    groups = [list(group) for _, group in groupby(stage.boxes, parents.get)]
    group_height = max(sum(_height(box) + _GAP for box in group) for group in groups) + _GAP

    def shrinking(rows: int) -> float:
        wide = math.ceil(len(groups) / rows) * (_box_width([stage], len(groups)) + _JOINT)
        return max(wide / _SCREEN_WIDTH, rows * group_height / _SCREEN_HEIGHT)

    rows = min(range(1, len(groups) + 1), key=shrinking)
    columns = math.ceil(len(groups) / rows)
    width, boxes, lines = _box_width([stage], columns), list[Placed](), list[Line]()
    for index, group in enumerate(groups):
        x, y = index // rows * (width + _JOINT + _GAP), index % rows * group_height + _GAP
        members = list(_stacked(group, stage, x, y))
        joint = (members[0].middle + members[-1].middle) / 2
        lines += [
            _line(each, width, x + width + _JOINT - 4, joint, bool(each.box.result)) for each in members
        ]
        boxes += members
    return Drawing(
        [stage], columns * (width + _JOINT + _GAP) - _GAP, rows * group_height, width, {}, boxes, lines
    )


def _stacked(boxes: Sequence[Box], stage: Stage, x: float, y: float) -> Iterator[Placed]:
    for box in boxes:
        yield Placed(box, stage, x, y)
        y += _height(box) + _GAP


def _feeders(stages: Sequence[Stage]) -> dict[Box | None, list[Box]]:
    """Returns the tables that are drawn beside each table. Those that lead to none are listed under None.

    A table that sends bots to two others is beside the first of them.
    """
    boxes = [box for stage in stages for box in stage.boxes]
    free, feeders = dict.fromkeys(boxes), dict[Box | None, list[Box]]()
    for box in boxes:
        feeders[box] = [
            *dict.fromkeys(slot.source for slot in box.slots if slot.source and slot.source in free)
        ]
        for feeder in feeders[box]:
            del free[feeder]
    return feeders | {None: list(free)}


def _bends(earlier: Stage, later: Stage) -> dict[Box, int]:
    """Says how far each table's lines go before they turn. Lines that must cross turn at different places."""
    links = {(slot.source, box) for box in later.boxes for slot in box.slots if slot.source}
    bends = _CROSSING_BENDS if len(links) > len(earlier.boxes) else [_JOINT // 2]
    return dict(zip(earlier.boxes, cycle(bends), strict=False))


def _line(
    source: Placed, box_width: float, x: float, y: float, is_taken: bool, bend: int = _JOINT // 2
) -> Line:
    return Line(f"M{source.x + box_width:g} {source.middle:g}h{bend}V{y:g}H{x:g}", is_taken)


def _height(box: Box) -> int:
    return len(box.slots) * _ROW


def _box_width(stages: Sequence[Stage], columns: int) -> float:
    """Returns a width that holds the longest name, as far as so many columns leave room."""
    longest = max(len(slot.name or "") for stage in stages for box in stage.boxes for slot in box.slots)
    room = (_SCREEN_WIDTH + _JOINT) // min(columns, _MOST_COLUMNS_SQUEEZED) - _JOINT
    return max(min(longest * _LETTER + _BESIDE_NAME, room, _WIDEST), _NARROWEST)

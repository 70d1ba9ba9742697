"""A knockout's bracket as it stood after any round, with the tables still to come. It has no geometry."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import NamedTuple

from arena.formats.history import Heat
from arena.formats.knockout import draw_round
from arena.results.standings import Standings
from arena.results.store import Store
from arena.stats.units import Unit

_MOST_EXTRA_DIGITS = 2


@dataclass
class Slot:
    """One line of a table in the bracket."""

    name: str | None
    """None until it is known who comes through."""
    seed: int | None = None
    source: "Box | None" = None
    """The table that it comes from. A bot has none in the first round that it plays."""
    figure: str = ""
    is_through: bool = False
    is_tied: bool = False


@dataclass(eq=False)
class Box:
    """A table of the bracket. Its slots are in the order of the draw, whatever the result."""

    slots: list[Slot]
    result: Heat | None

    @property
    def names(self) -> list[str]:
        return [slot.name for slot in self.slots if slot.name]


class Stage(NamedTuple):
    """A round of the bracket."""

    title: str
    boxes: list[Box]
    byes: int
    """How many bots skip the first round. They have no box in it."""

    @property
    def is_decided(self) -> bool:
        return all(box.result for box in self.boxes)


class Bracket:
    def __init__(self, store: Store, standings: Standings) -> None:
        self._heats, self._sides = standings.bracket, store.setup.terms.sides
        self._set_aside = {row.bot for row in standings.rows if row.set_aside}
        self._score_unit = standings.unit if standings.ranking.by_score else None
        self.names = _by_seed(self._heats[0], store.setup.field, self._sides)
        """Best seed first."""
        self._titles = self._plan_titles()

    def stages(self, rounds_known: int | None = None) -> list[Stage]:
        """Returns every round up to the final. Nothing in it depends on results after `rounds_known`."""
        known = self._heats[:rounds_known]
        alive = [Slot(name, seed) for seed, name in enumerate(self.names, start=1)]
        stages: list[Stage] = []
        while len(alive) > 1:
            number, boxes, going_on = len(stages), [], dict[int, Slot]()
            heats = {
                name: heat for heats in known[number : number + 1] for heat in heats for name in heat.bots
            }
            tables = draw_round(range(len(alive)), self._sides)
            for places, through in tables:
                box = self._box([alive[place] for place in places], heats, is_final=len(alive) <= self._sides)
                is_first_bye = not number and len(places) == 1
                boxes += [] if is_first_bye else [box]
                # As in knockout.py, whoever goes on takes over the best seed of its table.
                for place, slot in zip(places, _going_on(box, through), strict=False):
                    going_on[place] = replace(slot, source=None if is_first_bye else box)
            title = "Final" if len(alive) <= self._sides else self._titles[number]
            stages.append(Stage(title, boxes, len(tables) - len(boxes)))
            alive = [going_on[place] for place in sorted(going_on)]
        _untangle(stages)
        return stages

    def _plan_titles(self) -> list[str]:
        rounds, alive = 0, len(self.names)
        while alive > 1:
            rounds, alive = rounds + 1, sum(through for _, through in draw_round(range(alive), self._sides))
        last = ["Quarter-finals", "Semi-finals", "Final"] if self._sides == 2 else ["Final"]
        return [*(f"Round {number}" for number in range(1, rounds - len(last) + 1)), *last[-rounds:]]

    def _box(self, slots: list[Slot], heats: Mapping[str, Heat], is_final: bool) -> Box:
        # Those that come from one table stay together, so that their lines do not cross.
        sources = [slot.source for slot in slots]
        slots = sorted(slots, key=lambda slot: sources.index(slot.source))
        heat = heats.get(slots[0].name or "")
        if not heat or not (heat.through or self._set_aside.issuperset(heat.bots)):
            return Box(slots, None)
        figures, tied = self._figures(heat.shares), _tied(heat, is_final)
        for slot in slots:
            slot.is_through, slot.is_tied = slot.name in heat.bots[: heat.through], slot.name in tied
            without_games = "set aside" if not slot.is_through else "bye" if len(slots) == 1 else ""
            slot.figure = figures.get(slot.name or "", without_games)
        return Box(slots, heat)

    def _figures(self, shares: Mapping[str, float]) -> dict[str, str]:
        """Writes a table's figures, with more digits if that tells them apart."""
        unit, scale, sign = (self._score_unit, 1, "") if self._score_unit else (Unit("", "", 0), 100, "%")
        for extra in range(_MOST_EXTRA_DIGITS + 1):
            finer = unit._replace(digits=unit.digits + extra)
            figures = {name: finer.number(scale * share) + sign for name, share in shares.items()}
            if len(set(figures.values())) == len(set(shares.values())):
                break
        return figures


def _by_seed(first_round: Sequence[Heat], field: Sequence[str], sides: int) -> list[str]:
    """Reads the seeds off the first round, since just after a change the field is newer than the bracket."""
    order = {name: index for index, name in enumerate(field)}
    tables = draw_round(range(sum(len(heat.bots) for heat in first_round)), sides)
    seeds = {
        name: seed
        for heat, (places, _) in zip(first_round, tables, strict=True)
        for name, seed in zip(sorted(heat.bots, key=lambda name: order.get(name, 0)), places, strict=True)
    }
    return sorted(seeds, key=seeds.__getitem__)


def _untangle(stages: Sequence[Stage]) -> None:
    """Sorts each round's tables into the order of the slots that they lead to."""
    for later, earlier in pairwise(reversed(stages)):
        sources = dict.fromkeys(slot.source for box in later.boxes for slot in box.slots if slot.source)
        earlier.boxes[:] = [*sources, *(box for box in earlier.boxes if box not in sources)]


def _going_on(box: Box, through: int) -> Sequence[Slot]:
    """Returns new slots for those who go on from a table, best first."""
    seeds = {slot.name: slot.seed for slot in box.slots}
    if box.result:
        return [Slot(name, seeds.get(name)) for name in box.result.bots[: box.result.through]]
    if len(box.slots) == 1:
        return [Slot(name, seed) for name, seed in seeds.items()]
    return [Slot(None) for _ in range(through)]


def _tied(heat: Heat, is_final: bool) -> Collection[str]:
    """Returns the bots whose order was left to the seeds, where that order matters."""
    shares = [heat.shares[name] for name in heat.bots if name in heat.shares]
    cuts = [cut for cut in range(1, len(shares)) if is_final or cut == heat.through]
    level = {shares[cut] for cut in cuts if shares[cut - 1] == shares[cut]}
    return {name for name, share in heat.shares.items() if share in level}

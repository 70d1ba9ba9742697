"""Plans the show, which is a contest on one screen for a room. templates/show.html draws its scenes."""

from collections.abc import Iterator, Sequence
from typing import Literal, NamedTuple

from arena.results.store import Store
from arena.web.bracket import Bracket, Stage
from arena.web.bracket_layout import Drawing, draw_for_screen
from arena.web.show_games import deciding_game, leaders_games
from arena.web.summary import Summary


class Scene(NamedTuple):
    kind: Literal["waiting", "standings", "bracket", "game", "winner"]
    heading: str
    round: int = 0
    """The index of the knockout's round that it belongs to."""
    names: Sequence[str] = ()
    games: Sequence[int] = ()
    """They are played in turn, one each time that the scene comes up."""
    drawing: Drawing | None = None
    latest: Stage | None = None
    """The round whose results it brings."""


class Show(NamedTuple):
    scenes: list[Scene]
    is_reveal: bool = False
    """Whether each scene waits for a key. Otherwise they go round by themselves."""

    @property
    def games(self) -> list[int]:
        return [game for scene in self.scenes for game in scene.games]


NOT_BEGUN = Show([Scene("waiting", "Waiting for the first game")])


def plan_show(store: Store, summary: Summary) -> Show:
    names = list(summary.bots)
    if not summary.bracket:
        scene = Scene("standings", "Standings", names=names, games=leaders_games(store, names))
        return Show([scene]) if summary.games else NOT_BEGUN
    stages = summary.bracket.stages()
    current = next((index for index, stage in enumerate(stages) if not stage.is_decided), None)
    if current is None:
        return Show([*_reveal(store, summary.bracket), _winner(summary, stages)], is_reveal=True)
    scenes = [Scene("bracket", stages[current].title, current, drawing=draw_for_screen(stages, current))]
    if games := leaders_games(store, names):
        waiting = {name for stage in stages for box in stage.boxes if not box.result for name in box.names}
        still_in = [name for name in summary.bracket.names if name in waiting and name in summary.bots]
        scenes.append(Scene("standings", "Still in", current, still_in, games))
    return Show(scenes)


def _reveal(store: Store, bracket: Bracket) -> Iterator[Scene]:
    """Yields each round's draw, a deciding game and its results. No scene is made from a later result."""
    on_screen: list[str] = []
    for index, heats in enumerate(store.status.bracket):
        before, after = bracket.stages(index), bracket.stages(index + 1)
        title, results = before[index].title, draw_for_screen(after, index)
        if title not in on_screen:  # Otherwise the results of the round before have shown this draw.
            yield Scene("bracket", f"{title}: the draw", index, drawing=draw_for_screen(before, index))
        if game := deciding_game(store, index + 1, heats):
            at_table = {bot.name for bot in game.bots}
            names = [name for name in bracket.names if name in at_table]
            yield Scene("game", f"{title}: a deciding game", index, names, [game.record.game])
        yield Scene("bracket", f"{title}: the results", index, drawing=results, latest=after[index])
        on_screen = [stage.title for stage in results.stages]


def _winner(summary: Summary, stages: Sequence[Stage]) -> Scene:
    """Names the winner, and after it the others of the final."""
    finalists = stages[-1].boxes[0].names if stages[-1].title == "Final" else []
    rows = [bot.row for bot in summary.bots.values() if not bot.row.set_aside]
    names = [row.bot for row in rows if row.rank == 1 or row.bot in finalists]
    if not (rows and rows[0].rank == 1):
        return Scene("waiting", "The knockout has no winner", len(stages))
    return Scene("winner", "The winner", len(stages), names)

"""A tournament runner for game-playing bots. docs/python-api.md describes the public names, which are these.

Bots import this package, so each name is loaded only when it is first used.
"""

TYPE_CHECKING = False  # Type checkers take this name as true, which spares bots the import of `typing`.

__all__ = [
    "BadInput",
    "Board",
    "CannotGoOn",
    "Chance",
    "Choice",
    "CrazyEights",
    "EthiopianCrazy",
    "Game",
    "GameFailed",
    "GameState",
    "Layout",
    "Number",
    "Pile",
    "Results",
    "RulesError",
    "Switch",
    "new_game",
    "open_results",
    "run_tournament",
]

if TYPE_CHECKING:
    from arena import env as env
    from arena.api import Results, open_results, run_tournament
    from arena.errors import BadInput, CannotGoOn, GameFailed
    from arena.games.chance import Chance
    from arena.games.description import Board, Layout, Pile
    from arena.games.game import Game
    from arena.games.options import Choice, Number, RulesError, Switch
    from arena.games.registry import CrazyEights, EthiopianCrazy
    from arena.referee.state import GameState, new_game
else:
    _MODULES = {
        "api": ("Results", "open_results", "run_tournament"),
        "errors": ("BadInput", "CannotGoOn", "GameFailed"),
        "games.chance": ("Chance",),
        "games.description": ("Board", "Layout", "Pile"),
        "games.game": ("Game",),
        "games.options": ("Choice", "Number", "RulesError", "Switch"),
        "games.registry": ("CrazyEights", "EthiopianCrazy"),
        "referee.state": ("GameState", "new_game"),
    }

    def __getattr__(name: str) -> object:
        from importlib import import_module

        if name == "env":
            return import_module("arena.env")
        for module, names in _MODULES.items():
            if name in names:
                return globals().setdefault(name, getattr(import_module(f"arena.{module}"), name))
        raise AttributeError(f"module 'arena' has no attribute {name!r}")

    def __dir__() -> list[str]:
        return __all__

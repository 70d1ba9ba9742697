"""The kinds of option that a game may have, and the checking of what a user gave for them."""

from collections.abc import Mapping
from typing import Any


class RulesError(Exception):
    """An option or a seat count that the game does not allow."""

    def __init__(self, key: str, problem: str) -> None:
        super().__init__(key, problem)
        self.key = key
        self.problem = problem

    def __str__(self) -> str:
        return f"{self.key} {self.problem}"


class Number:
    def __init__(self, default: int, least: int, most: int) -> None:
        self.default = default
        self.least = least
        self.most = most

    def check(self, key: str, value: object) -> int:
        if isinstance(value, int) and not isinstance(value, bool) and self.least <= value <= self.most:
            return value
        raise RulesError(key, f"must be a whole number from {self.least} to {self.most}, not {_show(value)}")


class Choice:
    def __init__(self, default: str, *others: str) -> None:
        self.default = default
        self.choices = (default, *others)

    def check(self, key: str, value: object) -> str:
        if isinstance(value, str) and value.lower() in self.choices:
            return value.lower()
        raise RulesError(key, f"must be {' or '.join(map(_show, self.choices))}, not {_show(value)}")


class Switch:
    default = False

    def check(self, key: str, value: object) -> bool:
        if isinstance(value, bool):
            return value
        raise RulesError(key, f"must be true or false, not {_show(value)}")


Option = Number | Choice | Switch


def resolve(variant: str, options: Mapping[str, Option], given: Mapping[str, object]) -> dict[str, Any]:
    """Check the given values and fill in the defaults."""
    for key in given:
        if key not in options:
            raise RulesError(key, _unknown(variant, key, list(options)))
    return {key: option.check(key, given.get(key, option.default)) for key, option in options.items()}


def _unknown(variant: str, key: str, allowed: list[str]) -> str:
    from difflib import get_close_matches  # slow to import, and bots never need it

    hint = "".join(f" (did you mean {near}?)" for near in get_close_matches(key.lower(), allowed, n=1))
    return f"is not an option of {variant}{hint}; the options are {', '.join(allowed)}"


def _show(value: object) -> str:
    """Write a value as a config would."""
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, str) and value.isprintable():
        return f'"{value}"'
    return repr(value)

"""The settings to tune, their ranges, and how they reach a bot."""

import re
import shlex
from collections.abc import Sequence
from decimal import Decimal

from msgspec import Struct
from msgspec.structs import replace

from arena.bots.snapshot import Snapshot
from arena.errors import BadInput
from arena.registry.listing import Candidate
from arena.text import suggestion

MAX_PARAMS = 50
_NUMBER = r"\s*([-+]?(?:[0-9]{1,15}\.?[0-9]{0,15}|\.[0-9]{1,15})(?:[eE][-+]?[0-9]{1,2})?)\s*"
_NAME = r"\s*(?:--)?(\w[\w.-]*)\s*="

Settings = dict[str, str]
"""Each value as the bot gets it."""


class Param(Struct, frozen=True):
    name: str
    low: Decimal
    high: Decimal
    step: Decimal

    def value_at(self, share: float) -> str:
        """Maps a `share` from 0 to 1 to a value from `low` to `high`. Every value has an equal part."""
        last = int((self.high - self.low) / self.step)
        return _written(self.low + self.step * min(int(share * (last + 1)), last))

    def share_at(self, value: str) -> float:
        share = (Decimal(value) - self.low + self.step / 2) / (self.high - self.low + self.step)
        return min(max(float(share), 0), 1)


def parse_params(texts: Sequence[str]) -> list[Param]:
    params: dict[str, Param] = {}
    for text in texts:
        if not (found := re.fullmatch(f"{_NAME}{_NUMBER}:{_NUMBER}(?::{_NUMBER})?", text)):
            raise BadInput(f"--param {text}: write NAME=LOW:HIGH, as in wild=-5:2.5, or NAME=LOW:HIGH:STEP")
        name, low, high = found[1], Decimal(found[2]), Decimal(found[3])
        if low >= high:
            raise BadInput(f"--param {text}: LOW must be less than HIGH")
        step = Decimal(found[4]) if found[4] else Decimal(10) ** ((high - low).adjusted() - 3)
        if not 0 < step <= high - low:
            raise BadInput(f"--param {text}: STEP must be above 0, and at most HIGH less LOW")
        if name in params:
            raise BadInput(f"--param: {name} is given twice")
        params[name] = Param(name, low, high, step)
    if len(params) > MAX_PARAMS:
        raise BadInput(f"--param: there are {len(params)}, and the limit is {MAX_PARAMS}")
    return list(params.values())


def parse_start(texts: Sequence[str], params: Sequence[Param]) -> Settings:
    names, start = [param.name for param in params], Settings()
    for text in texts:
        if not (found := re.fullmatch(_NAME + _NUMBER, text)):
            raise BadInput(f"--start {text}: write NAME=VALUE, as in wild=-2.5")
        if found[1] not in names:
            raise BadInput(f"--start {text}: no --param has that name{suggestion(found[1], names)}")
        start[found[1]] = _written(Decimal(found[2]))
    return start


def settings_at(params: Sequence[Param], point: Sequence[float]) -> Settings:
    return {param.name: param.value_at(share) for param, share in zip(params, point, strict=True)}


def as_flags(settings: Settings) -> str:
    return shlex.join(_arguments(settings))


def _arguments(settings: Settings) -> list[str]:
    return [word for name, value in settings.items() for word in (f"--{name}", value)]


def with_settings(bot: Candidate, name: str, settings: Settings) -> Candidate:
    plain, archive, _ = bot.snapshot()
    changed = Snapshot(replace(plain, command=(*plain.command, *_arguments(settings))), archive)
    return Candidate(name, lambda: changed, foreign=bot.foreign, path=bot.path)


def _written(number: Decimal) -> str:
    """Writes a number with no needless point, and no exponent: argparse would take -1e-05 for a flag."""
    return f"{number.normalize() + 0:f}"

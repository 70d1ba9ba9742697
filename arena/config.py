"""The config file: checked once, here, and from then on plain values."""

import os.path
from collections.abc import Mapping
from dataclasses import dataclass, replace
from datetime import datetime
from pathlib import Path
from typing import Annotated, Any, Literal, get_args

import msgspec
from msgspec import Meta, Struct, field
from msgspec.structs import asdict

from arena.bots.names import BUILTIN, stored_name
from arena.errors import BadInput
from arena.formats.history import Format, Schedule, TableMode
from arena.games.contract import MAX_OPENING_MOVES
from arena.games.options import RulesError
from arena.games.registry import (
    BUILT_IN,
    checksum,
    choose_game,
    default_seats,
    find_game,
    game_failure,
    is_game_file,
    resolve_rules,
)
from arena.games.watch import watched
from arena.process.host import Limits
from arena.referee.data import Terms
from arena.results.ranking import RankBy, Ranking
from arena.text import printable, shortened
from arena.toml_file import Text, convert, read_toml, whole

MAX_BOTS = 1000
MAX_DEALS = 10_000_000
_DEALS, _RACE_DEALS, _RACE_PLACES = 100, 2000, 3
_HOUR_MS = 3_600_000
_DEFAULT = Limits()

_Variant = Annotated[
    str, Meta(description=" or ".join(f'"{name}"' for name in BUILT_IN) + ", or a game's .py file")
]
_Section = Annotated[dict[str, Any], Meta(description="a section: its name in [brackets], and then its keys")]
_Moment = Annotated[datetime, Meta(tz=True, description="a time with its zone, such as 2027-03-01T18:00:00Z")]
_Bots = Annotated[
    list[Text | dict[str, Any]],
    Meta(max_length=MAX_BOTS, description=f'a list of up to {MAX_BOTS:,} bots, such as ["my_bot.py"]'),
]


_Names = Annotated[list[Text], Meta(max_length=MAX_BOTS, description='a list of names, such as ["greedy"]')]
_Qualifiers = Annotated[dict[str, Any], Meta(description='a table such as { from = "cup.toml", top = 8 }')]


class _QualifierKeys(Struct):
    source: Text = field(name="from")
    top: Annotated[int, whole(2, MAX_BOTS)]


class _LimitKeys(Struct):
    move_ms: Annotated[int, whole(1, _HOUR_MS)] = _DEFAULT.move_ms
    bank_ms: Annotated[int, whole(0, _HOUR_MS)] = _DEFAULT.bank_ms
    start_ms: Annotated[int, whole(1, _HOUR_MS)] = _DEFAULT.start_ms
    memory_mb: Annotated[int, whole(16, 1 << 20)] = _DEFAULT.memory_mb
    max_faults: Annotated[int, whole(1, 1_000_000_000)] = _DEFAULT.max_faults


class _Keys(Struct):
    variant: _Variant
    name: Text | None = None
    seats: Annotated[int, Meta(description="a whole number")] | None = None
    deals: Annotated[int, whole(1, MAX_DEALS)] | None = None
    opening_moves: Annotated[int, whole(0, MAX_OPENING_MOVES)] | None = None
    seed: Annotated[int, Meta(description="a whole number")] | None = None
    rank_by: RankBy | None = None
    schedule: Schedule = "round-robin"
    tables: TableMode = "auto"
    places: Annotated[int, whole(1, MAX_BOTS)] | None = None
    rounds: Annotated[int, whole(1, MAX_BOTS)] | None = None
    anchors: _Names = []
    qualifiers: _Qualifiers | None = None
    sandbox: Literal["auto", "strict", "off"] = "auto"
    python: Text | None = None
    results: Text | None = None
    entries: Text | None = None
    closes: _Moment | None = None
    bots: _Bots = []
    rules: _Section = {}
    limits: _Section = {}
    grading: _Section = {}
    extensions: _Section = {}


@dataclass(frozen=True)
class Config:
    path: Path
    name: str
    terms: Terms
    ranking: Ranking
    game_file: Path | None
    deals: int
    seed: int | None
    format: Format
    qualifiers: tuple[Path, int] | None
    """For a final, the run that leads to it and how many of its bots go on."""
    sandbox: Literal["auto", "strict", "off"]
    python: str
    """The path or name of the interpreter for Python bots. If empty, they run on arena's own."""
    results: Path
    entries: Path
    closes: datetime | None
    extensions: dict[str, datetime]
    """A later `closes` for some entrants, by name."""
    grading: dict[str, Any]
    """As written. Only the commands that give marks read it, and a run that settles them."""
    bots: list[str | dict[str, Any]]
    """As written. They are looked up only by the commands that need them: see registry/listing.py."""

    def scratch_contest(self, results: Path, format_: Format) -> "Config":
        """Returns a contest on the same terms that touches none of this one's files."""
        entries = results.with_suffix(".entries")
        return replace(self, results=results, entries=entries, format=format_, qualifiers=None)

    def private_paths(self) -> tuple[Path, ...]:
        """What no snapshot may hold and no bot may read."""
        return tuple(
            path.resolve() for path in (self.path, self.results, self.entries, self.game_file) if path
        )


def load_config(path: Path) -> Config:
    if path.suffix == ".db":
        raise BadInput(
            f"{path}: this takes a config, such as {path.with_suffix('.toml')}, and not a results file"
        )
    return make_config(path, read_toml(path))


def make_config(path: Path, values: Mapping[str, Any], where: str | None = None) -> Config:
    """`values` are the keys of a config at `path`, which need not exist. `where` begins each message."""
    where = f"{path}: " if where is None else where
    for key in values.keys() & _LimitKeys.__struct_fields__:
        raise BadInput(f"{where}{key} belongs under a line that says [limits], below the other keys")
    keys = convert(values, _Keys, where)
    results = _beside(path, keys.results, ".db")
    if results.is_dir() or not results.parent.is_dir() or results.resolve() == path.resolve():
        raise BadInput(f"{where}results must name a file of its own in a folder that exists, not {results}")
    entries = _beside(path, keys.entries, ".entries")
    if entries.is_file() or path.resolve().is_relative_to(entries.resolve()):
        raise BadInput(f"{where}entries must name a folder of its own, not {entries}")
    terms = _terms(keys, path.parent, where)
    return Config(
        path=path,
        name=printable(keys.name or path.stem),
        terms=terms,
        ranking=_ranking(keys, terms),
        game_file=path.parent / keys.variant if is_game_file(keys.variant) else None,
        deals=keys.deals or (_RACE_DEALS if keys.schedule == "race" else _DEALS),
        seed=keys.seed,
        format=_format(keys, "schedule" in values, where),
        qualifiers=_qualifiers(path, keys.qualifiers, where),
        sandbox=keys.sandbox,
        python=_python(path, keys.python or ""),
        results=results,
        entries=entries,
        closes=keys.closes,
        extensions=_extensions(keys, where),
        grading=keys.grading,
        bots=keys.bots,
    )


def _terms(keys: _Keys, folder: Path, where: str) -> Terms:
    try:
        name, source = choose_game(keys.variant, folder)
        game = find_game(name, source)
    except BadInput as error:
        raise BadInput(f"{where}variant {error}") from None
    # A game may have an option with the name of one of our own keys, such as `rounds`.
    for section, given in (("rules", keys.rules.keys() - game.options), ("limits", keys.limits.keys())):
        for key in given & set(_Keys.__struct_fields__):
            raise BadInput(f"{where}{key} stands under [{section}]. Move it above the first section.")
    seats = default_seats(game) if keys.seats is None else keys.seats
    try:
        rules = resolve_rules(game, name, seats, keys.rules)
    except RulesError as error:
        key = error.key if error.key == "seats" else f"rules.{error.key}"
        raise BadInput(f"{where}{key} {error.problem}") from None
    limits = convert(keys.limits, _LimitKeys, f"{where}limits.")
    teams = tuple(map(tuple, game.teams))
    opening_moves = game.opening_moves if keys.opening_moves is None else keys.opening_moves
    return Terms(
        name, seats, rules, Limits(**asdict(limits)), source, checksum(name, source), teams, opening_moves
    )


def _ranking(keys: _Keys, terms: Terms) -> Ranking:
    """Takes `rank_by` from the config, or else from the game, which may choose it by its rules."""
    game = terms.game_type()
    try:
        rank_by: Any = keys.rank_by or (
            watched(game.choose_rank_by, dict(terms.rules)) if terms.checksum else "place"
        )
        if rank_by not in get_args(RankBy):
            raise ValueError(f'choose_rank_by must return "place" or "score", not {rank_by!r}')
    except (Exception, SystemExit) as error:
        raise game_failure(terms.variant, error) from None
    return Ranking(rank_by, bool(game.highest_wins))


def _format(keys: _Keys, names_schedule: bool, where: str) -> Format:
    schedule: Schedule = "gauntlet" if keys.anchors and not names_schedule else keys.schedule
    for key, needed in (("places", "race"), ("rounds", "swiss"), ("anchors", "gauntlet")):
        if getattr(keys, key) and schedule != needed:
            raise BadInput(f'{where}{key} goes with schedule = "{needed}", and not with "{schedule}"')
    # The rubric is checked when it is read, which a run does only if it settles.
    settle = keys.grading.get("settle", False) is not False
    if settle and schedule not in ("round-robin", "gauntlet"):
        raise BadInput(
            f"{where}grading.settle goes with a round robin or with anchors, and not with a {schedule}, "
            "which has its own rule for who plays on"
        )
    places = (keys.places or _RACE_PLACES) if schedule == "race" else 0
    anchors = (stored_name(name).removeprefix(BUILTIN) for name in keys.anchors)
    return Format(schedule, keys.tables, places, keys.rounds or 0, tuple(dict.fromkeys(anchors)), settle)


def _extensions(keys: _Keys, where: str) -> dict[str, datetime]:
    extensions = {}
    for written, value in keys.extensions.items():
        name = stored_name(written)
        key = f"{where}extensions.{shortened(name)}"
        try:
            extensions[name] = msgspec.convert(value, _Moment)
        except msgspec.ValidationError:
            raise BadInput(
                f'{key} must be a name in quotes and a time with its zone: "team 1" = 2027-03-03T18:00:00Z'
            ) from None
        if keys.closes is None:
            raise BadInput(f"{key} extends nothing, since closes is not set")
        if extensions[name] < keys.closes:
            raise BadInput(f"{key} must be later than closes, which is {keys.closes:%Y-%m-%d %H:%M:%S %Z}")
    return extensions


def _qualifiers(config: Path, given: dict[str, Any] | None, where: str) -> tuple[Path, int] | None:
    if given is None:
        return None
    keys = convert(given, _QualifierKeys, f"{where}qualifiers.")
    return _beside(config, keys.source, ""), keys.top


def _python(config: Path, given: str) -> str:
    # A link is not followed, since a venv's Python is a link that works only by its own path.
    return str(_beside(config, given, "").absolute()) if "/" in given else given


def _beside(config: Path, given: str | None, suffix: str) -> Path:
    if given is None:
        return config.with_suffix(suffix)
    return config.parent / os.path.expanduser(given)  # noqa: PTH111 (Path raises for an unknown user)

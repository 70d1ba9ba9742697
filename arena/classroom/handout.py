"""What a student needs of a contest, for `arena new --handout` and the site's start page.

The real config may hold secrets, so nothing of it is copied but the values that are named here.
"""

import re
from datetime import UTC
from pathlib import PurePath
from typing import Any

from msgspec.structs import asdict

from arena.bots.names import BUILTIN, stored_name
from arena.classroom.written_rules import format_rules, seating, written_rules
from arena.config import Config
from arena.errors import BadInput
from arena.games.bundle import bundle_of
from arena.games.registry import is_built_in
from arena.rubric import Beat, Check, FewFaults, Rank, read_rubric
from arena.shipped import PYTHON_STARTER, house_bots
from arena.system.shell import quote_for_any_shell
from arena.toml_file import assignments

CONFIG_NAME = "contest.toml"
BOT_NAME = "my_bot.py"
_RUBRIC_KEYS = {"beat": Beat, "faults": FewFaults, "rank": Rank}
_RELATIVE_LINK = re.compile(r"\[([^\]]*)\]\((?!#|\w+://)[^)\s]*\)")


def handout(config: Config) -> dict[str, bytes]:
    """Returns the files by name."""
    files = {
        "README.md": _instructions(config),
        "RULES.md": _rules(config),
        CONFIG_NAME: public_config(config),
    }
    if config.game_file:
        if config.game_file.name.lower() == BOT_NAME:
            raise BadInput(f"{BOT_NAME} is the name of the handout's bot, so give the game's file another")
        files[config.game_file.name] = config.terms.source  # This text plays, even if the file was edited.
    return {name: text.encode() for name, text in files.items()} | {BOT_NAME: PYTHON_STARTER.read_bytes()}


def public_config(config: Config) -> str:
    """Writes a config with the contest's terms, and with as much of its rubric as a student can run."""
    terms, opponents = config.terms, _house_opponents(config)
    game, usual = terms.game_type(), usual_opponent(config)
    keys = {
        "name": config.name,
        "variant": config.game_file.name if config.game_file else terms.variant,
        "seats": terms.seats,
        "deals": config.deals,
        "opening_moves": terms.opening_moves if terms.opening_moves or game.opening_moves else None,
        "rank_by": config.ranking.by if terms.checksum or config.ranking.by == "score" else None,
        "bots": [*({usual: BUILTIN + usual} | opponents).values()],
        "anchors": [name for name in config.format.anchors if name in opponents] or None,
    }
    sections = {
        "rules": {key: value for key, value in terms.rules.items() if key in game.options},
        "limits": asdict(terms.limits),
        "grading": _public_rubric(config),
    }
    lines = [f"# The contest's game, rules and limits, for `arena check {BOT_NAME} --config {CONFIG_NAME}`."]
    lines += assignments(keys)
    for heading, values in sections.items():
        lines += ["", f"[{heading}]", *assignments(values)] if values else []
    return "\n".join(lines) + "\n"


def usual_opponent(config: Config) -> str:
    return bundle_of(config.terms.game_type()).house_bots[0]


def has_public_rubric(config: Config) -> bool:
    """Tells whether `arena grade --bot` has anything to mark by the handout's config."""
    return bool(_public_rubric(config).keys() & {"check", "beat", "faults"})


def withheld_points(config: Config) -> float:
    """Returns the points for beating opponents that are not handed out."""
    opponents = _house_opponents(config)
    lines = read_rubric(config).lines
    return sum(line.points for line in lines if isinstance(line, Beat) and line.bot not in opponents)


def _house_opponents(config: Config) -> dict[str, object]:
    """Returns the anchors and the rubric's opponents that are house bots, by name, as items of `bots`.

    It reads no bot's files, since a pattern for the hand-ins matches nothing until there are some.
    """
    known: dict[str, object] = {name: BUILTIN + name for name in house_bots()}
    for item in config.bots:
        keys = {"path": item} if isinstance(item, str) else item
        path = str(keys.get("path")).strip()
        is_house_bot = path.lower().startswith(BUILTIN)
        own_name = path[len(BUILTIN) :].strip().lower() if is_house_bot else PurePath(path).stem
        name = stored_name(str(keys.get("name", own_name)))
        # A command, a build or a path among the arguments would tell of the organiser's own files.
        is_plain = keys.keys() <= {"name", "path", "args"} and "/" not in str(keys.get("args"))
        known[name] = item if is_house_bot and is_plain else None
    wanted = read_rubric(config).yardsticks(config)
    return {name: known[name] for name in wanted if known.get(name)}


def _public_rubric(config: Config) -> dict[str, Any]:
    rubric, opponents = read_rubric(config), _house_opponents(config)
    lines = [line for line in rubric.lines if not isinstance(line, Beat) or line.bot in opponents]
    values: dict[str, Any] = {}
    if points := [line.points for line in lines if isinstance(line, Check)]:
        values["check"] = points[0]
    for key, kind in _RUBRIC_KEYS.items():
        if tables := [asdict(line) for line in lines if isinstance(line, kind)]:
            values[key] = tables
    if config.format.settle and "beat" in values:
        values["settle"] = True
    return values | ({"late": asdict(rubric.late)} if rubric.late else {})


def _rules(config: Config) -> str:
    terms, limits = config.terms, config.terms.limits
    title, text = written_rules(terms)
    if is_built_in(terms.game_type()):
        text = _RELATIVE_LINK.sub(r"\1", text)  # They lead to pages of the manual, which is not handed out.
    facts = [
        f"A table has {terms.seats} seats.",
        *seating(terms),
        *format_rules(config),
        f"A bot has {limits.move_ms:,} ms for a move, and a bank of {limits.bank_ms:,} ms more in each game.",
        f"It has {limits.start_ms:,} ms to start, and {limits.memory_mb:,} MB of memory.",
        *(f"The option `{each}` is set." for each in assignments(terms.rules)),
    ]
    listed = "".join(f"- {fact}\n" for fact in facts)
    return f"# {title}\n\n{text.strip()}\n\n## This contest\n\n{listed}"


def _instructions(config: Config) -> str:
    terms, with_config = config.terms, f"--config {CONFIG_NAME}"
    commands = {
        "Learn the game by playing it. Add `--web` to play in a browser": f"play {with_config}",
        "Test that your bot works": f"check {BOT_NAME} {with_config}",
        "Play against it": f"play {BOT_NAME} {with_config}",
    }
    for name in _house_opponents(config) or [usual_opponent(config)]:
        commands[f"See whether it beats {name}"] = (
            f"compare {BOT_NAME} {quote_for_any_shell(name)} {with_config}"
        )
    if has_public_rubric(config):
        commands["See the mark that it would get"] = f"grade {CONFIG_NAME} --bot {BOT_NAME}"
    paragraphs = [
        f"# {config.name}",
        f"You write a bot that plays {terms.variant}. `RULES.md` has the rules, and `{BOT_NAME}` is a bot to "
        "start from.\nInstall arena as the organiser says, and run these commands in this folder.",
    ]
    if not (config.game_file or is_built_in(terms.game_type())):
        paragraphs.append("The game comes in a Python package of its own. Ask the organiser for it.")
    paragraphs += [f"{purpose}:\n\n```sh\narena {words}\n```" for purpose, words in commands.items()]
    if points := withheld_points(config):
        paragraphs.append(f"Another {points:g} points are for beating bots that only the organiser has.")
    if config.python:
        paragraphs.append("In the contest, bots run on the organiser's Python. Ask which packages it has.")
    deadline = f", by {config.closes.astimezone(UTC):%Y-%m-%d %H:%M} UTC" if config.closes else ""
    paragraphs.append(f"Hand in `{BOT_NAME}`, or a zip of this folder{deadline}.")
    return "\n\n".join(paragraphs) + "\n"

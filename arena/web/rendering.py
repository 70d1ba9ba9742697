"""Fills the templates that the report and the contest site share."""

import base64
import hashlib
import secrets
from collections.abc import Collection
from datetime import UTC
from functools import cache
from itertools import groupby
from os.path import commonprefix
from pathlib import Path

import jinja2
from markupsafe import Markup

from arena.checks.tracebacks import describe_fault
from arena.text import counted, ordinal
from arena.web.bracket_layout import draw_tree

_STATIC = Path(__file__).with_name("static")
_TAGS = {".css": "style", ".js": "script"}
_LONG_PREFIX = 6


def render(template: str, /, **context: object) -> str:
    """Fills a template. Everything in `context` is escaped, unless it is Markup."""
    return _environment().get_template(template).render(context)


def at_move(address: str, move: int | None) -> str:
    """Adds the move to open a game at, counted from 1, to its address, such as `#game-7` or `/games/7`."""
    if move is None:
        return address
    return f"{address}{'-' if '#' in address else '#'}move-{move}"


@cache
def content_security_policy() -> str:
    """Returns a policy under which a page loads nothing, and runs only what `inline` put there.

    A server adds what its own pages need, such as `form-action`, `connect-src` and `frame-ancestors`.
    """
    styles, scripts = (" ".join(map(_hash, sorted(_STATIC.glob(f"*{suffix}")))) for suffix in _TAGS)
    return f"default-src 'none'; base-uri 'none'; img-src data:; style-src {styles}; script-src {scripts}"


@cache
def _inline(name: str) -> Markup:
    """Returns a stylesheet or script from static/, as an element."""
    path = _STATIC / name
    tag = _TAGS[path.suffix]
    return Markup(f"<{tag}>{path.read_text(encoding='utf-8')}</{tag}>")


def _once() -> Markup:
    """Returns the hidden field by which site/repeats.py knows a form that is sent again."""
    return Markup(f'<input type="hidden" name="once" value="{secrets.token_hex(16)}">')


def _hash(path: Path) -> str:
    digest = hashlib.sha256(path.read_text(encoding="utf-8").encode()).digest()
    return f"'sha256-{base64.b64encode(digest).decode()}'"


def _name_pieces(name: str, names: Collection[str]) -> list[tuple[str, bool]]:
    """Splits a name into pieces, and says which may be cut short: not those that tell it from the others.

    `drawName` in cards.js does the same for the viewer.
    """
    forks = {len(commonprefix([name, other])) for other in names if other != name}  # noqa: RUF071
    if max(forks, default=0) < _LONG_PREFIX:
        return [(name, True)]
    runs = groupby(enumerate(name), lambda each: all(abs(each[0] - fork) > 1 for fork in forks))
    pieces = [("".join(letter for _, letter in run), is_far) for is_far, run in runs]
    return [(text, is_far and len(text) > 2) for text, is_far in pieces]


def _duration(microseconds: float) -> str:
    if microseconds < 999.5:
        return f"{microseconds:.0f} µs"
    return f"{microseconds / 1000:,.{int(microseconds < 99_950)}f} ms"


def _roughly(seconds: float) -> str:
    for unit, length in (("day", 86400), ("hour", 3600), ("minute", 60)):
        if seconds >= 2 * length:
            return counted(round(seconds / length), unit)
    return "a minute or two" if seconds >= 60 else "less than a minute"


@cache
def _environment() -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("arena.web"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        auto_reload=False,
    )
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":")}
    environment.globals |= {"inline": _inline, "once": _once, "describe_fault": describe_fault}
    environment.filters |= {
        "at_move": at_move,
        "counted": counted,
        "draw_tree": draw_tree,
        "duration": _duration,
        "name_pieces": _name_pieces,
        "number": "{:,.0f}".format,
        "ordinal": ordinal,
        "percent": "{:.0%}".format,
        "roughly": _roughly,
        "utc": lambda when: f"{when.astimezone(UTC):%Y-%m-%d %H:%M} UTC",
    }
    return environment

"""The shipped docs as pages of the site, with their links to each other and to the starters."""

import posixpath
import re
from functools import cache
from pathlib import Path
from typing import NamedTuple

from markdown_it import MarkdownIt
from markdown_it.token import Token
from markupsafe import Markup

from arena.classroom.written_rules import reworded, written_rules
from arena.games.bundle import bundle_of
from arena.games.registry import BUILT_IN
from arena.referee.data import Terms
from arena.shipped import ROOT, STARTERS, house_bots

PAGES = {name: bundle_of(game).rules_page for name, game in BUILT_IN.items()}
PAGES |= {name: f"docs/{name}.md" for name in ("writing-a-bot", "ratings")}
PAGES["protocol"] = "protocol/README.md"


class Page(NamedTuple):
    title: str
    sections: list[tuple[str, str]]
    """The anchor and the heading of each."""
    html: Markup


@cache
def examples() -> dict[str, Path]:
    """Returns the starters and house bots, by the name under which they are downloaded."""
    names = {name.partition("/")[0] for name in STARTERS} - {"_game.py", "starter.toml"}
    starters = (ROOT / "protocol/starters" / name for name in sorted(names))
    return {
        path.name + (".zip" if path.is_dir() else ""): path for path in (*starters, *house_bots().values())
    }


@cache
def page(name: str) -> Page:
    heading, _, text = (ROOT / PAGES[name]).read_text(encoding="utf-8").partition("\n")
    return from_markdown(heading.removeprefix("# "), reworded(text, {}), posixpath.dirname(PAGES[name]))


def rules_page(terms: Terms) -> Page:
    return from_markdown(*written_rules(terms), "docs")


def from_markdown(title: str, text: str, folder: str) -> Page:
    parser = MarkdownIt("commonmark", {"html": False}).enable("table").disable("image")
    tokens = parser.parse(text)
    sections = []
    for index, token in enumerate(tokens):
        token.attrs.pop("style", None)  # The pages' security policy would block a column's alignment.
        if token.type == "heading_open":
            heading = tokens[index + 1].content.replace("`", "")
            token.attrs["id"] = anchor = re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-")
            if token.tag == "h2":
                sections.append((anchor, heading))
        for child in token.children or ():
            if child.type == "link_open":
                _redirect(child, folder)
    return Page(title, sections, Markup(parser.renderer.render(tokens, parser.options, {})))


def _redirect(link: Token, folder: str) -> None:
    """Points a link at the site's own route, or leaves only its words if the site has none."""
    target, mark, anchor = str(link.attrs["href"]).partition("#")
    if not target or "://" in target:
        return
    routes = {ROOT / source: f"/docs/{name}" for name, source in PAGES.items()}
    routes |= {path: f"/examples/{name}" for name, path in examples().items()}
    if route := routes.get(ROOT / posixpath.normpath(posixpath.join(folder, target))):
        link.attrs["href"] = route + mark + anchor
    else:
        del link.attrs["href"]

"""A contest's rules in words: those of its game, its seating and its format.

A built-in game's page in the docs describes its default options. Each passage that an option changes is
marked there, as in `<span data-rule="packs">one pack</span>`, and is reworded here.
"""

import inspect
import re
import sys
from collections.abc import Iterator, Mapping

from arena.config import Config
from arena.formats.swiss import round_count
from arena.formats.ties import MOST_TIMES_THE_DEALS
from arena.games.bundle import bundle_of
from arena.games.presenter import SEAT_MARKS
from arena.referee.data import Terms
from arena.referee.story import tell_terms
from arena.shipped import ROOT
from arena.text import counted

_PASSAGE = re.compile(r'<span data-rule="([\w-]+)">(.*?)</span>', re.DOTALL)
_OPTIONS_SECTION = re.compile(r"^## Options\n.*?(?=^## |\Z)", re.DOTALL | re.MULTILINE)
_ONE_HAND = {
    "hands": "one hand",
    "winner": "The lowest total wins",
    "dealer": "",
    "next-dealer": "",
    "end": "after one hand",
}
_BY_MATCH = {
    "colour-or-suit": {
        "match": "**colour or suit** of `top`. On `KH` any red card will do, and `KS` will not."
    },
    "rank-or-suit": {
        "match": "**rank or suit** of `top`. On `KH` any heart or king will do.",
        "after-2C": "club, any 2",
    },
}


def written_rules(terms: Terms) -> tuple[str, str]:
    """Returns a title and Markdown: the game's page of the manual, or else its longer docstring."""
    game = terms.game_type()
    if not (path := bundle_of(game).rules_page):
        docstrings = (inspect.cleandoc(each.__doc__ or "") for each in (game, sys.modules[game.__module__]))
        return terms.variant, max(docstrings, key=len) or "This game comes with no written rules."
    heading, _, text = (ROOT / path).read_text(encoding="utf-8").partition("\n")
    return heading.removeprefix("# "), reworded(_OPTIONS_SECTION.sub("", text), passages(terms))


def reworded(text: str, words: Mapping[str, str]) -> str:
    """Takes the marks out of a page, and puts in the `words` of each passage that has some."""
    return _PASSAGE.sub(lambda passage: words.get(passage[1], passage[2]), text)


def passages(terms: Terms) -> dict[str, str]:
    """Returns the words for these terms, by the name of their passage."""
    rules = terms.rules
    words = {"seats": f"A game for {terms.seats} seats", "max_turns": f"{rules['max_turns']:,}"}
    if rules["draw"] == "any-time":
        words["draw"] = "a penalty is pending, and also by choice, as long as there is a card to take"
    if target := rules.get("target"):
        words["winner"] = f"When a total passes {target:,}, the lowest total wins"
        words["end"] = f"when a hand leaves any total above {target:,}"
    elif target == 0:
        words |= _ONE_HAND
    if "packs" in rules:
        packs = f"{rules['packs']} packs" if rules["packs"] != 1 else "one pack"
        jokers = "with two jokers for each pack" if rules["jokers"] else "without jokers"
        words["packs"] = f"The game uses {packs}, {jokers}"
    return words | _BY_MATCH.get(rules.get("match", ""), {})


def seating(terms: Terms) -> list[str]:
    """Says what the referee adds to the game's own rules: partners, a random opening and the rotations."""
    seats = {ord(mark): f"seat {seat}" for seat, mark in enumerate(SEAT_MARKS)}
    sentences = [f"{each.translate(seats).capitalize()}." for each in tell_terms(terms)]
    if terms.teams:
        sentences.append("One bot plays all the seats of a side, with a separate process for each.")
    place = "side" if terms.teams else "seat"
    return [
        *sentences,
        f"Each deal is played once from every {place}, so all the bots at a table have the same luck.",
    ]


def format_rules(config: Config, bots: int | None = None) -> Iterator[str]:
    """Says who plays whom, what gives the places, and how ties end. `bots` is given once it is fixed."""
    format_, deals, by_score = config.format, counted(config.deals, "deal"), config.ranking.by == "score"
    more_deals = f"gets {deals} more, up to {MOST_TIMES_THE_DEALS * config.deals:,} in all"
    if config.qualifiers:
        yield "This is a final among the best bots of an earlier contest."
    if format_.anchors:
        yield f"Every bot plays only the organiser's reference bots, for {deals} at each table."
    elif format_.schedule == "gauntlet":
        yield f"This is a gauntlet: one bot meets each of the others, for {deals} at each table."
    elif format_.schedule == "round-robin":
        yield f"This is a round robin: every bot meets every other, for {deals} at each table."
    elif format_.schedule == "race":
        yield (
            f"This is a race for {counted(format_.places, 'place')} at the top. Bots play on while one of "
            f"those is in doubt for them, up to {deals} at a table. Lower places are only rough."
        )
    elif format_.schedule == "swiss":
        rounds = "as many rounds as it takes to halve the field down to one bot"
        if format_.rounds or bots:
            rounds = counted(round_count(format_, bots or 0), "round")
        yield (
            f"This is a Swiss of {rounds}. After the first round, bots that are near in the standings share "
            f"a table, and rematches are avoided. Each table plays {deals}. A bye gives no points."
        )
        yield f"A table that is tied for first place {more_deals}. After that, the tie stands."
    else:
        merit = "mean score" if by_score else "how often each bot finished ahead of another"
        yield (
            f"This is a knockout. In each round a table plays {deals}, and its better half goes on, by "
            f"{merit}. The best seeds get any byes. Those who go out in the same round share a place, and "
            "the last table plays for all of its places."
        )
        yield f"A table with a tie that matters {more_deals}. After that, the better seed goes first."
    if format_.settle:
        yield "That is a limit: a table stops sooner once luck can no longer change a mark."
    if format_.has_stages:
        later = "the organiser's own bots come first, and then the entries by name"
        seeds = "the earlier standings give their order" if config.qualifiers else later
        yield f"No bot can join or change once play has begun. Among the seeds, {seeds}."
    if format_.schedule != "knockout":
        measure = "mean score" if by_score else "Elo, which comes from the finishing order of each game"
        yield f"The standings go by {measure}."

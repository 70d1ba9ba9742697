"""The rules that the site shows are those of its contest."""

import re

import pytest

from arena.classroom.handout import handout
from arena.classroom.written_rules import passages
from arena.shipped import ROOT
from arena.web.site.manual import page, rules_page
from tests.web.site_support import Contest


@pytest.mark.parametrize(
    ("variant", "rules", "present", "absent"),
    [
        ("ethiopian-crazy", {"target": 0}, "over after one hand", "101|several hands|deals again|by choice"),
        ("ethiopian-crazy", {"target": 500, "draw": "any-time"}, "passes 500.*by choice.*above 500", "101"),
        ("crazy-eights", {"max_turns": 70}, "one pack, without jokers.*any red card.*70 turns", "1000"),
        ("crazy-eights", {"match": "rank-or-suit"}, "rank or suit", "colour or suit|any red|any black"),
        ("crazy-eights", {"packs": 3, "jokers": True, "draw": "any-time"}, "3 packs, with two", "one pack"),
    ],
)
def test_the_text_follows_the_options(tmp_path, variant, rules, present, absent):
    terms = Contest(tmp_path, variant=variant, seats=3, rules=rules).config.terms
    text = " ".join(rules_page(terms).html.split())
    assert re.search(f"for 3 seats.*{present}.*For bots", text)
    assert not re.search(absent, text)
    # This fails if the docs lose a mark, and a passage would silently stay as it is.
    docs = (ROOT / f"docs/{variant}.md").read_text()
    assert [name for name in passages(terms) if f'<span data-rule="{name}">' not in docs] == []
    assert "data-rule" not in text + page(variant).html and "Options" not in text


@pytest.mark.parametrize(
    ("keys", "words"),
    [
        ({}, "round robin.*go by Elo"),
        ({"rank_by": "score", "anchors": ["random"]}, "reference bots.*go by mean score"),
        ({"schedule": "race", "places": 2}, "race for 2 places.*up to 3 deals"),
        ({"schedule": "swiss", "rounds": 5}, "Swiss of 5 rounds.*tied.*3 deals more, up to 12"),
        ({"schedule": "knockout", "rank_by": "score"}, "goes on, by mean score.*up to 12.*better seed"),
    ],
)
def test_the_handout_tells_the_format_with_its_rounds_and_ties(tmp_path, keys, words):
    rules = handout(Contest(tmp_path, deals=3, **keys).config)["RULES.md"].decode()
    assert re.search(words, rules, re.DOTALL)

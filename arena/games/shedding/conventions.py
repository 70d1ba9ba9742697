"""How people type the moves of the shedding games, and how their hands and passes are told."""

import re
import unicodedata
from collections.abc import Sequence
from typing import Any

from arena.games.conventions import Conventions
from arena.games.shedding.cards import CARDS, JOKER
from arena.games.shedding.wording import SUIT_NAMES, swap

_RANKS = {"10": "T", "ace": "A", "jack": "J", "queen": "Q", "king": "K"}
_SUITS = {word: letter for letter, name in SUIT_NAMES.items() for word in (name, name[:-1])}
_SYMBOLS = str.maketrans("♣♦♥♠♧♢♡♤", "cdhscdhs", "\ufe0f")
_WORDS = _RANKS | _SUITS | {"joker": JOKER, "of": ""}
_WORD = "|".join(sorted(_WORDS, key=len, reverse=True))
_VERB = r"(play|dump|declare|look|draw|crazy|catch|pass)?(.*)"
_QUESTIONS = {
    "declare": "Name what comes next",
    "call": "You have one card left",
    "catch": "Somebody has one card left, and did not say crazy",
}
_PASSES = {"call": "has one card left, and does not say crazy", "catch": "lets it pass"}


class SheddingConventions(Conventions):
    how_to_type = "Type a card such as 7h, a move or its number"
    about_cards = "T is a ten, and XX a joker."
    in_place_of_many_moves = "Type any card, such as 7h."
    is_shedding = True

    def question(self, phase: str) -> str:
        return _QUESTIONS.get(phase) or super().question(phase)

    def meant_move(self, text: str, phase: str) -> str:
        text = "".join(unicodedata.normalize("NFKC", text).lower().translate(_SYMBOLS).split()).rstrip(".!")
        verb, rest = re.findall(_VERB, text)[0]
        named = re.sub(_WORD, lambda word: _WORDS[word[0]], rest).upper()
        verb = verb or ("declare" if phase == "declare" else "play")
        return f"{verb} {named}".strip()

    def refusal(self, game: Any, move: str) -> str:
        verb, _, named = move.partition(" ")
        if verb in ("play", "dump") and named not in CARDS:
            return f"type a card such as 7h, a move such as {game.legal[-1]}, its number, or q to quit"
        return super().refusal(game, move)

    def in_context(self, events: Sequence[Sequence[Any]], names: Sequence[str]) -> dict[int, str]:
        sentences, is_counting = {}, False
        for index, event in enumerate(events):
            if event[0] in ("out", "limit", "deal"):
                is_counting = event[0] != "deal"
            elif is_counting and event[0] == "draw":  # Once play has stopped, only a swap draws cards.
                sentences[index] = swap(names[event[1]], event[2])
        return sentences

    def ending(self, game: Any, names: Sequence[str]) -> list[str]:
        return list(game.ending(names))

    def named_suit(self, move: str) -> str | None:
        return suit if (suit := move.removeprefix("declare ")) in SUIT_NAMES else None

    def is_deal(self, event: Sequence[Any]) -> bool:
        return bool(event and event[0] == "deal")

    def before_deal(self, game: Any, move: str) -> Any:
        ended = game.copy()
        ended.stop_after_hand()
        ended.apply(move)
        return ended

    def silent_move(self, name: str, move: str, phase: str) -> tuple[str, str]:
        if move == "pass" and phase in _PASSES:
            return f"{name} passes up the chance to {phase}", f"{name} {_PASSES[phase]}"
        return super().silent_move(name, move, phase)

    def summary(self, game: Any) -> str:
        view = game.view(0)
        facts = [f"to match: {view['top'] or 'nothing'}", f"stock: {view['stock']}"]
        facts += [f"penalty: {view['penalty']}"] if view["penalty"] else []
        facts += ["play is reversed"] if view["direction"] < 0 else []
        return ", ".join(facts)

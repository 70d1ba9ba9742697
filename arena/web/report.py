"""The report: the standings and some replays as one page, which needs nothing else and can be sent round."""

import json
from collections.abc import Collection
from typing import Any

from jinja2.utils import htmlsafe_json_dumps

from arena.results.standings import compute_standings
from arena.results.store import Store
from arena.web.frames import game_frames
from arena.web.rendering import content_security_policy, render
from arena.web.report_games import Pick, choose_games
from arena.web.show import plan_show
from arena.web.show_games import closing_frames
from arena.web.summary import summarise

REPLAY_BYTES = 4_000_000
"""No more games are added once the replays have reached this size."""


def report_page(store: Store, private: Collection[str] = ()) -> str:
    """Renders the page. It leaves out the notes of the bots that are named in `private`."""
    with store.consistent():
        store.load()  # Loading again makes everything of one moment, although a run may be going on.
        standings = compute_standings(store)
        summary = summarise(store, standings)
        played, missing = store.games_played(), sum(store.games_missing().values())
        picks = choose_games(store, standings)
        replays = _replays(store, picks, private)
        show = plan_show(store, summary)
        show_games = [closing_frames(store.game(game)) for game in show.games]
    terms = store.setup.terms
    anchors = {name: f"#bot-{place}" for place, name in enumerate(summary.bots, start=1)}
    links = {replay["game"]: f"#game-{replay['game']}" for replay in replays}
    return render(
        "report.html",
        policy=content_security_policy(),
        summary=summary,
        played=played,
        planned=played + missing,
        rules={key: json.dumps(value) for key, value in terms.rules.items()},
        limits=terms.limits,
        picks=[pick for pick in picks if pick.game in links],
        replays=replays,
        show=show,
        show_games=show_games,
        bot_link=anchors.get,
        game_link=links.get,
    )


def _replays(store: Store, picks: list[Pick], private: Collection[str]) -> list[dict[str, Any]]:
    menus: dict[int, list[dict[str, Any]]] = {}
    for pick in picks:
        menus.setdefault(pick.game, []).append({"title": pick.title, "move": pick.move, "seat": pick.seat})
    replays, size = [], 0
    for game, menu in menus.items():
        stored = store.game(game)
        seats = [seat for seat, bot in enumerate(stored.bots) if bot.name not in private]
        replays.append(game_frames(stored, seats, stderr=False) | {"menu": menu})
        size += len(htmlsafe_json_dumps(replays[-1]))
        if size >= REPLAY_BYTES:
            break
    return replays

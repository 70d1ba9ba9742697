"""The pages that anyone may see. An entrant who is signed in also gets their own notes and logs."""

import hashlib
import io
import zipfile
from collections.abc import Awaitable, Callable
from functools import lru_cache, partial
from http import HTTPStatus
from pathlib import Path
from typing import Any

from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import JSONResponse, Response
from starlette.routing import Route

from arena.classroom.written_rules import format_rules, seating
from arena.results.store import Store, StoredGame
from arena.shipped import starter_files
from arena.text import shortened
from arena.web.frames import frames_for_author
from arena.web.show import NOT_BEGUN, Show, plan_show
from arena.web.show_games import closing_frames
from arena.web.site import manual
from arena.web.site.context import about_visitor, page, site_of, visitor
from arena.web.site.scoreboard import Scoreboard

_MOST_DIGITS = 18
_LEAST_REFRESH_SECONDS, _MOST_REFRESH_SECONDS = 2, 10


async def standings(request: Request) -> Response:
    return await _live_page(
        request, lambda board, headers: page(request, "standings", HTTPStatus.OK, headers, board=board)
    )


async def show(request: Request) -> Response:
    async def answer(board: Scoreboard, headers: dict[str, str]) -> Response:
        plan = await site_of(request).read_games(partial(_show_of, board))
        return await page(request, "show", HTTPStatus.OK, headers, show=plan, summary=board.summary)

    return await _live_page(request, answer)


async def show_game(request: Request) -> Response:
    site, number = site_of(request), game_number(request.path_params["number"])
    board = site.updater.board
    if not board.summary:
        raise HTTPException(HTTPStatus.NOT_FOUND, f"There is no game {number}.")

    def read() -> dict[str, Any]:
        with board.open_store() as store:
            return closing_frames(_shown_game(store, number))

    return JSONResponse(await site.read_games(read))


@lru_cache(maxsize=1)
def _show_of(board: Scoreboard) -> Show:
    if not board.summary:
        return NOT_BEGUN
    with board.open_store() as store:
        return plan_show(store, board.summary)


async def _live_page(
    request: Request, answer: Callable[[Scoreboard, dict[str, str]], Awaitable[Response]]
) -> Response:
    """Answers with a page of the latest board, unless the browser has that already."""
    updater = site_of(request).updater
    board = updater.board
    # Most requests come from pages that refresh themselves, so they are told when it is worth asking again.
    seconds = min(max(round(updater.seconds_between_boards), _LEAST_REFRESH_SECONDS), _MOST_REFRESH_SECONDS)
    state = repr((board.id, await about_visitor(request))).encode()
    headers = {"ETag": f'W/"{hashlib.sha256(state).hexdigest()[:32]}"', "Next-Update": str(seconds)}
    if request.headers.get("If-None-Match") == headers["ETag"]:
        return Response(status_code=HTTPStatus.NOT_MODIFIED, headers=headers)
    return await answer(board, headers)


async def standings_json(request: Request) -> Response:
    return JSONResponse(site_of(request).updater.board.as_json)


async def game(request: Request) -> Response:
    site, number = site_of(request), game_number(request.path_params["number"])
    board, entrant = site.updater.board, await visitor(request)
    if not board.summary:
        raise HTTPException(HTTPStatus.NOT_FOUND, f"There is no game {number}.")

    def read() -> dict[str, Any]:
        with board.open_store() as store:
            stored = _shown_game(store, number)
            frames = frames_for_author(store, stored, entrant.name if entrant else None)
            first = number - stored.rotation
            deal = map(store.game, range(first, first + stored.terms.sides))
            same_deal = {each.record.game: [bot.name for bot in each.bots] for each in deal}
        return {"game": stored, "frames": frames, "same_deal": same_deal}

    return await page(request, "game", playing=board.summary.bots, **await site.read_games(read))


async def rules(request: Request) -> Response:
    site = site_of(request)
    config, board = site.config, site.updater.board
    bots = len(board.summary.bots) if board.summary and board.has_fixed_field() else None
    return await page(
        request,
        "rules",
        doc=manual.rules_page(config.terms),
        sentences=[*format_rules(config, bots), *seating(config.terms)],
        deals=config.deals,
        most_deals=board.most_deals(),
        schedule=config.format.schedule,
        settles=config.format.settle,
    )


async def doc(request: Request) -> Response:
    name = request.path_params["name"]
    if name == site_of(request).config.terms.variant:  # The manual's page has the default options.
        return await rules(request)
    if name not in manual.PAGES:
        raise HTTPException(HTTPStatus.NOT_FOUND)
    return await page(request, "doc", doc=manual.page(name), examples=manual.examples())


async def example(request: Request) -> Response:
    path = manual.examples().get(request.path_params["name"])
    if not path:
        raise HTTPException(HTTPStatus.NOT_FOUND)
    headers = {"Content-Disposition": "attachment"}
    return Response(_file_or_zip(path), media_type="application/octet-stream", headers=headers)


def _shown_game(store: Store, number: int) -> StoredGame:
    if not 0 < number < store.next_number():
        raise HTTPException(HTTPStatus.NOT_FOUND, f"There is no game {number}.")
    if not store.deal_is_complete(number):
        message = f"Game {number} is shown once its deal has been played from every seat."
        raise HTTPException(HTTPStatus.NOT_FOUND, message)
    return store.game(number)


def _file_or_zip(path: Path) -> bytes:
    if path.is_file():
        return path.read_bytes()
    archive = io.BytesIO()
    with zipfile.ZipFile(archive, "w", strict_timestamps=False) as files:
        for member in starter_files(path):
            files.write(member, member.name)
    return archive.getvalue()


def game_number(text: str) -> int:
    if not (text.isdecimal() and len(text) <= _MOST_DIGITS):
        raise HTTPException(HTTPStatus.NOT_FOUND, f"There is no game {shortened(text)}.")
    return int(text)


ROUTES = [
    Route("/", standings),
    Route("/standings.json", standings_json),
    Route("/games/{number}", game),
    Route("/show", show),
    Route("/show/games/{number}", show_game),
    Route("/rules", rules),
    Route("/docs/{name}", doc),
    Route("/examples/{name}", example),
]

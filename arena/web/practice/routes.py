"""The page for practice, and what it posts to. A cookie holds the key of the browser's one game."""

from collections.abc import Awaitable, Callable
from functools import partial
from http import HTTPStatus

from starlette.requests import Request
from starlette.responses import JSONResponse, Response
from starlette.routing import Route

from arena.errors import BadInput
from arena.web.practice.room import Room, RoomIsFull
from arena.web.site.guards import Cookie, read_form, see_other
from arena.web.site.repeats import SentForms

_FORM_BYTES = 16_384
_MOST_DIGITS = 9
_COOKIE = Cookie("-play", "/play")


def practice_routes(room: Room, page: Callable[..., Awaitable[Response]]) -> list[Route]:
    """Returns the routes. `page` renders a page, as the function in site/context.py does."""
    started = SentForms[str]()

    async def show(request: Request, status: int = HTTPStatus.OK, refusal: str = "") -> Response:
        scene = room.scene(_COOKIE.read(request))
        return await page(request, "play", status, room=room, scene=scene, refusal=refusal)

    async def start(request: Request) -> Response:
        form = await read_form(request, _FORM_BYTES)
        if (opponents := form.get("opponents", "")) not in room.opponents:
            return await show(request, HTTPStatus.BAD_REQUEST, "Choose one of the opponents.")
        try:
            key = await started.once("/play", form, partial(room.start, opponents, _COOKIE.read(request)))
        except RoomIsFull:
            refusal = f"All {room.limits.games} practice tables are taken. Try again in a minute or two."
            return await show(request, HTTPStatus.TOO_MANY_REQUESTS, refusal)
        _COOKIE.set(request, response := see_other("/play"), key)
        return response

    async def move(request: Request) -> Response:
        key, form = _COOKIE.read(request), await read_form(request, _FORM_BYTES)
        try:
            made = await room.move(key, form.get("turn", ""), _number(form.get("move", "")))
        except BadInput as error:
            return JSONResponse({"error": str(error)}, HTTPStatus.BAD_REQUEST)
        return JSONResponse({"made": made, "scene": room.scene(key)})

    async def leave(request: Request) -> Response:
        await room.leave(_COOKIE.read(request))
        return see_other("/play")

    return [
        Route("/play", show),
        Route("/play", start, methods=["POST"]),
        Route("/play/move", move, methods=["POST"]),
        Route("/play/leave", leave, methods=["POST"]),
    ]


def _number(text: str) -> int:
    if not (text.isdecimal() and len(text) <= _MOST_DIGITS):
        raise BadInput("Give the move's place among the legal moves, from 0.")
    return int(text)

"""The routes as one application, and what it answers when one of them fails."""

from http import HTTPStatus

from starlette.applications import Starlette
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect, Request
from starlette.responses import HTMLResponse, JSONResponse, Response
from starlette.types import ASGIApp

from arena.errors import BadInput, CannotGoOn, Warn
from arena.web.practice.routes import practice_routes
from arena.web.rendering import render
from arena.web.site import bot_page, entrants, organiser, pages, start
from arena.web.site.context import Site, page
from arena.web.site.guards import guarded


def make_app(site: Site, warn: Warn) -> ASGIApp:
    async def failed(request: Request, error: Exception) -> Response:
        warn(f"a request could not be answered: {error}")
        # The cause names the organiser's files, so it is not shown.
        status, path = HTTPStatus.INTERNAL_SERVER_ERROR, request.scope["path"]
        message = "The site has failed. The cause is in the organiser's log."
        if path.startswith("/api/") or path.endswith(".json"):
            return JSONResponse({"error": message}, status)
        # This page reads no file, since that may be what has just failed.
        words = {"heading": "Something went wrong", "error": HTTPException(status, message)}
        html = render("site/error.html", contest=site.config.name, path=path, me=None, **words)
        return HTMLResponse(html, status)

    app = Starlette(
        routes=[
            *pages.ROUTES,
            *bot_page.ROUTES,
            *entrants.ROUTES,
            *organiser.ROUTES,
            *start.ROUTES,
            *practice_routes(site.practice, page),
        ],
        exception_handlers={HTTPException: _refused, ClientDisconnect: _abandoned}
        # After the handler for `Exception`, which is for our own bugs, the server also logs the traceback.
        | dict.fromkeys((BadInput, CannotGoOn, OSError, Exception), failed),
    )
    app.router.redirect_slashes = False  # Behind a proxy it would redirect to plain HTTP.
    app.state.site = site
    return guarded(app)


async def _refused(request: Request, refusal: Exception) -> Response:
    assert isinstance(refusal, HTTPException)
    status, path = HTTPStatus(refusal.status_code), request.scope["path"]
    if path.startswith("/api/"):
        return JSONResponse({"error": refusal.detail}, status, refusal.headers)
    is_of_submit_page = path in ("/submit", "/sign-in", "/source") and status != HTTPStatus.METHOD_NOT_ALLOWED
    if is_of_submit_page or isinstance(refusal, entrants.SignedOut):
        return await entrants.submit_page(request, refusal)
    heading = "Nothing was done" if request.method == "POST" else status.phrase
    if refusal.detail == status.phrase:
        refusal.detail = "There is no such page."
    return await page(request, "error", status, refusal.headers, heading=heading, error=refusal)


async def _abandoned(request: Request, error: Exception) -> Response:
    return Response(status_code=HTTPStatus.BAD_REQUEST)

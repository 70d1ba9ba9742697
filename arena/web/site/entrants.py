"""The routes that need a token: the forms for a browser, and /api for `arena submit`."""

import re
from functools import partial
from http import HTTPStatus
from typing import NamedTuple

import msgspec
import trio
from starlette.datastructures import UploadFile
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import JSONResponse, Response
from starlette.routing import Route

from arena.bots.names import clean_name
from arena.registry.records import Entrant, Upload
from arena.registry.tokens import holder_of
from arena.text import shortened
from arena.web.client import Allowance, Receipt, token_in
from arena.web.site.context import (
    ENTRANT_COOKIE,
    begin_session,
    bot_link,
    end_session,
    page,
    session_holder,
    site_of,
    visitor,
)
from arena.web.site.guards import FORM_BYTES, limited, read_form, see_other
from arena.web.site.uploads import MAX_UPLOAD_BYTES, UPLOADS_AN_HOUR, refusing

_WRONG_TOKEN = "That token is wrong, or has been replaced. Ask the organiser for a new one."
_TOO_LARGE = (
    f"That file is larger than the limit of {MAX_UPLOAD_BYTES >> 20} MiB. Pack it without any .venv or .git "
    "folder, or send it with `arena submit`, which leaves those out."
)


class Sender(NamedTuple):
    entrant: Entrant
    token: str
    """The hash of the token that they have shown."""


class SignedOut(HTTPException):
    """Is answered with the sign-in form, which then leads to `next_page`."""

    def __init__(self, next_page: str) -> None:
        super().__init__(HTTPStatus.FORBIDDEN, "Sign in with your token first.")
        self.next_page = next_page


async def submit_page(request: Request, refusal: HTTPException | None = None) -> Response:
    """Shows the forms, with `refusal` of the one just sent, and any `obstacle` to the next upload."""
    site, entrant, obstacle = site_of(request), await visitor(request), None
    board = site.updater.board
    try:
        await site.uploads.check_may_upload(entrant)
    except HTTPException as error:
        obstacle = error
    statuses = await trio.to_thread.run_sync(board.statuses_now, site.registry) if entrant else {}
    return await page(
        request,
        "submit",
        refusal.status_code if refusal else HTTPStatus.OK,
        refusal.headers if refusal else None,
        refusal=refusal,
        next_page=refusal.next_page if isinstance(refusal, SignedOut) else _next_page(request),
        was_upload=(request.method, request.scope["path"]) == ("POST", "/submit"),
        obstacle=obstacle,
        board=board,
        own=entrant and statuses.get(entrant.name),
        uploads=await site.uploads.of(entrant) if entrant else [],
        max_bytes=MAX_UPLOAD_BYTES,
        uploads_an_hour=UPLOADS_AN_HOUR,
    )


def _next_page(request: Request) -> str:
    """Returns the page to go to after signing in, which is never one of another site."""
    address = request.query_params.get("next", "")
    return address if re.fullmatch(r"/\w\S*", address) else "/submit"


async def sign_in(request: Request) -> Response:
    form, response = await read_form(request), see_other(_next_page(request))
    with refusing(HTTPStatus.BAD_REQUEST):
        token = token_in(form.get("token", ""))
    if not await begin_session(request, ENTRANT_COOKIE, token, response):
        raise HTTPException(HTTPStatus.FORBIDDEN, _WRONG_TOKEN)
    return response


async def upload_by_form(request: Request) -> Response:
    uploads, sender = site_of(request).uploads, await _form_sender(request, "/submit")
    await uploads.check_may_upload(sender.entrant)
    body = limited(request, MAX_UPLOAD_BYTES + FORM_BYTES, _TOO_LARGE)
    with uploads.receiving(sender.entrant):
        async with body.form(max_files=1, max_fields=1) as form:
            file = form.get("bot")
            if not isinstance(file, UploadFile) or not file.filename:
                raise HTTPException(HTTPStatus.BAD_REQUEST, "Choose a file to send.")
            content = await file.read()
        if len(content) > MAX_UPLOAD_BYTES:
            raise HTTPException(HTTPStatus.REQUEST_ENTITY_TOO_LARGE, _TOO_LARGE)
        await uploads.submit(*sender, file.filename, content)
    return see_other("/submit")


async def go_back(request: Request) -> Response:
    name = request.query_params.get("name")
    sender = await _form_sender(request, bot_link(name) if name else "/submit")
    await site_of(request).uploads.go_back(*sender, request.query_params.get("version", ""))
    return see_other(bot_link(sender.entrant.name))


async def source(request: Request) -> Response:
    """Sends the entrant their own bot. It takes no name, so that nobody can ask for another's."""
    entrant = (await signed_in(request, "/submit")).entrant
    if not entrant.versions:
        raise HTTPException(HTTPStatus.NOT_FOUND, "You have no bot in the contest.")
    version = entrant.versions[0].version
    snapshot = await trio.to_thread.run_sync(site_of(request).registry.snapshot, entrant, version)
    headers = {"Content-Disposition": f'attachment; filename="bot-{version}.zip"'}
    return Response(snapshot.archive, media_type="application/zip", headers=headers)


async def allowance(request: Request) -> Response:
    sender = await _uploader(request)
    return JSONResponse(msgspec.to_builtins(Allowance(sender.entrant.name, MAX_UPLOAD_BYTES)))


async def upload_by_api(request: Request) -> Response:
    uploads, sender = site_of(request).uploads, await _uploader(request)
    filename = request.query_params.get("filename")
    if not filename:
        raise HTTPException(HTTPStatus.BAD_REQUEST, "Give the file's name, as in ?filename=my_bot.py")
    body = limited(request, MAX_UPLOAD_BYTES, _TOO_LARGE)
    with uploads.receiving(sender.entrant):
        return _receipt(await uploads.submit(*sender, filename, await body.body()), HTTPStatus.ACCEPTED)


async def receipt(request: Request) -> Response:
    for upload in await site_of(request).uploads.of((await _bearer(request)).entrant):
        if upload.id == request.query_params.get("id"):
            return _receipt(upload, HTTPStatus.OK)
    message = "The site knows of no such upload of yours. Send the bot again."
    raise HTTPException(HTTPStatus.GONE, message)


async def signed_in(request: Request, next_page: str) -> Sender:
    """Returns who is signed in, or else asks them to sign in and go on to `next_page`."""
    holder = await session_holder(request, ENTRANT_COOKIE)
    if not (holder and holder.entrant):
        raise SignedOut(next_page)
    return Sender(holder.entrant, holder.token)


async def _form_sender(request: Request, next_page: str) -> Sender:
    """Returns who is signed in, unless the form was for another. All tabs of a browser share one sign-in."""
    sender = await signed_in(request, next_page)
    own = sender.entrant.name
    if (name := request.query_params.get("name", own)) not in (own, *sender.entrant.former_names):
        message = f"That form was for {shortened(name)}, but this browser has since signed in as {own}."
        raise HTTPException(HTTPStatus.CONFLICT, message)
    return sender


async def _bearer(request: Request) -> Sender:
    scheme, _, token = request.headers.get("Authorization", "").partition(" ")
    holder = await trio.to_thread.run_sync(holder_of, site_of(request).registry, token)
    if not (scheme.lower() == "bearer" and holder and holder.entrant):
        raise HTTPException(HTTPStatus.UNAUTHORIZED, _WRONG_TOKEN, {"WWW-Authenticate": "Bearer"})
    return Sender(holder.entrant, holder.token)


async def _uploader(request: Request) -> Sender:
    sender = await _bearer(request)
    own = sender.entrant.name
    with refusing(HTTPStatus.BAD_REQUEST):
        name = clean_name(request.query_params.get("name", own))
    if name != own:
        message = f"This token is for the bot {own}, and cannot enter one named {shortened(name)}."
        raise HTTPException(HTTPStatus.FORBIDDEN, message)
    await site_of(request).uploads.check_may_upload(sender.entrant)
    return sender


def _receipt(upload: Upload, status: int) -> Response:
    return JSONResponse(msgspec.to_builtins(Receipt(upload.id, upload.state, upload.text)), status)


ROUTES = [
    Route("/submit", submit_page),
    Route("/submit", upload_by_form, methods=["POST"]),
    Route("/sign-in", sign_in, methods=["POST"]),
    Route("/sign-out", partial(end_session, ENTRANT_COOKIE, "/submit"), methods=["POST"]),
    Route("/go-back", go_back, methods=["POST"]),
    # A refused form leaves its address in the browser, where it may be loaded again.
    *(Route(path, lambda request: see_other("/submit")) for path in ("/sign-in", "/sign-out", "/go-back")),
    Route("/source", source),
    Route("/api/allowance", allowance),
    Route("/api/submissions", receipt),
    Route("/api/submissions", upload_by_api, methods=["POST"]),
]

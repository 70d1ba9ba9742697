"""What every route needs: the site's parts, who is signed in, and a way to answer with a page."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from datetime import datetime
from functools import partial
from typing import Any, NamedTuple, TypeVar
from urllib.parse import urlencode

import trio
from starlette.requests import Request
from starlette.responses import HTMLResponse, Response

from arena.config import Config
from arena.registry import tokens
from arena.registry.records import Entrant
from arena.registry.registry import Registry
from arena.tournament.continuous import ContinuousRun
from arena.web.practice.room import Room
from arena.web.rendering import render
from arena.web.site.guards import Cookie, see_other
from arena.web.site.scoreboard import ScoreboardUpdater, VersionRater
from arena.web.site.uploads import UploadQueue

_T = TypeVar("_T")


@dataclass(frozen=True)
class Site:
    registry: Registry
    updater: ScoreboardUpdater
    uploads: UploadQueue
    practice: Room
    run: ContinuousRun
    rater: VersionRater = field(default_factory=VersionRater)
    # More threads would only queue for the interpreter. Reading games has its own, as it can be slow.
    page_threads: trio.CapacityLimiter = field(default_factory=partial(trio.CapacityLimiter, 2))
    game_threads: trio.CapacityLimiter = field(default_factory=partial(trio.CapacityLimiter, 2))

    @property
    def config(self) -> Config:
        return self.registry.config

    async def read_games(self, work: Callable[[], _T]) -> _T:
        return await trio.to_thread.run_sync(work, limiter=self.game_threads)


ENTRANT_COOKIE, ORGANISER_COOKIE = Cookie("", "/"), Cookie("-organiser", "/organiser")
"""Each holds the key of a session, and never the token."""


async def session_holder(request: Request, cookie: Cookie) -> tokens.Holder | None:
    """Returns who is signed in with that cookie. It is looked up once for each request."""
    known = request.scope.setdefault("arena.holders", {})
    if cookie not in known and (key := cookie.read(request)):
        known[cookie] = await trio.to_thread.run_sync(tokens.session_holder, site_of(request).registry, key)
    return _if_fitting(known.get(cookie), cookie)


async def begin_session(request: Request, cookie: Cookie, token: str, response: Response) -> bool:
    """Signs a browser in, and returns whether the token was one for that cookie."""
    registry = site_of(request).registry
    if holder := _if_fitting(await trio.to_thread.run_sync(tokens.holder_of, registry, token), cookie):
        cookie.set(request, response, await trio.to_thread.run_sync(tokens.begin_session, registry, holder))
    return holder is not None


async def end_session(cookie: Cookie, next_page: str, request: Request) -> Response:
    if await session_holder(request, cookie):
        await trio.to_thread.run_sync(tokens.end_session, site_of(request).registry, cookie.read(request))
    cookie.delete(request, response := see_other(next_page))
    return response


def _if_fitting(holder: tokens.Holder | None, cookie: Cookie) -> tokens.Holder | None:
    return holder if holder and (holder.entrant is None) == (cookie == ORGANISER_COOKIE) else None


def site_of(request: Request) -> Site:
    site: Site = request.app.state.site
    return site


def bot_link(name: str, **query: object) -> str:
    """Returns the address of a bot's page. The name is in the query, as a path could not hold `..`."""
    return f"/bot?{urlencode({'name': name} | {key: value for key, value in query.items() if value})}"


async def visitor(request: Request) -> Entrant | None:
    """Returns the entrant who is signed in."""
    holder = await session_holder(request, ENTRANT_COOKIE)
    return holder.entrant if holder else None


class Submissions(NamedTuple):
    """Whether and until when a visitor can submit. The macro `submissions` in pieces.html words it."""

    are_open: bool
    closes: datetime | None
    has_begun: bool
    """Whether a Swiss or a knockout has begun, which no bot can join."""
    is_final: bool
    extended_until: datetime | None
    """The end of the last extension, while that is still to come."""


async def about_visitor(request: Request) -> dict[str, Any]:
    """Returns what any page may show that differs from one visitor to another."""
    site, entrant = site_of(request), await visitor(request)
    name, deadlines = entrant.name if entrant else None, site.run.deadlines
    has_begun, is_final = site.updater.board.has_fixed_field(), bool(site.config.qualifiers)
    takes_entries = not (has_begun or is_final)
    is_extended = takes_entries and deadlines.last != deadlines.general and not deadlines.is_closed()
    submissions = Submissions(
        are_open=takes_entries and deadlines.is_open(name),
        closes=deadlines.closes_for(name),
        has_begun=has_begun,
        is_final=is_final,
        extended_until=deadlines.last if is_extended else None,
    )
    return {"me": name, "submissions": submissions}


async def page(
    request: Request,
    template: str,
    status: int = 200,
    headers: Mapping[str, str] | None = None,
    /,
    **context: object,
) -> HTMLResponse:
    site = site_of(request)
    shared = {
        "contest": site.config.name,
        "terms": site.config.terms,
        "path": request.scope["path"],
        "link": bot_link,
    }
    fill = partial(render, f"site/{template}.html", **shared, **await about_visitor(request), **context)
    return HTMLResponse(await trio.to_thread.run_sync(fill, limiter=site.page_threads), status, headers)

"""A bot's page: its figures and games for everyone, and its versions and faults for its entrant."""

from collections.abc import Iterator
from datetime import datetime
from http import HTTPStatus
from itertools import islice
from typing import Any, NamedTuple, cast, get_args

from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from arena.checks.tracebacks import FaultText, describe_fault
from arena.registry.records import Entrant, Upload
from arena.registry.registry import KEPT_VERSIONS
from arena.results.queries import Outcome, find_games
from arena.results.standings import Figure, Row
from arena.results.store import Store, StoredGame
from arena.results.versions import Gain, VersionRatings, forfeited_games, games_after_open_deals
from arena.text import shortened
from arena.web.site.context import page, site_of, visitor
from arena.web.site.entrants import signed_in
from arena.web.site.pages import game_number

FILTERS = get_args(Outcome)
_GAMES_A_PAGE = 20
_PAST_ANY_GAME = 10**18


class _FaultLine(NamedTuple):
    game: int
    kind: str
    move: int
    has_replay: bool
    text: FaultText | None

    @property
    def is_held(self) -> bool:
        return self.text is None


class _VersionLine(NamedTuple):
    version: str
    entered: datetime | None
    upload: Upload | None
    """There is none if the organiser entered it, or if it is very old."""
    row: Row | None
    figure: Figure | None
    can_return: bool
    gain: Gain | None
    compared_with: str
    """The version that `gain` is over: the nearest earlier one that has an interval and was not set aside."""


async def bot(request: Request) -> Response:
    site, query = site_of(request), request.query_params
    board = site.updater.board
    name, against, show = query.get("name", ""), query.get("against", ""), query.get("show", "all")
    before = game_number(query["before"]) if "before" in query else _PAST_ANY_GAME
    if show not in FILTERS:
        raise HTTPException(HTTPStatus.BAD_REQUEST, f"show must be one of: {', '.join(FILTERS)}.")
    is_own = (own := await visitor(request)) is not None and own.name == name

    def read() -> dict[str, Any]:
        status = board.statuses_now(site.registry).get(name)
        if status and status.state != "not entered":
            state, entrant, failure = str(status.state), status.entrant, status.failure
        elif board.has_played(name):  # The config no longer lists it.
            state, entrant, failure = "removed", None, None
        else:
            raise HTTPException(HTTPStatus.NOT_FOUND, f"No bot named {shortened(name)} is in this contest.")
        summary = board.summary.bots.get(name) if board.summary and state != "withdrawn" else None
        found: dict[str, Any] = {"entrant": entrant, "state": state, "bot": summary, "failed_start": None}
        # A failure without a version is that of one of the organiser's bots, which only shares the name.
        # One without files could not be read, which is the site's fault, and names the organiser's folders.
        if is_own and failure and failure.version and failure.files:
            found["failed_start"] = describe_fault(failure.detail, failure.stderr)
        if summary:
            with board.open_store() as store:
                shown = _shown_games(store, name, against, cast(Outcome, show), before)
                games = list(islice(shown, _GAMES_A_PAGE + 1))
                first_is_shown = summary.first_fault and store.deal_is_complete(summary.first_fault.game)
                found |= {
                    "games": games[:_GAMES_A_PAGE],
                    "has_more": len(games) > _GAMES_A_PAGE,
                    "faults": faults_of(store, name, summary.row.version, 1) if is_own else [],
                    "game_link": "/games/{}".format if first_is_shown else None,
                }
        return found

    found = await site.read_games(read)
    versions = []
    if is_own and (entrant := found["entrant"]):
        versions = versions_of(entrant, await site.uploads.of(entrant), await site.rater.ratings(board))
    choices = {"against": against, "show": show, "filters": FILTERS, "is_later_page": "before" in query}
    return await page(request, "bot", name=name, board=board, versions=versions, **choices, **found)


async def faults(request: Request) -> Response:
    """Shows the entrant a version's faults. It takes no name, so that nobody can ask for another's."""
    site, query = site_of(request), request.query_params
    name = (await signed_in(request, f"/faults?{query}")).entrant.name
    board, version = site.updater.board, query.get("version", "")
    start = game_number(query.get("from", "0"))

    def read() -> list[_FaultLine]:
        with board.open_store() as store:
            return faults_of(store, name, version, _GAMES_A_PAGE + 1, start)

    found = await site.read_games(read) if board.summary else []
    return await page(
        request,
        "faults",
        version=shortened(version),
        start=start,
        faults=found[:_GAMES_A_PAGE],
        following=found[_GAMES_A_PAGE:],
    )


def versions_of(entrant: Entrant, sent: list[Upload], ratings: VersionRatings | None) -> list[_VersionLine]:
    """Lists an entrant's versions, newest first. One that was entered twice stands at its later place."""
    times: dict[str, datetime | None] = {}
    for each in entrant.versions:
        times.setdefault(each.version, each.entered)
    uploads = {each.version: each for each in sent[::-1] if each.state == "accepted" and each.sent_as}
    versions: list[_VersionLine] = []
    previous = ""
    for place, (version, entered) in reversed(list(enumerate(times.items()))):
        row = ratings.row(entrant.name, version) if ratings else None
        can_return = (
            (place > 0 or entrant.withdrawn) and place <= KEPT_VERSIONS and not (row and row.set_aside)
        )
        figure = ratings.figure(row) if ratings else None
        gain = ratings.gain(entrant.name, version, previous) if ratings else None
        versions.append(
            _VersionLine(version, entered, uploads.get(version), row, figure, can_return, gain, previous)
        )
        if row and row.low is not None and not row.set_aside:
            previous = version
    return versions[::-1]


def faults_of(store: Store, name: str, version: str, most: int, start: int = 0) -> list[_FaultLine]:
    """Lists a version's faults, from the game numbered `start`.

    A bot writes its own stderr, and remembers its earlier games. So a fault's text is held back until every
    deal that the version had seen by then has been played from all seats.
    """
    matches = (each for each in store.bots.values() if (each.bot.name, each.bot.version) == (name, version))
    if not (stored := next(matches, None)):
        return []
    games = list(islice(forfeited_games(store, stored, start), most))
    held = games_after_open_deals(store, stored, games) if games else set()
    lines = []
    for game in games:
        fault = store.game(game).fault_of(name)
        text = None if game in held else describe_fault(fault.detail, fault.stderr, fault.kind)
        lines.append(_FaultLine(game, fault.kind, fault.move + 1, store.deal_is_complete(game), text))
    return lines


def _shown_games(store: Store, name: str, against: str, show: Outcome, before: int) -> Iterator[StoredGame]:
    games = find_games(store, name, against, show, before=before)
    return (game for game in games if store.deal_is_complete(game.record.game))


ROUTES = [Route("/bot", bot), Route("/faults", faults)]

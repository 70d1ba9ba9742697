"""The organiser's page and its forms, behind a token of their own."""

import secrets
from collections.abc import Callable, Iterator, Mapping
from datetime import UTC, datetime, timedelta, timezone
from functools import partial
from http import HTTPStatus
from typing import NamedTuple

import trio
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from arena.bots.names import clean_name
from arena.checks.tracebacks import FaultText, describe_fault
from arena.errors import BadInput
from arena.registry.records import Upload
from arena.registry.registry import Arrival
from arena.registry.status import Status
from arena.registry.tokens import issue_tokens, token_holders
from arena.results.standings import Row
from arena.results.store import StoredGame
from arena.text import counted, shortened
from arena.web.site.context import (
    ORGANISER_COOKIE,
    Site,
    begin_session,
    end_session,
    page,
    session_holder,
    site_of,
)
from arena.web.site.guards import read_form, see_other
from arena.web.site.repeats import SentForms
from arena.web.site.scoreboard import Scoreboard

_PATH = "/organiser"
_FORM_BYTES = 1 << 20
_KEPT_ANSWERS = 20
_GIST_LENGTH = 160
_WRONG_TOKEN = "That is not the organiser's token, or it has been replaced."

_Form = Mapping[str, str]


class _Answer(NamedTuple):
    """What a form did, to be shown once."""

    words: str
    is_refusal: bool = False
    time: datetime | None = None
    """A time to show after the words."""
    tokens: Mapping[str, str] = {}
    withdrawn: str = ""
    """The name of a bot that can be put back."""


class _Failure(NamedTuple):
    heading: str
    gist: str
    text: str


class _Line(NamedTuple):
    """An entrant, or a bot that the config lists, in the list on the page."""

    status: Status
    row: Row | None
    """Its figures, if the version that is entered has any."""
    has_token: bool
    failures: list[_Failure]


# A form redirects to a page that names its answer by a key, so that reloading the page repeats nothing.
_answers: dict[str, _Answer] = {}
_sent = SentForms[_Answer]()


async def overview(request: Request) -> Response:
    site = site_of(request)
    if not await session_holder(request, ORGANISER_COOKIE):
        refusal = _WRONG_TOKEN if "wrong" in request.query_params else ""
        return await page(request, "organiser_sign_in", refusal=refusal)
    config, board, progress = site.config, site.updater.board, site.run.progress
    if is_paused := (await trio.to_thread.run_sync(site.registry.state)).paused:
        progress = progress._replace(state="paused", seconds_left=None)  # The games take a moment to stop.
    return await page(
        request,
        "organiser",
        answer=_answers.pop(request.query_params.get("answer", ""), None),
        lines=await site.read_games(partial(_lines, site, board, await site.uploads.of(None))),
        board=board,
        progress=progress,
        is_paused=is_paused,
        deadlines=site.run.deadlines,
        can_close=not (config.closes or config.qualifiers or site.run.deadlines.is_closed()),
        has_stages=config.format.has_stages,
        now=datetime.now(UTC),
    )


def _lines(site: Site, board: Scoreboard, uploads: list[Upload]) -> list[_Line]:
    """Lists the entrants and the config's own bots, by name. `uploads` has the newest first."""
    bots, holders = board.summary.bots if board.summary else {}, token_holders(site.registry)
    verdicts = {upload.entrant: upload for upload in reversed(uploads) if upload.has_verdict}
    games = {}
    if faults := {name: bot.first_fault.game for name, bot in bots.items() if bot.first_fault}:
        with board.open_store() as store:
            games = {name: store.game(game) for name, game in faults.items()}
    lines = []
    for name, status in board.statuses_now(site.registry).items():
        entrant_id, row = status.entrant and status.entrant.id, bots[name].row if status.is_seated else None
        failures = _failures(status, games.get(name) if row else None, verdicts.get(entrant_id or ""))
        lines.append(_Line(status, row, entrant_id in holders, [*failures]))
    return lines


def _failures(status: Status, faulty_game: StoredGame | None, upload: Upload | None) -> Iterator[_Failure]:
    def shown(heading: str, fault: FaultText) -> _Failure:
        return _Failure(heading, fault.gist, f"{fault.detail}\n{fault.log}".strip())

    if status.state == "withdrawn":
        return
    if failure := status.failure:
        yield shown("It did not build or start", describe_fault(failure.detail, failure.stderr))
    if faulty_game:
        fault = faulty_game.fault_of(status.name)
        heading = f"Its first fault: {fault.kind}, in game {faulty_game.record.game}"
        yield shown(heading, describe_fault(fault.detail, fault.stderr, fault.kind))
    entrant = status.entrant
    entered = entrant and entrant.entry and entrant.entry.entered
    if upload and upload.state != "accepted" and not (entered and entered > upload.received):
        outcome = "was rejected" if upload.state == "rejected" else "could not be checked"
        yield _Failure(f"Its last upload {outcome}", shortened(upload.refusal, _GIST_LENGTH), upload.text)
    if entrant and (refusal := entrant.hand_in.refusal):
        gist = shortened(refusal, _GIST_LENGTH)
        yield _Failure("Its last hand-in was not entered", gist, entrant.hand_in.verdict or refusal)


async def sign_in(request: Request) -> Response:
    form, response = await read_form(request, _FORM_BYTES), see_other(_PATH)
    is_right = await begin_session(request, ORGANISER_COOKIE, form.get("token", ""), response)
    return response if is_right else see_other(f"{_PATH}?wrong")


async def act(action: Callable[[Site, _Form], _Answer], request: Request) -> Response:
    if not await session_holder(request, ORGANISER_COOKIE):
        refusal = "Nothing was done, as you were signed out."
        return await page(request, "organiser_sign_in", HTTPStatus.FORBIDDEN, refusal=refusal)
    form = await read_form(request, _FORM_BYTES)
    do_it = partial(trio.to_thread.run_sync, action, site_of(request), form)
    try:
        answer = await _sent.once(request.scope["path"], form, do_it)
    except BadInput as error:
        answer = _Answer(f"Nothing was done: {error}", is_refusal=True)
    _answers[key := secrets.token_hex(16)] = answer
    if len(_answers) > _KEPT_ANSWERS:
        del _answers[next(iter(_answers))]
    return see_other(f"{_PATH}?answer={key}")


def _add_entrants(site: Site, form: _Form) -> _Answer:
    if not (names := [line for line in form.get("names", "").splitlines() if line.strip()]):
        raise BadInput("give a name on each line.")
    tokens = issue_tokens(site.registry, names, replace=False)
    return _Answer(f"Made {counted(len(tokens), 'token')}.", tokens=tokens)


def _replace_token(site: Site, form: _Form) -> _Answer:
    tokens = issue_tokens(site.registry, [form.get("name", "")])
    return _Answer(
        f"This is the new token of {next(iter(tokens))}. No earlier one works any more.", tokens=tokens
    )


def _withdraw(site: Site, form: _Form) -> _Answer:
    name = site.registry.withdraw(form.get("name", "")).name
    return _Answer(f"Withdrew {name}. Its versions are kept.", withdrawn=name)


def _put_back(site: Site, form: _Form) -> _Answer:
    name = clean_name(form.get("name", ""))
    entrant = site.registry.find(name)
    if not (entrant and entrant.withdrawn and entrant.versions):
        raise BadInput(f"{name} is not withdrawn.")
    version = entrant.versions[0].version
    site.registry.restore(name, version, Arrival())
    return _Answer(f"{name} is back in the contest, at version {version}.")


def _retry(site: Site, form: _Form) -> _Answer:
    name = clean_name(form.get("name", ""))
    site.registry.check_may_retry(name)
    status = site.updater.board.statuses_now(site.registry).get(name)
    if not (status and status.can_retry):
        raise BadInput(f"{name} is neither set aside nor left out.")
    site.run.retry(name)
    return _Answer(
        f"{name} gets another try" + (" when play resumes." if site.registry.state().paused else ".")
    )


def _extend(site: Site, form: _Form) -> _Answer:
    name = form.get("name")
    site.registry.extend(name, _typed_time(form))
    site.run.start_again()
    return _Answer(f"Submissions close for {name or 'everyone'} at", time=site.run.deadlines.closes_for(name))


def _typed_time(form: _Form) -> datetime:
    """Reads the time in a form. site.js adds the reader's offset from UTC, in minutes."""
    try:
        zone = timezone(timedelta(minutes=int(form.get("offset", 0))))
        typed = datetime.fromisoformat(form.get("until", ""))
        return typed.replace(tzinfo=typed.tzinfo or zone).astimezone(UTC)
    except (ValueError, OverflowError):
        raise BadInput("give a date and a time, such as 2027-03-03 18:00.") from None


def _close(site: Site, form: _Form) -> _Answer:
    site.registry.close()
    site.run.start_again()
    return _Answer("Submissions are closed. An extension opens them again.")


def _pause(site: Site, form: _Form) -> _Answer:
    site.run.set_paused(True)
    return _Answer("Play is paused until you resume it. That moves no deadline.")


def _resume(site: Site, form: _Form) -> _Answer:
    site.run.set_paused(False)
    return _Answer("Play goes on.")


_ACTIONS = {
    "add": _add_entrants,
    "token": _replace_token,
    "withdraw": _withdraw,
    "put-back": _put_back,
    "retry": _retry,
    "extend": _extend,
    "close": _close,
    "pause": _pause,
    "resume": _resume,
}
ROUTES = [
    Route(_PATH, overview),
    Route(f"{_PATH}/sign-in", sign_in, methods=["POST"]),
    Route(f"{_PATH}/sign-out", partial(end_session, ORGANISER_COOKIE, _PATH), methods=["POST"]),
    *(Route(f"{_PATH}/{name}", partial(act, action), methods=["POST"]) for name, action in _ACTIONS.items()),
    # A refused form leaves its address in the browser, where it may be loaded again.
    *(Route(f"{_PATH}/{name}", lambda request: see_other(_PATH)) for name in _ACTIONS),
]

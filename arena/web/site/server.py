"""Runs the whole site: the pages, the checks and the tournament."""

import gc
import socket
import sys
from collections.abc import Callable
from functools import partial
from typing import Any

import hypercorn
import hypercorn.trio
import trio
from msgspec.structs import replace

from arena.config import Config
from arena.errors import BadInput, CannotGoOn, Warn
from arena.nursery import open_nursery
from arena.process.host import Host
from arena.registry.field import all_candidates
from arena.registry.registry import Registry
from arena.registry.tokens import token_holders
from arena.results.store import open_store
from arena.tournament.continuous import ContinuousRun
from arena.tournament.machine import host_for
from arena.tournament.rounds import Listener
from arena.tournament.run import Options, open_workers
from arena.tournament.starting import start_bots
from arena.tournament.terms import check_same_terms, check_table_count
from arena.web.practice.house import house_room
from arena.web.site.app import make_app
from arena.web.site.context import Site, bot_link
from arena.web.site.pacing import in_own_thread
from arena.web.site.scoreboard import ScoreboardUpdater
from arena.web.site.uploads import UploadQueue, why_unsafe

_BACKLOG = 512
_RESTART_SECONDS = 0.1
_SWITCH_SECONDS = 0.0002


def listen(address: str, port: int) -> socket.socket:
    try:
        family = socket.AF_INET6 if ":" in address else socket.AF_INET
        return socket.create_server((address, port), family=family, backlog=_BACKLOG)
    except (OSError, TypeError) as error:  # A name that cannot be encoded raises TypeError.
        cause = getattr(error, "strerror", None) or error
        raise CannotGoOn(f"cannot listen there: {cause}. Choose another --host or --port.") from None


async def serve_site(
    config: Config,
    host: Host,
    options: Options,
    listener: socket.socket,
    tell: Callable[[str], None],
    ready: Callable[[], None],
) -> None:
    """Serves the contest until it is cancelled. The caller holds `results.file.run_lock`."""

    def warn(message: str) -> None:
        tell(f"warning: {message}")

    registry = Registry(config)
    config.entries.mkdir(mode=0o700, parents=True, exist_ok=True)
    if reason := why_unsafe(config):
        _check_no_uploads(registry, reason)
        warn(f"the site takes no uploads, as {reason}")
    else:
        host = replace(host, strict=True)  # A cluster's machines then need every guard too.
    await _check_can_play(config, host, options, warn)
    _keep_pauses_short()
    run = ContinuousRun(registry, host, options, warn)
    updater = ScoreboardUpdater(registry, run, bot_link)
    practice = house_room(config.terms, host, warn)
    async with practice.opened(), open_nursery() as nursery:
        uploads = UploadQueue(registry, host, nursery, tell)
        nursery.start_soon(in_own_thread, partial(run.keep_playing, uploads.are_all_checked))
        nursery.start_soon(updater.keep_up)
        ready()
        await keep_serving(make_app(Site(registry, updater, uploads, practice, run), warn), listener, warn)


def _keep_pauses_short() -> None:
    """Keeps the threads that check, schedule and rate from holding up the pages."""
    # After each of its many system calls, a request waits this long for the interpreter: 5 ms by default.
    sys.setswitchinterval(_SWITCH_SECONDS)
    gc.freeze()  # A full collection stops every thread, and need not go through all that was imported.


def _check_no_uploads(registry: Registry, reason: str) -> None:
    holders = token_holders(registry)
    if names := [each.name for each in registry.entrants() if each.entry and each.id in holders]:
        raise CannotGoOn(
            f"the site would play entrants' bots ({', '.join(names)}) outside a whole sandbox, as {reason}. "
            "Put that right, or take them out with `arena withdraw`."
        )


async def _check_can_play(config: Config, host: Host, options: Options, warn: Warn) -> None:
    """Raises for the organiser's mistakes now, since once the site is up a failure only pauses play."""
    candidates = all_candidates(config)
    host_for(host, candidates)
    check_table_count(config, len(candidates))
    if config.format.has_stages and not config.closes and len(candidates) < 2:
        raise BadInput(
            f"{config.path}: no bot can join a {config.format.schedule} once it has begun. Set closes, and "
            "the site takes entries until then."
        )
    if config.results.exists():
        with open_store(config.results) as store:
            try:
                check_same_terms(config, store)
            except BadInput as error:
                raise BadInput(f"{error} That option belongs to `arena tournament`.") from None
    async with open_workers(host, options, warn):
        await start_bots(
            [each for each in candidates if each.required], host, config.terms.limits, Listener(warn)
        )


async def keep_serving(app: Any, listener: socket.socket, warn: Warn) -> None:
    settings = hypercorn.Config()
    settings.loglevel = "ERROR"
    settings.include_server_header = False
    settings.backlog = _BACKLOG
    while True:
        settings.bind = [f"fd://{listener.dup().detach()}"]  # Hypercorn closes the one that it is given.
        try:
            await hypercorn.trio.serve(app, settings)
        except Exception as error:
            # Hypercorn lets an error in one connection end the server, and that must not end the contest.
            warn(f"the web server starts again after an error: {error!r}")
            await trio.sleep(_RESTART_SECONDS)

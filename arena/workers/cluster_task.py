"""What runs on a Dask worker. A task hands its batch to a worker process, just as a local run does.

That process, and so its bots, is kept for the run's next task, and ends when none comes.
"""

import os
import threading
from collections.abc import Callable
from functools import partial
from importlib.metadata import version
from typing import Any

import msgspec
import trio
from msgspec import Struct
from msgspec.structs import replace

from arena.bots.snapshot import Snapshot
from arena.errors import CannotGoOn, MachineTrouble
from arena.games.registry import BUILT_IN
from arena.nursery import poll, until_stopped
from arena.process.host import Host, Limits
from arena.process.install import ArchiveNeeded, BotFailed, prepare
from arena.process.workspace import is_installed, shared_workspace
from arena.referee.data import Record, Terms, Timing
from arena.system.processes import missing_guards
from arena.workers.channel import Failure, Order
from arena.workers.local import WorkerDied, WorkerProcess

_IDLE_SECONDS = 5.0
_CANCEL_CHECK_SECONDS = 0.2
_START_TRIES = 3

_Owner = tuple[Host, Terms, str]
"""One of a run's workers."""
_idle: dict[WorkerProcess, tuple[_Owner, threading.Timer]] = {}
_idle_lock = threading.Lock()


class Played(Struct, tag=True):
    records: list[Record]
    timing: Timing | None
    """None if the worker process died."""


class Lacking(Struct, tag=True):
    """The batch must come again, with the snapshots of these versions."""

    versions: list[str]


TaskResult = Played | Lacking | Failure


def describe_installation() -> dict[str, Any]:
    """Returns what the command must know of a worker before it lets that play."""
    revisions = ", ".join(f"{name} {game.revision}" for name, game in BUILT_IN.items())
    return {"arena": version("crazy-arena"), "rules": revisions, "missing_guards": missing_guards()}


def play_task(packed_order: bytes, archives: dict[str, bytes]) -> bytes:
    """Takes an Order and returns a TaskResult, both as msgpack."""
    from distributed import get_worker

    dask_worker = get_worker()
    task = dask_worker.state.tasks[dask_worker.get_current_task()]
    order = msgspec.msgpack.decode(packed_order, type=Order)
    # Dask cannot stop a running task. It only marks it, also when the client has died.
    result = trio.run(_unless_cancelled, order, archives, lambda: task.state == "cancelled")
    return msgspec.msgpack.encode(result)


async def _unless_cancelled(
    order: Order, archives: dict[str, bytes], is_cancelled: Callable[[], bool]
) -> TaskResult:
    try:
        result = await until_stopped(
            partial(_play, order, archives), partial(poll, is_cancelled, _CANCEL_CHECK_SECONDS)
        )
    except (CannotGoOn, OSError) as error:
        return Failure.of(error)
    return result or Played([], None)


async def _play(order: Order, archives: dict[str, bytes]) -> TaskResult:
    # A build made outside the sandbox is never played in a run that asks for one.
    kind = "cluster" if order.host.sandbox else "cluster-open"
    # Each Dask worker has a folder of its own, since one that is stopped in a build keeps that bot's lock.
    host = replace(order.host, workspace=shared_workspace(f"{kind}-{os.getpid()}"))
    lacking = []
    for bot in order.batch.bots:
        try:
            await _prepare(host, Snapshot(bot, archives.get(bot.version, b"")), order.batch.terms.limits)
        except ArchiveNeeded:
            lacking.append(bot.version)
        except (BotFailed, MachineTrouble) as error:
            # It worked where the command runs, so this is the machine's failing and no forfeit.
            return Failure(f"cannot run the bot {bot.name}: {error}", version=bot.version)
    if lacking:
        return Lacking(lacking)
    records: list[Record] = []

    async def keep(more: list[Record]) -> None:
        records.extend(more)

    owner = (order.host, order.batch.terms, order.worker)
    process = _take_process(owner)
    try:
        timing = await process.play(replace(order, host=host), keep)
    except BaseException as error:
        process.close()
        if isinstance(error, WorkerDied):
            return Played(records, None)
        raise
    _keep_process(owner, process)
    return Played(records, timing)


async def _prepare(host: Host, snapshot: Snapshot, limits: Limits) -> None:
    """Builds a bot once, and gives it several tries to start, since the machine may be busy."""
    for tries_left in reversed(range(_START_TRIES)):
        try:
            await prepare(host, snapshot, limits)
            return
        except BotFailed:
            if not (tries_left and is_installed(host, snapshot.bot)):
                raise


def _take_process(owner: _Owner) -> WorkerProcess:
    with _idle_lock:
        for process, (its_owner, expiry) in _idle.items():
            if its_owner == owner:
                expiry.cancel()
                del _idle[process]
                return process
    return WorkerProcess()


def _keep_process(owner: _Owner, process: WorkerProcess) -> None:
    """Keeps a process for its owner's next task, and closes it if none comes."""

    def expire() -> None:
        with _idle_lock:
            is_idle = _idle.pop(process, None)
        if is_idle:
            process.close()

    with _idle_lock:
        _idle[process] = owner, (expiry := threading.Timer(_IDLE_SECONDS, expire))
        expiry.start()

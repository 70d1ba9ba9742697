"""Spreads the judging over processes. No bot runs in them, so they need nothing of `workers`."""

import multiprocessing
import os
import signal
import sys
from collections.abc import Iterator
from concurrent.futures import Executor
from concurrent.futures.process import BrokenProcessPool, ProcessPoolExecutor
from contextlib import contextmanager
from threading import Thread

from arena.errors import CannotGoOn

_MOST_WORKERS = 61  # Windows can wait for no more.


@contextmanager
def process_pool(workers: int) -> Iterator[Executor]:
    """Starts fresh interpreters on every system, since Windows cannot fork and macOS cannot do so safely."""
    workers = min(workers, _MOST_WORKERS)
    with _starting_workers():
        pool = ProcessPoolExecutor(workers, multiprocessing.get_context("spawn"), _follow_parent)
        for _ in range(workers):
            pool.submit(int)  # Each task starts a worker, unless one is idle.
    try:
        yield pool
    except BrokenProcessPool:
        raise CannotGoOn("a worker process died. Run the command again.") from None
    finally:
        pool.shutdown(cancel_futures=True)


@contextmanager
def _starting_workers() -> Iterator[None]:
    """Keeps new interpreters from Ctrl-C as they load, and from a `signal.py` in the current folder."""
    at_ctrl_c = signal.signal(signal.SIGINT, signal.SIG_IGN)
    safe_path = os.environ.get("PYTHONSAFEPATH", "")
    os.environ["PYTHONSAFEPATH"] = "1"
    try:
        yield
    finally:
        os.environ["PYTHONSAFEPATH"] = safe_path  # Python takes an empty value as none.
        signal.signal(signal.SIGINT, at_ctrl_c)


def _follow_parent() -> None:
    """Leaves Ctrl-C to the command, and exits if that is killed, in place of waiting for ever."""

    def exit_with_parent() -> None:
        parent = multiprocessing.parent_process()
        assert parent
        parent.join()
        os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    sys.stdout = sys.stderr  # What a user's game prints must stay out of the command's output.
    Thread(target=exit_with_parent, daemon=True).start()

"""Spends the milliseconds of its second argument on each move, in the way that its first one names."""

import os
import sys
import threading
import time
from collections.abc import Callable
from hashlib import sha256

from arena_bot import Request, run

way, seconds = sys.argv[1], int(sys.argv[2]) / 1000
BLOCK = bytes(50_000)  # large enough for hashing to release the GIL


def burn(seconds: float) -> None:
    end = time.thread_time() + seconds
    while time.thread_time() < end:
        sha256(BLOCK)


def in_threads() -> None:
    threads = [threading.Thread(target=burn, args=[seconds / 4]) for _ in range(4)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()


def in_a_child() -> None:
    if not (child := os.fork()):
        burn(seconds)
        os._exit(0)
    os.waitpid(child, 0)


pondering: list[threading.Thread] = []


def in_anothers_turn() -> None:
    while pondering:
        pondering.pop().join()
    pondering.append(threading.Thread(target=burn, args=[seconds], daemon=True))
    pondering[0].start()


WAYS: dict[str, Callable[[], object]] = {
    "burn": lambda: burn(seconds),
    "sleep": lambda: time.sleep(seconds),
    "threads": in_threads,
    "child": in_a_child,
    "ponder": in_anothers_turn,
}


def choose(request: Request) -> str:
    WAYS[way]()
    return request.legal[0]


run(choose)

"""Locks and whole writes. Windows locks no folder, and replaces no file that another program has open."""

import os
import platform
import sys
import time
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

assert sys.platform == "win32"

import msvcrt

_TRIES, _PAUSE_SECONDS = 40, 0.05


def move_into_place(draft: Path, path: Path) -> None:
    """Renames a finished file, so that even a power cut leaves the old content or the new."""
    with draft.open("r+b") as file:
        os.fsync(file.fileno())
    for _ in patiently():
        with suppress(PermissionError):
            draft.replace(path)
            return
    draft.replace(path)


def patiently() -> Iterator[None]:
    """Spaces out the tries at a file, which a virus scanner opens for a moment whenever it has changed."""
    for _ in range(_TRIES):
        yield
        time.sleep(_PAUSE_SECONDS)


@contextmanager
def lock_file(path: Path) -> Iterator[None]:
    """Holds a file that exists only as a lock, and removes it afterwards. Raises BlockingIOError."""
    import filelock  # It imports asyncio, which a command that takes no lock does without.

    path.touch()  # This raises for a folder that is missing or read-only, where filelock would not.
    lock = filelock.FileLock(path, blocking=False, thread_local=False)
    try:
        lock.acquire()
    except filelock.Timeout:
        raise BlockingIOError from None
    try:
        yield
    finally:
        lock.release()
        with suppress(OSError):  # This fails if the next holder has opened it already.
            path.unlink()


def lock_folder(folder: Path) -> AbstractContextManager[None]:
    """Locks a folder that exists, and may be removed meanwhile. Raises BlockingIOError."""
    return lock_file(folder.with_name(f".{folder.name}.lock"))


def is_locked(path: Path) -> bool:
    """Tells whether somebody holds a `lock_file`."""
    with path.open("rb", buffering=0) as file:
        return not lock_bytes(file, 0, 1, wait=False)


def lock_bytes(file: BinaryIO, start: int, length: int, wait: bool) -> bool:
    """Locks a part of a file as SQLite does, until it is closed. Returns False if another program has it."""
    descriptor = file.fileno()
    position = os.lseek(descriptor, 0, os.SEEK_CUR)
    os.lseek(descriptor, start, os.SEEK_SET)
    try:
        while True:
            try:
                msvcrt.locking(descriptor, msvcrt.LK_NBLCK, length)
                return True
            except PermissionError:
                if not wait:
                    return False
                time.sleep(_PAUSE_SECONDS)
    finally:
        os.lseek(descriptor, position, os.SEEK_SET)


def machine_id() -> str:
    return platform.node()

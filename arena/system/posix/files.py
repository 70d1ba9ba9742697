"""Locks and whole writes."""

import fcntl
import os
import platform
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO


def move_into_place(draft: Path, path: Path) -> None:
    """Renames a finished file, so that even a power cut leaves the old content or the new."""
    with _opened(draft) as descriptor:
        os.fsync(descriptor)
    draft.replace(path)
    with _opened(path.parent) as descriptor:
        os.fsync(descriptor)


@contextmanager
def lock_file(path: Path) -> Iterator[None]:
    """Holds a file that exists only as a lock, and removes it afterwards. Raises BlockingIOError."""
    while True:
        with path.open("ab") as file:
            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
            if os.fstat(file.fileno()).st_nlink:  # Otherwise its last holder has just removed it.
                try:
                    yield
                finally:
                    path.unlink(missing_ok=True)
                return


@contextmanager
def lock_folder(folder: Path) -> Iterator[None]:
    """Locks a folder that exists, and may be removed meanwhile. Raises BlockingIOError."""
    with _opened(folder) as descriptor:
        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
        yield


def is_locked(path: Path) -> bool:
    """Tells whether somebody holds a `lock_file`."""
    with _opened(path) as descriptor:
        try:
            fcntl.flock(descriptor, fcntl.LOCK_SH | fcntl.LOCK_NB)
        except BlockingIOError:
            return True
    return False


def lock_bytes(file: BinaryIO, start: int, length: int, wait: bool) -> bool:
    """Locks a part of a file as SQLite does, until it is closed. Returns False if another program has it."""
    try:
        fcntl.lockf(file, fcntl.LOCK_EX | (0 if wait else fcntl.LOCK_NB), length, start)
    except (BlockingIOError, PermissionError):
        return False
    return True


def machine_id() -> str:
    """Names the kernel that runs us, which all containers on it share, or failing that the host."""
    try:
        return Path("/proc/sys/kernel/random/boot_id").read_text("ascii").strip()
    except OSError:
        return platform.node()


@contextmanager
def _opened(path: Path) -> Iterator[int]:
    descriptor = os.open(path, os.O_RDONLY)
    try:
        yield descriptor
    finally:
        os.close(descriptor)

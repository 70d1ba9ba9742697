"""Answers questions about temporary folders, shares them between processes, and removes them."""

import errno
import fcntl
import os
import shutil
import subprocess
from contextlib import suppress
from pathlib import Path


def user_id() -> int:
    return os.getuid()


def is_own(folder: Path) -> bool:
    return folder.lstat().st_uid == user_id()


def disk_bytes(file: os.stat_result) -> int:
    """Returns the room that a file takes, which for a sparse one is less than its size."""
    return file.st_blocks * 512


def join_folder(folder: Path, leftovers: Path) -> bool:
    """Takes a shared lock for the rest of this process's life. Returns False if the folder has just gone.

    If no other process is using the folder, `leftovers` is removed first.
    """
    try:
        descriptor = os.open(folder, os.O_RDONLY | os.O_NOFOLLOW)
    except FileNotFoundError:
        return False
    if os.fstat(descriptor).st_uid != user_id():
        raise PermissionError(errno.EPERM, "the folder belongs to another user", str(folder))
    with suppress(BlockingIOError):
        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
        remove_tree(leftovers)
    fcntl.flock(descriptor, fcntl.LOCK_SH)
    return os.fstat(descriptor).st_nlink > 0


def remove_tree(folder: Path) -> None:
    try:
        shutil.rmtree(folder)
    except (OSError, RecursionError):
        # A bot can make folders that are read-only, or nested deeper than Python's own functions will go.
        for command in (["chmod", "-R", "u+rwX"], ["rm", "-rf"]):
            subprocess.run(
                [*command, folder], stderr=subprocess.DEVNULL, env={"PATH": os.defpath}, check=False
            )

"""Answers questions about temporary folders, which on Windows are each user's own, and removes them."""

import os
import shutil
import stat
from contextlib import suppress
from pathlib import Path

from arena.errors import CannotGoOn
from arena.system.windows.files import patiently


def user_id() -> int:
    return 0


def is_own(folder: Path) -> bool:
    return True


def disk_bytes(file: os.stat_result) -> int:
    return file.st_size


def join_folder(folder: Path, leftovers: Path) -> bool:
    raise CannotGoOn("a cluster's worker cannot run on Windows. Start it on Linux.")


def remove_tree(folder: Path) -> None:
    for _ in patiently():
        shutil.rmtree(folder, ignore_errors=True)
        if not folder.exists():
            return
        for path in (folder, *folder.rglob("*")):
            with suppress(OSError):
                path.chmod(stat.S_IWRITE)  # Windows removes nothing that is read-only.

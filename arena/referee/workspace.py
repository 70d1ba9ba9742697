"""A run's temporary folder: `bots/VERSION` for each snapshot, and `scratch/` for the bots' TMPDIRs."""

import errno
import fcntl
import os
import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from functools import cache
from pathlib import Path
from shutil import disk_usage, rmtree

from arena.files import locked
from arena.referee.data import Bot, Host

_PREFIX = "arena-run-"
_DISK_FULL_BYTES = 1 << 20


def bot_folder(host: Host, bot: Bot) -> Path:
    return Path(host.workspace, "bots", bot.version)


def bot_archive(host: Host, bot: Bot) -> Path:
    """The zip that an installed bot came from."""
    return bot_folder(host, bot).with_suffix(".zip")


@contextmanager
def workspace() -> Iterator[str]:
    """Locked while in use, so that a later run can tell those that a killed one left, and remove them."""
    _remove_abandoned()
    folder = Path(tempfile.mkdtemp(prefix=_PREFIX)).resolve()
    with locked(folder):
        try:
            (folder / "bots").mkdir()
            (folder / "scratch").mkdir()
            yield str(folder)
        finally:
            remove_tree(folder)


@cache
def shared_workspace(name: str) -> str:
    """One that this user's processes share by its name. It is abandoned when the last of them has ended."""
    folder = Path(tempfile.gettempdir()).resolve() / f"{_PREFIX}{name}-{os.getuid()}"
    while not _join(folder):
        pass  # it was removed as abandoned just then
    (folder / "bots").mkdir(exist_ok=True)
    (folder / "scratch").mkdir(exist_ok=True)
    _remove_abandoned()
    return str(folder)


def _join(folder: Path) -> bool:
    """Takes a shared lock for the rest of this process's life."""
    folder.mkdir(mode=0o700, exist_ok=True)
    try:
        descriptor = os.open(folder, os.O_RDONLY | os.O_NOFOLLOW)
    except FileNotFoundError:
        return False
    if os.fstat(descriptor).st_uid != os.getuid():
        raise PermissionError(errno.EPERM, "the folder belongs to another user", str(folder))
    with suppress(BlockingIOError):
        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
        remove_tree(folder / "scratch")  # nobody else is here, so a killed process left all of it
    fcntl.flock(descriptor, fcntl.LOCK_SH)
    return os.fstat(descriptor).st_nlink > 0


@contextmanager
def scratch_folder(host: Host) -> Iterator[Path]:
    folder = Path(tempfile.mkdtemp(dir=Path(host.workspace, "scratch")))
    try:
        yield folder
    finally:
        remove_tree(folder)


def check_disk(host: Host) -> None:
    """A bot that failed while the disk was full may not have been to blame."""
    if disk_usage(host.workspace).free < _DISK_FULL_BYTES:
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC), host.workspace)


def remove_tree(folder: Path) -> None:
    try:
        rmtree(folder)
    except (OSError, RecursionError):
        # Folders may be read-only, or nested deeper than Python will go.
        for command in (["chmod", "-R", "u+rwX"], ["rm", "-rf"]):
            subprocess.run([*command, folder], stderr=subprocess.DEVNULL, check=False)


def _remove_abandoned() -> None:
    for folder in Path(tempfile.gettempdir()).glob(f"{_PREFIX}*"):
        with suppress(OSError), ExitStack() as stack:
            # `bots` is made under the lock, so a folder without it may be one that is just starting.
            if (
                folder.lstat().st_uid == os.getuid()
                and not folder.is_symlink()
                and (folder / "bots").exists()
            ):
                stack.enter_context(locked(folder, wait=False))
                remove_tree(folder)

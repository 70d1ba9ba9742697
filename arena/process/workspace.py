"""A run's temporary folder: `bots/VERSION` for each snapshot, and `scratch/` for the bots' TMPDIRs."""

import errno
import json
import os
import tempfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path

from arena.bots.bot import Bot
from arena.errors import MachineTrouble
from arena.process.host import Host
from arena.system.files import lock_folder
from arena.system.processes import is_noexec, is_own, join_folder, remove_tree, user_id

_PREFIX = "arena-run-"
_DISK_FULL_BYTES = 1 << 20

Manifest = dict[str, list[int]]
"""For each file of an installed bot, its size and the time at which it was last changed."""


def bot_folder(host: Host, bot: Bot) -> Path:
    # One build serves a version whatever its arguments, as the trials of `arena tune` need.
    # Copies of one script share a version, and each runs under its own file name, which is in its command.
    return Path(host.workspace, "bots", bot.version if bot.build else f"{bot.version}-{command_hash(bot)}")


def command_hash(bot: Bot) -> str:
    return f"{zlib.crc32(ascii(bot.command).encode()):08x}"


def bot_archive(host: Host, bot: Bot) -> Path:
    """Returns the zip that an installed bot came from."""
    return bot_folder(host, bot).with_suffix(".zip")


def walk(folder: Path) -> Iterator[tuple[str, os.stat_result]]:
    """Yields everything below a folder, by its path within it. Links are not followed."""
    prefixes = [""]
    while prefixes:
        prefix = prefixes.pop()
        with suppress(OSError), os.scandir(folder / prefix) as entries:
            for entry in entries:
                yield prefix + entry.name, entry.stat(follow_symlinks=False)
                if entry.is_dir(follow_symlinks=False):
                    prefixes.append(f"{prefix}{entry.name}/")


def write_manifest(host: Host, bot: Bot) -> None:
    folder = bot_folder(host, bot)
    manifest = {name: [file.st_size, file.st_mtime_ns] for name, file in walk(folder)}
    folder.with_suffix(".json").write_text(json.dumps(manifest))


def read_manifest(host: Host, bot: Bot) -> Manifest:
    try:
        manifest: Manifest = json.loads(bot_folder(host, bot).with_suffix(".json").read_bytes())
    except (FileNotFoundError, ValueError):
        raise files_lost(host) from None
    return manifest


def is_intact(host: Host, folder: Path, manifest: Manifest) -> bool:
    """Compares files with their manifest. With no sandbox a bot may change them, so they need only exist."""
    try:
        files = {name: os.lstat(f"{folder}/{name}") for name in manifest}
    except (FileNotFoundError, NotADirectoryError):
        return False
    return not host.sandbox or all(
        [file.st_size, file.st_mtime_ns] == manifest[name] for name, file in files.items()
    )


def is_installed(host: Host, bot: Bot) -> bool:
    try:
        manifest = read_manifest(host, bot)
    except MachineTrouble:
        return False
    return bot_archive(host, bot).exists() and is_intact(host, bot_folder(host, bot), manifest)


def files_lost(host: Host) -> MachineTrouble:
    return MachineTrouble(
        f"something removed or changed arena's working files in {host.workspace}. Run the command again, "
        "and if that folder is cleaned often, set TMPDIR to another"
    )


def make_folders(workspace: str) -> None:
    """Makes a workspace's folders, also if they were cleaned away while a site or a worker was running."""
    folder = Path(workspace)
    folder.mkdir(mode=0o700, exist_ok=True)
    if not is_own(folder):
        raise PermissionError(errno.EPERM, "the folder belongs to another user", workspace)
    (folder / "bots").mkdir(exist_ok=True)
    (folder / "scratch").mkdir(exist_ok=True)


@contextmanager
def workspace() -> Iterator[str]:
    """Makes a workspace and locks it, so that a later run can tell one that was abandoned, and remove it."""
    _remove_abandoned()
    folder = Path(tempfile.mkdtemp(prefix=_PREFIX)).resolve()
    with lock_folder(folder):
        try:
            make_folders(str(folder))
            yield str(folder)
        finally:
            remove_tree(folder)


@cache
def shared_workspace(name: str) -> str:
    """Joins a workspace that this user's processes share. It is abandoned when the last has ended."""
    folder = Path(tempfile.gettempdir()).resolve() / f"{_PREFIX}{name}-{user_id()}"
    has_joined = False
    while not has_joined:  # Another process may remove it as abandoned at this very moment.
        folder.mkdir(mode=0o700, exist_ok=True)
        has_joined = join_folder(folder, leftovers=folder / "scratch")
    make_folders(str(folder))
    _remove_abandoned()
    return str(folder)


@contextmanager
def scratch_folder(host: Host) -> Iterator[Path]:
    try:
        folder = Path(tempfile.mkdtemp(dir=Path(host.workspace, "scratch")))
    except FileNotFoundError:
        raise files_lost(host) from None
    try:
        yield folder
    finally:
        remove_tree(folder)


def check_disk(host: Host) -> None:
    """Raises OSError if the disk is full. Only a real write also shows a lack of inodes, or a quota."""
    try:
        with tempfile.TemporaryFile(dir=host.workspace) as probe:
            probe.write(os.urandom(_DISK_FULL_BYTES))
    except OSError as error:
        if error.errno != errno.EFBIG:  # That is `ulimit -f`, which says nothing about the disk.
            raise OSError(error.errno, error.strerror, host.workspace) from None


def check_can_execute(host: Host) -> None:
    if is_noexec(Path(host.workspace)):
        raise MachineTrouble(
            f"{host.workspace} is on a file system mounted noexec, where a bot's own programs cannot run. "
            "Set TMPDIR to a folder elsewhere"
        )


def _remove_abandoned() -> None:
    for folder in Path(tempfile.gettempdir()).glob(f"{_PREFIX}*"):
        with suppress(OSError):
            # `bots` is made under the lock, so a folder without it may be one that is just starting.
            if is_own(folder) and not folder.is_symlink() and (folder / "bots").exists():
                with lock_folder(folder):
                    remove_tree(folder)

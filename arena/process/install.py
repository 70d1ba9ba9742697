"""Makes a snapshot ready to play: unpacks it, builds it, and sees that it starts."""

import io
import zipfile
from collections.abc import AsyncIterator, Callable
from contextlib import AsyncExitStack, ExitStack, asynccontextmanager
from itertools import islice
from pathlib import Path

import trio

from arena.bots.bot import Bot
from arena.bots.snapshot import Snapshot
from arena.process.blame import check_machine, something_is_missing
from arena.process.command import CannotStart
from arena.process.host import Host, Limits
from arena.process.launch import Process, run_to_exit
from arena.process.pool import open_pool, slots_for
from arena.process.replies import Forfeit
from arena.process.workspace import (
    bot_archive,
    bot_folder,
    command_hash,
    is_installed,
    make_folders,
    walk,
    write_manifest,
)
from arena.system.files import lock_file
from arena.system.processes import core_count, disk_bytes, remove_tree

BOTS_AT_ONCE = core_count() + 1
"""Bots to build or check side by side. The extra one uses the time for which the others wait."""
BUILD_SECONDS = 300
BUILD_MEMORY_MB = 4096
BUILD_FOLDER_MB = 1024
BUILD_FILES = 50_000


class ArchiveNeeded(Exception):
    """The bot is not installed, and its snapshot came without its files, as on a cluster it may."""


class BotFailed(Exception):
    """The bot does not build or does not start."""

    def __init__(self, detail: str, stderr: str = "", cannot_start: CannotStart | None = None) -> None:
        super().__init__(detail, stderr)
        self.detail, self.stderr, self.cannot_start = detail, stderr, cannot_start
        self.lacks_something = bool(cannot_start) or something_is_missing(stderr)

    def __str__(self) -> str:
        return f"{self.detail}\n{self.stderr}".rstrip()


async def prepare(host: Host, snapshot: Snapshot, limits: Limits | None = None) -> None:
    """Installs a bot, and with `limits` also sees that it starts. Raises BotFailed.

    Both are done once in a workspace, however many tasks, threads and processes ask for them.
    """
    async with _turn(host, snapshot.bot):
        if not is_installed(host, snapshot.bot):
            await _install(host, snapshot.bot, snapshot.archive)
        if limits:
            await _try_start(host, snapshot.bot, limits)


@asynccontextmanager
async def on_trial(host: Host, snapshot: Snapshot) -> AsyncIterator[Callable[[], object]]:
    """Installs a bot for a check. A build that was made for it stays only if the block calls what it gets."""
    async with AsyncExitStack() as turn:
        await turn.enter_async_context(_turn(host, snapshot.bot))
        with ExitStack() as undo:
            if is_installed(host, snapshot.bot):
                await turn.aclose()
            else:
                # The turn lasts until the verdict, so that nobody comes to rely on a build that then goes.
                undo.callback(_uninstall, host, snapshot.bot)
                await _install(host, snapshot.bot, snapshot.archive)
            yield undo.pop_all


def forget_trial_starts(host: Host) -> None:
    for mark in Path(host.workspace, "bots").glob("*.started-*"):
        mark.unlink(missing_ok=True)


@asynccontextmanager
async def _turn(host: Host, bot: Bot) -> AsyncIterator[None]:
    """Waits until no other task, thread or process is installing this version."""
    make_folders(host.workspace)
    with ExitStack() as held:
        while True:
            try:
                held.enter_context(lock_file(bot_folder(host, bot).with_suffix(".lock")))
                break
            except BlockingIOError:
                await trio.sleep(0.05)
        yield


def _uninstall(host: Host, bot: Bot) -> None:
    folder = bot_folder(host, bot)
    for file in folder.parent.glob(f"{folder.name}.*"):
        if file.suffix != ".lock":
            file.unlink(missing_ok=True)
    if folder.exists():
        remove_tree(folder)


async def _install(host: Host, bot: Bot, archive: bytes) -> None:
    if not archive:
        raise ArchiveNeeded
    folder = bot_folder(host, bot)
    _uninstall(host, bot)
    _unpack(archive, bot, folder)
    if bot.build:
        await _build(host, bot)
    try:
        _make_read_only(folder, runnable=bool(bot.build))
    except (OSError, RecursionError):
        raise BotFailed("Its build left folders that are unreadable or nested too deep.") from None
    write_manifest(host, bot)
    # The zip comes last and at one stroke, as the sign that the rest is complete.
    folder.with_suffix(".part").write_bytes(archive)
    folder.with_suffix(".part").replace(bot_archive(host, bot))


async def _try_start(host: Host, bot: Bot, limits: Limits) -> None:
    """Raises BotFailed unless the installed bot answers hello, or has done so under these limits."""
    conditions = f"{command_hash(bot)}-{limits.memory_mb}-{limits.start_ms}"
    seen_to_start = bot_folder(host, bot).with_suffix(f".started-{conditions}")
    if seen_to_start.exists():
        return
    try:
        async with open_pool(host, limits, known_to_start=False) as pool:
            (player,) = await pool.seat(slots_for([bot], rotation=0))
    except CannotStart as error:
        raise BotFailed(str(error), cannot_start=error) from None
    if isinstance(player, Forfeit):
        raise BotFailed(player.detail, player.stderr)
    seen_to_start.touch()


def _unpack(archive: bytes, bot: Bot, folder: Path) -> None:
    folder.mkdir()
    with zipfile.ZipFile(io.BytesIO(archive)) as files:
        for member in files.infolist():
            Path(files.extract(member, folder)).chmod(member.external_attr >> 16 & 0o755)
        # The zip may have come from a copy of this script that has another name, which its comment gives.
        if script := files.comment.decode():
            (folder / script).rename(folder / next(word for word in bot.command if word.startswith("./")))


def _make_read_only(folder: Path, runnable: bool) -> None:
    """Drops write access. A build's files become runnable, as a linker's chmod does nothing when confined."""
    for path in (*folder.rglob("*"), folder):
        if not path.is_symlink():
            path.chmod(0o555 if runnable else path.stat().st_mode & 0o555)


async def _build(host: Host, bot: Bot) -> None:
    try:
        async with run_to_exit(
            host, bot, BUILD_MEMORY_MB, BUILD_SECONDS, building=True, inspect=_limit_folder
        ) as build:
            if build.group.status() != 0 or build.breach:
                detail = f"Its build {build.ending() or f'did not end within {BUILD_SECONDS} s'}."
                check_machine(build, "crash")
                raise BotFailed(detail, build.log_tail())
    except CannotStart as error:
        raise BotFailed(f"Its build did not start. {error}", cannot_start=error) from None


def _limit_folder(build: Process) -> None:
    files = [file for _, file in islice(walk(bot_folder(build.host, build.bot)), BUILD_FILES + 1)]
    if len(files) > BUILD_FILES:
        build.stop_for(f"it made more than the limit of {BUILD_FILES:,} files and folders")
    elif sum(map(disk_bytes, files)) > BUILD_FOLDER_MB << 20:
        build.stop_for(f"its folder grew past the limit of {BUILD_FOLDER_MB:,} MB")

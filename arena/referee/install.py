"""Makes a snapshot ready to play: unpacks it, builds it, and sees that it starts."""

import io
import zipfile
from pathlib import Path

import trio

from arena.referee.data import Bot, Host, Limits
from arena.referee.pool import chairs_for, open_pool
from arena.referee.process import CannotStart, running, watching
from arena.referee.replies import Forfeit
from arena.referee.workspace import bot_archive, bot_folder, check_disk, remove_tree

BUILD_SECONDS = 300
BUILD_MEMORY_MB = 4096


class BotFailed(Exception):
    """The bot does not build or does not start."""

    def __init__(self, detail: str, stderr: str = "") -> None:
        super().__init__(detail, stderr)
        self.detail = detail
        self.stderr = stderr

    def __str__(self) -> str:
        return f"{self.detail}\n{self.stderr}".rstrip()


async def install(host: Host, bot: Bot, archive: bytes) -> None:
    """Does nothing if that version is there already. Not for two callers with one version at once."""
    folder = bot_folder(host, bot)
    if bot_archive(host, bot).exists():
        return
    if folder.exists():
        remove_tree(folder)
    _unpack(archive, folder)
    if bot.build:
        await _build(host, bot)
    try:
        _make_read_only(folder, runnable=bool(bot.build))
    except (OSError, RecursionError):
        raise BotFailed("Its build left folders that are unreadable or nested too deep.") from None
    # The zip comes last and at one stroke, as the sign that the rest is complete.
    folder.with_suffix(".part").write_bytes(archive)
    folder.with_suffix(".part").replace(bot_archive(host, bot))


async def try_start(host: Host, bot: Bot, limits: Limits) -> None:
    """Raises BotFailed unless the installed bot answers hello."""
    try:
        async with open_pool(host, limits) as pool:
            (player,) = await pool.seat(chairs_for([bot], rotation=0))
    except CannotStart as error:
        raise BotFailed(str(error)) from None
    if isinstance(player, Forfeit):
        check_disk(host)
        raise BotFailed(player.detail, player.stderr)


def _unpack(archive: bytes, folder: Path) -> None:
    folder.mkdir()
    with zipfile.ZipFile(io.BytesIO(archive)) as files:
        for member in files.infolist():
            Path(files.extract(member, folder)).chmod(member.external_attr >> 16 & 0o755)


def _make_read_only(folder: Path, runnable: bool) -> None:
    """A linker makes its output runnable with chmod, which does nothing in a confined build."""
    for path in (*folder.rglob("*"), folder):
        if not path.is_symlink():
            path.chmod(0o555 if runnable else path.stat().st_mode & 0o555)


async def _build(host: Host, bot: Bot) -> None:
    try:
        async with running(host, bot, BUILD_MEMORY_MB, building=True) as build, watching(lambda: [build]):
            build.close_input()
            with trio.move_on_after(BUILD_SECONDS):
                while build.group.status() is None:  # noqa: ASYNC110 (waiting would reap it)
                    await trio.sleep(0 if build.drain_log() else 0.01)
            log, status, ending = build.log_tail(), build.group.status(), build.ending()
    except CannotStart as error:
        raise BotFailed(f"Its build did not start. {error}") from None
    if status != 0:
        check_disk(host)
        raise BotFailed(f"Its build {ending or f'did not end within {BUILD_SECONDS} s'}.", log)

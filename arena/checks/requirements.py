"""Finds which of the packages in a bot's requirements.txt its Python lacks. arena installs none of them."""

import re
from pathlib import PurePath

from arena.bots.bot import PYTHON, Bot
from arena.bots.sources import decoded
from arena.process.host import Host
from arena.process.launch import run_to_exit
from arena.process.workspace import bot_folder

_MOST_BYTES = 64 << 10
_SECONDS = 30
_MEMORY_MB = 512
_NAME = re.compile(r"^[ \t]*([A-Za-z0-9][\w.-]{0,60})[ \t]*(?:[\[<>=!~@#\r\\]|$)", re.MULTILINE | re.ASCII)
_KIT = {"arena", "arena-bot", "arena_bot", "crazy-arena", "crazy_arena", "msgpack"}
_LIST_MISSING = """
import sys
from importlib.metadata import distributions
missing = [name for name in sys.argv[1:] if not any(True for _ in distributions(name=name))]
print("missing:", *missing[:50], file=sys.stderr)
"""


async def missing_requirements(host: Host, bot: Bot) -> list[str]:
    path, python = bot_folder(host, bot) / "requirements.txt", bot.command[0]
    is_python = python == PYTHON or PurePath(python).name.startswith("python")
    if not is_python or path.is_symlink() or not path.is_file():
        return []
    with path.open("rb") as file:
        content = file.read(_MOST_BYTES)
    names = [name for name in _NAME.findall(decoded(content)) if name.lower() not in _KIT]
    # It runs in the sandbox, since a bot's command may name any program.
    lister = (python, "-c", _LIST_MISSING, *dict.fromkeys(names))
    async with run_to_exit(host, bot, _MEMORY_MB, _SECONDS, command=lister) as process:
        _, is_listed, listed = process.log_tail().rpartition("missing:")
    return listed.split() if is_listed else []

"""Freezes a bot's files into a zip, and works out its command and version."""

import hashlib
import io
import json
import re
import zipfile
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from msgspec import Struct

from arena.errors import BadInput
from arena.referee.data import PYTHON, Bot
from arena.text import printable
from arena.tournament.settings import Words, convert, parse_toml

MAX_SNAPSHOT_BYTES = 100 << 20
MAX_SNAPSHOT_FILES = 5000
MAX_DEPTH = 40
_VERSION_DIGITS = 12
# What a results file has beside it, such as cup.db-wal and cup.db.old1.
_COMPANION = re.compile(r"(\.lock|\.new|\.old\d+)?(-wal|-shm|-journal)?\Z")


class Recipe(Struct, frozen=True):
    """How to build and run a bot, as far as its entry in the config or its bot.toml says."""

    command: Words = ()
    build: Words = ()
    args: Words = ()


class File(NamedTuple):
    content: bytes
    executable: bool


class Snapshot(NamedTuple):
    bot: Bot
    archive: bytes


def take_snapshot(name: str, path: Path, recipe: Recipe, private: Sequence[Path] = ()) -> Snapshot:
    """`private` holds resolved paths that must stay out."""
    try:
        if _is_private(path.resolve(), private):
            raise BadInput(f"{path} belongs to the contest itself, and cannot be a bot")
        if path.is_dir():
            files = _read_files(path, _walk(path.resolve(), path.resolve(), private))
            return folder_snapshot(name, files, recipe, str(path))
        if not path.is_file():
            raise BadInput(f"{path} is neither a file nor a folder")
        content = _read_files(path, iter([(path.name, path)]))[path.name].content
    except (PermissionError, FileNotFoundError) as error:
        raise BadInput(f"{error.filename}: {error.strerror}") from None
    return script_snapshot(name, path.name, content, recipe)


def script_snapshot(name: str, filename: str, content: bytes, recipe: Recipe) -> Snapshot:
    # -P keeps a script named random.py from standing in for the module.
    runners = {".py": (PYTHON, "-P"), ".js": ("node",), ".mjs": ("node",)}
    command = recipe.command or (*runners.get(Path(filename).suffix.lower(), ()), f"./{filename}")
    return _pack(name, {filename: File(content, True)}, (*command, *recipe.args), recipe.build)


def folder_snapshot(name: str, files: Mapping[str, File], recipe: Recipe, source: str) -> Snapshot:
    """`files` are by their path within the folder; `source` names the folder in messages."""
    own = Recipe()
    if "bot.toml" in files:
        where = f"{source}/bot.toml"
        own = convert(parse_toml(files["bot.toml"].content, where), Recipe, f"{where}: ")
    command = recipe.command or own.command
    if not command and "main.py" not in files:
        raise BadInput(f"{source} has no main.py, and no bot.toml that gives a command")
    command = (*(command or (PYTHON, "./main.py")), *(recipe.args or own.args))
    return _pack(name, files, command, recipe.build or own.build)


def is_left_out(path: Path, private: Sequence[Path] = ()) -> bool:
    return path.name.startswith(".") or path.name == "__pycache__" or _is_private(path, private)


def check_size(source: object, files: int, size: int) -> None:
    if files > MAX_SNAPSHOT_FILES:
        raise BadInput(f"{source} has more files than the limit of {MAX_SNAPSHOT_FILES:,}")
    if size > MAX_SNAPSHOT_BYTES:
        raise BadInput(f"{source} is larger than the limit of {MAX_SNAPSHOT_BYTES >> 20} MiB")


def _is_private(path: Path, private: Sequence[Path]) -> bool:
    original = Path(_COMPANION.sub("", str(path)))
    return any(path.is_relative_to(each) or original == each for each in private)


def _walk(root: Path, folder: Path, private: Sequence[Path], prefix: str = "") -> Iterator[tuple[str, Path]]:
    """Yields folders too, so that they count towards the limit."""
    if prefix.count("/") > MAX_DEPTH:
        raise BadInput(f"{root} has folders more than {MAX_DEPTH} deep, or links that go in a circle")
    for path in folder.iterdir():
        if is_left_out(path, private):
            continue
        target = _link_target(root, path, private) if path.is_symlink() else path
        yield prefix + path.name, target
        if target.is_dir():
            yield from _walk(root, target, private, f"{prefix}{path.name}/")


def _link_target(root: Path, link: Path, private: Sequence[Path]) -> Path:
    target = link.resolve() if link.exists() else None
    if target and target.is_relative_to(root):
        steps = [step for step in (target, *target.parents) if root in step.parents]
        if not any(is_left_out(step, private) for step in steps):
            return target
    raise BadInput(f"{link} is a link to something outside the bot's own files. Replace it with a copy.")


def _read_files(source: Path, found: Iterator[tuple[str, Path]]) -> dict[str, File]:
    paths, size = {}, 0
    for count, (name, path) in enumerate(found, start=1):
        if printable(name) != name:
            raise BadInput(f"{source} has a file whose name is not plain text: {name}")
        if path.is_file():
            paths[name] = path
            size += path.stat().st_size
        check_size(source, count, size)
    return {name: File(path.read_bytes(), bool(path.stat().st_mode & 0o100)) for name, path in paths.items()}


def _pack(name: str, files: Mapping[str, File], command: tuple[str, ...], build: tuple[str, ...]) -> Snapshot:
    archive, listing = io.BytesIO(), []
    with zipfile.ZipFile(archive, "w") as packed:
        for path, file in sorted(files.items()):
            # A zip made on Windows has no permissions, and a command must be runnable all the same.
            executable = file.executable or f"./{path}" in (command[0], *build[:1])
            member = zipfile.ZipInfo(path)
            member.external_attr = (0o100755 if executable else 0o100644) << 16
            packed.writestr(member, file.content, zipfile.ZIP_DEFLATED, compresslevel=1)
            listing.append([path, executable, hashlib.sha256(file.content).hexdigest()])
    version = hashlib.sha256(json.dumps([listing, command, build]).encode()).hexdigest()[:_VERSION_DIGITS]
    return Snapshot(Bot(name, version, command, build), archive.getvalue())

"""Freezes a bot's files into a zip, and works out its command."""

import errno
import io
import os.path
import zipfile
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from msgspec import Struct
from msgspec.structs import replace

from arena.bots.archives import is_archive, read_archive, without_archive_suffix
from arena.bots.bot import Bot
from arena.bots.contents import (
    MAX_SNAPSHOT_BYTES,
    Content,
    Contents,
    HandIn,
    environment_in,
    is_plain,
    names_in,
    too_large,
)
from arena.bots.finding import Parts, files_in, find_project, find_script, find_start, shared_folder
from arena.bots.layout import wider_layout
from arena.bots.projects import Project, build_output, name_for_javac
from arena.bots.scripts import (
    advice_for,
    check_first_line,
    check_runnable,
    command_for,
    is_only_code,
    is_program,
    is_script,
    saved_wrongly,
)
from arena.bots.sources import Sources
from arena.bots.tree import DiskFolder, File, Folder, disk_file, is_private
from arena.bots.versions import foreign_build_output, sole_script, version_of
from arena.errors import BadInput
from arena.text import printable, shortened
from arena.toml_file import Words, convert, parse_toml

MAX_ARCHIVE_DEPTH = 3
# Any other error in reading is the machine's, and no fault of the hand-in.
_UNREADABLE = {errno.EACCES, errno.EPERM, errno.ENOENT, errno.ENOTDIR, errno.ELOOP, errno.ENAMETOOLONG}
_ZIP_UNIX = 3
_OTHER_ARCHIVES = {b"Rar!\x1a\x07": ".rar", b"7z\xbc\xaf\x27\x1c": ".7z"}


class Recipe(Struct, frozen=True):
    """How to build and run a bot, as far as its entry in the config or its bot.toml says."""

    command: Words = ()
    build: Words = ()
    args: Words = ()

    def names(self) -> frozenset[str]:
        return names_in((*self.command, *self.build, *self.args))


class Snapshot(NamedTuple):
    bot: Bot
    archive: bytes
    """A zip. If the version does not depend on the name of the bot's script, its comment is that name."""
    left_out: tuple[str, ...] = ()
    """What was handed in beside the bot, is a dot-file, or was left by a build. It is not stored."""

    def renamed(self, name: str) -> "Snapshot":
        return self._replace(bot=replace(self.bot, name=name))


def take_snapshot(name: str, path: Path, recipe: Recipe, private: Sequence[Path] = ()) -> Snapshot:
    """Makes a snapshot of a file or a folder. `private` holds resolved paths that must stay out."""
    real, source = Path(os.path.realpath(path)), printable(str(path))
    with refusing_unreadable():
        if is_private(real, private):
            raise BadInput(f"{source} belongs to the contest itself, and cannot be a bot")
        if real.is_dir():
            return _snapshot(
                name, HandIn(DiskFolder(real, private), source, recipe.names(), real.name), recipe
            )
        if not real.is_file():
            raise BadInput(f"{source} is neither a file nor a folder")
        return file_snapshot(name, path.name, disk_file(real), recipe, source)


@contextmanager
def refusing_unreadable() -> Iterator[None]:
    try:
        yield
    except OSError as error:
        if error.errno not in _UNREADABLE:
            raise
        raise BadInput(f"{printable(str(error.filename))}: {error.strerror}") from None


def file_snapshot(name: str, filename: str, file: File, recipe: Recipe, source: str) -> Snapshot:
    """Makes a snapshot of a script, a source file, a program or an archive. `source` names it in messages."""
    if file.size > MAX_SNAPSHOT_BYTES:
        raise too_large(source, environment_in(file))
    if _is_to_unpack(filename, recipe):
        return _snapshot(name, _unpacked(filename, file, source, recipe), recipe, archives=1)
    if not is_plain(filename):
        raise BadInput(f"{source} has a name that is too long, or is not plain text")
    data = file.read()
    if not recipe.command and not recipe.build:
        if not is_script(filename) and not is_program(data):
            alone = HandIn({name_for_javac(filename, data): file._replace(read=lambda: data)}, source)
            if project := find_project(alone):
                return _project_snapshot(name, alone, project, recipe)
        check_runnable(filename, data, source)
    command = (*(recipe.command or command_for(filename)), *recipe.args)
    return _pack(name, {filename: Content(data, True)}, command, recipe.build, source)


def folder_snapshot(name: str, folder: Folder, recipe: Recipe, source: str) -> Snapshot:
    """Makes a snapshot of the bot in a folder. `source` names the folder in messages."""
    return _snapshot(name, HandIn(folder, source, recipe.names()), recipe)


def _is_to_unpack(filename: str, recipe: Recipe) -> bool:
    # A tar that the command or the build names stays packed, since they unpack it themselves.
    return is_archive(filename) and (filename.lower().endswith(".zip") or filename not in recipe.names())


def _unpacked(filename: str, file: File, source: str, recipe: Recipe) -> HandIn:
    data = file.read()
    for mark, suffix in _OTHER_ARCHIVES.items():
        if data.startswith(mark):
            raise BadInput(f"{source} is really a {suffix} file. {advice_for([f'renamed{suffix}'])}")
    return HandIn(read_archive(data, source), source, recipe.names(), without_archive_suffix(filename))


def _snapshot(name: str, hand_in: HandIn, recipe: Recipe, archives: int = 0) -> Snapshot:
    """Finds the bot in a hand-in, and packs it. `archives` is how many have been unpacked to get here."""
    if recipe.command:
        # The command's paths start at the folder that was named, or at the one that was packed.
        folder = shared_folder(hand_in) if archives else ()
        return _packed_folder(name, hand_in, folder, _with_bot_toml(hand_in, folder, recipe))
    start = find_start(hand_in)
    if not isinstance(start, Project):
        if _is_to_unpack(start[-1], recipe):
            return _inner_snapshot(name, hand_in, start, recipe, archives + 1)
        recipe = _with_bot_toml(hand_in, start[:-1], recipe)
        if recipe.command:
            return _packed_folder(name, hand_in, start[:-1], recipe)
        if start[-1] == "bot.toml":
            start = find_script(hand_in, start[:-1])
    if isinstance(start, Project):
        return _project_snapshot(name, hand_in, start, recipe)
    return _script_snapshot(name, hand_in, start, recipe)


def _inner_snapshot(name: str, hand_in: HandIn, archive: Parts, recipe: Recipe, archives: int) -> Snapshot:
    if archives > MAX_ARCHIVE_DEPTH:
        raise BadInput(
            f"{hand_in.source} has archives more than {MAX_ARCHIVE_DEPTH} deep. Send the innermost one."
        )
    try:
        inner = _unpacked(archive[-1], hand_in.file(archive), _within(hand_in, archive), recipe)
        snapshot = _snapshot(name, inner, recipe, archives)
    except BadInput:
        if project := find_project(hand_in):  # The archive is the project's data.
            return _project_snapshot(name, hand_in, project, recipe)
        raise
    return snapshot._replace(left_out=(*snapshot.left_out, *_beside(hand_in, archive)))


def _project_snapshot(name: str, hand_in: HandIn, project: Project, recipe: Recipe) -> Snapshot:
    folder = _parts(project.folder)
    recipe = Recipe(project.command, recipe.build or project.build, recipe.args)
    output = build_output(project, ["/".join(path) for path in files_in(hand_in, folder)])
    if mistake := saved_wrongly(project.start, hand_in.file(_parts(project.start)).read()):
        raise BadInput(f"{_within(hand_in, _parts(project.start))} {mistake}")
    snapshot = _packed_folder(name, hand_in._replace(unwanted=output), folder, recipe)
    return snapshot._replace(left_out=(*snapshot.left_out, *sorted(output)))


def _script_snapshot(name: str, hand_in: HandIn, script: Parts, recipe: Recipe) -> Snapshot:
    folder, filename = script[:-1], script[-1]
    layout = None
    if not recipe.build:
        check_runnable(filename, hand_in.file(script).read(), _within(hand_in, script))
        layout = wider_layout(Sources(hand_in), "/".join(script)) if is_script(filename) else None
    folder = _parts(layout.folder) if layout else folder
    contents = hand_in._replace(used=recipe.names()).contents(folder)
    command = command_for(filename, filename == "main.py" or not is_only_code(filename, contents))
    if layout:
        command = layout.command
        if package := layout.package:
            contents = {package: None} | {f"{package}/{path}": item for path, item in contents.items()}
    snapshot = _pack(name, contents, (*command, *recipe.args), recipe.build, hand_in.source)
    return snapshot._replace(
        left_out=(*snapshot.left_out, *_beside(hand_in, folder), *_hidden(hand_in, folder))
    )


def _packed_folder(name: str, hand_in: HandIn, folder: Parts, recipe: Recipe) -> Snapshot:
    contents = hand_in._replace(used=recipe.names()).contents(folder)
    snapshot = _pack(name, contents, (*recipe.command, *recipe.args), recipe.build, hand_in.source)
    return snapshot._replace(
        left_out=(*snapshot.left_out, *_beside(hand_in, folder), *_hidden(hand_in, folder))
    )


def _hidden(hand_in: HandIn, folder: Parts) -> Iterator[str]:
    """Yields the dot-files that are left out of a folder, at any depth."""
    yield from hand_in.dot_files(folder)
    for name, node in sorted(hand_in.listing(folder).items(), key=lambda pair: pair[0]):
        if isinstance(node, Mapping):
            yield from _hidden(hand_in, (*folder, name))


def _beside(hand_in: HandIn, path: Parts) -> Iterator[str]:
    """Yields what lies beside a path, and beside each folder on the way to it."""
    for depth, taken in enumerate(path):
        yield from hand_in.dot_files(path[:depth])
        for name, node in sorted(hand_in.listing(path[:depth]).items(), key=lambda pair: pair[0]):
            if name != taken:
                yield "/".join((*path[:depth], name)) + "/" * isinstance(node, Mapping)


def _parts(path: str) -> Parts:
    return tuple(path.split("/")) if path else ()


def _with_bot_toml(hand_in: HandIn, folder: Parts, recipe: Recipe) -> Recipe:
    if "bot.toml" not in hand_in.listing(folder):
        return recipe
    path = (*folder, "bot.toml")
    where = _within(hand_in, path)
    own = convert(parse_toml(hand_in.file(path).read(), where), Recipe, f"{where}: ")
    return Recipe(recipe.command or own.command, recipe.build or own.build, recipe.args or own.args)


def _within(hand_in: HandIn, path: Parts) -> str:
    return f"{hand_in.source}/{printable(shortened('/'.join(path)))}"


def _pack(name: str, contents: Contents, command: Words, build: Words, source: str) -> Snapshot:
    leftovers = foreign_build_output(contents, command, build)
    contents = {path: content for path, content in contents.items() if path not in leftovers}
    files = {path: content for path, content in contents.items() if content}
    for path, content in files.items():
        is_run = not {path, f"./{path}"}.isdisjoint(word for word in (command[0], *build[:1]) if "/" in word)
        # A build may mend or replace the file that the command runs.
        if is_run and (not build or build[0].endswith(path)):
            check_first_line(content.data, source if len(files) == 1 else f"{source}: {path}")
        # Windows has no permissions, and a program must be runnable all the same.
        if f"./{path}" in (command[0], *build[:1]) or len(files) == 1 or is_program(content.data):
            contents[path] = content._replace(executable=True)
    archive = io.BytesIO()
    with zipfile.ZipFile(archive, "w") as packed:
        packed.comment = (sole_script(contents, command, build) or "").encode()
        for path, item in sorted(contents.items()):
            member = zipfile.ZipInfo(path if item else f"{path}/")
            member.create_system = _ZIP_UNIX
            member.external_attr = (0o40755 if not item else 0o100755 if item.executable else 0o100644) << 16
            packed.writestr(member, item.data if item else b"", zipfile.ZIP_DEFLATED, compresslevel=1)
    bot = Bot(name, version_of(contents, command, build), command, build)
    return Snapshot(bot, archive.getvalue(), tuple(leftovers))

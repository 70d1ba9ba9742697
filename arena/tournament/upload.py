"""Makes a snapshot of a bot that comes as one file: a script, or a zip of a folder."""

import stat
import zipfile
import zlib
from io import BytesIO
from pathlib import Path, PurePosixPath, PureWindowsPath

from arena.errors import BadInput
from arena.text import printable, shortened
from arena.tournament.snapshot import (
    MAX_DEPTH,
    MAX_SNAPSHOT_FILES,
    File,
    Recipe,
    Snapshot,
    check_size,
    folder_snapshot,
    is_left_out,
    script_snapshot,
)

_CLUTTER = {"__macosx", "thumbs.db", "desktop.ini"}
_MAX_NAME_BYTES = 255
_MAX_PATH_BYTES = 2048
# Left-out files, such as those of .git, may be many. This bounds the work of merely listing them.
_MOST_MEMBERS = 20 * MAX_SNAPSHOT_FILES
_MEMBER_MARK = b"PK\x01\x02"
_NO_RECIPE = Recipe()


def is_zip(filename: str) -> bool:
    return filename.lower().endswith(".zip")


def upload_snapshot(name: str, filename: str, content: bytes, recipe: Recipe = _NO_RECIPE) -> Snapshot:
    filename = PureWindowsPath(filename).name
    if filename.startswith(".") or not _is_plain(filename):
        raise BadInput(f"{shortened(repr(filename))} is not a name that a bot's file can have")
    check_size(filename, 1, len(content))
    if not is_zip(filename):
        return script_snapshot(name, filename, content, recipe)
    files = _without_top_folders(_unzip(content, filename))
    if len(files) == 1 and not files.keys() & {"main.py", "bot.toml"}:
        ((script, file),) = files.items()
        return script_snapshot(name, script, file.content, recipe)
    return folder_snapshot(name, files, recipe, filename)


def _unzip(content: bytes, source: str) -> dict[str, File]:
    if content.count(_MEMBER_MARK) > _MOST_MEMBERS:
        check_size(source, _MOST_MEMBERS, 0)
    try:
        with zipfile.ZipFile(BytesIO(content)) as archive:
            members = _members(archive, source)
            check_size(source, len(members), sum(member.file_size for member in members.values()))
            return {path: _read(archive, member) for path, member in members.items()}
    except (zipfile.BadZipFile, zlib.error, EOFError, ValueError, NotImplementedError) as error:
        raise BadInput(f"{source} is not a zip that can be read: {error}") from None


def _read(archive: zipfile.ZipFile, member: zipfile.ZipInfo) -> File:
    # With a size, no more is unpacked than the member declared, whatever it really holds.
    with archive.open(member) as file:
        return File(file.read(member.file_size + 1), bool(member.external_attr >> 16 & stat.S_IXUSR))


def _members(archive: zipfile.ZipFile, source: str) -> dict[str, zipfile.ZipInfo]:
    members: dict[str, zipfile.ZipInfo] = {}
    for member in archive.infolist():
        written = member.filename.replace("\\", "/")
        path, where = PurePosixPath(written), f"{source} holds {shortened(printable(written))}, which"
        if path.is_absolute() or ".." in path.parts or PureWindowsPath(written).is_absolute():
            raise BadInput(f"{where} points outside the zip")
        if written.endswith("/") or any(map(_is_clutter, path.parts)):
            continue
        if not 0 < len(path.parts) <= MAX_DEPTH or len(written.encode()) > _MAX_PATH_BYTES:
            raise BadInput(f"{where} has no name, or lies too deep")
        if not all(map(_is_plain, path.parts)):
            raise BadInput(f"{where} has a name that is too long, or is not plain text")
        if stat.S_ISLNK(member.external_attr >> 16):
            raise BadInput(f"{where} is a link. Replace it with a copy.")
        if member.flag_bits & 1:
            raise BadInput(f"{where} has a password. Zip it without one.")
        if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
            raise BadInput(f"{where} is compressed in an unusual way. Zip it with the default, deflate.")
        if members.setdefault(str(path), member) is not member:
            raise BadInput(f"{where} is there twice")
    folders = {str(folder) for name in members for folder in PurePosixPath(name).parents}
    for name in members.keys() & folders:
        raise BadInput(f"{source} holds {shortened(name)} both as a file and as a folder")
    return members


def _without_top_folders(files: dict[str, File]) -> dict[str, File]:
    while len({path.partition("/")[0] for path in files}) == 1 and all("/" in path for path in files):
        files = {path.partition("/")[2]: file for path, file in files.items()}
    return files


def _is_clutter(name: str) -> bool:
    return is_left_out(Path(name)) or name.lower() in _CLUTTER


def _is_plain(name: str) -> bool:
    return printable(name) == name and 0 < len(name.encode()) <= _MAX_NAME_BYTES

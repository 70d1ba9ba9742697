"""What the files that arena keeps have in common: whole writes and format versions."""

import os
import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TypeVar
from urllib.parse import quote

import msgspec

from arena.errors import BadFile
from arena.system.files import move_into_place


class Versioned(msgspec.Struct):
    format: int


_Stored = TypeVar("_Stored", bound=Versioned)


def replace_file(path: Path, content: bytes, mode: int = 0o666) -> None:
    with replacing(path, mode) as draft:
        draft.write_bytes(content)


@contextmanager
def replacing(path: Path, mode: int = 0o666) -> Iterator[Path]:
    """Yields a draft to fill. A reader, or a crash, finds the old content or the new and nothing between."""
    draft = path.with_name(f".{secrets.token_hex(8)}.draft")
    try:
        draft.touch(mode, exist_ok=False)
        yield draft
        move_into_place(draft, path)
    finally:
        draft.unlink(missing_ok=True)


def relative_path(path: Path, start: Path) -> str:
    """Writes the way from a folder to a path as on every system. To another drive, it is the whole path."""
    path, start = path.resolve(), start.resolve()
    return (Path(os.path.relpath(path, start)) if path.drive == start.drive else path).as_posix()


def sqlite_uri(path: Path, options: str) -> str:
    """Names a file for SQLite. `as_uri` would give one on a Windows share a host, which SQLite refuses."""
    return f"file:{quote(os.fsencode(path.resolve()))}?{options}"


def decode_versioned(content: bytes, kind: type[_Stored], newest: int, path: Path) -> _Stored:
    check_format(path, msgspec.json.decode(content, type=Versioned).format, newest)
    return msgspec.json.decode(content, type=kind)


def check_format(path: Path, version: int, newest: int) -> None:
    if version > newest:
        raise BadFile(
            f"{path} comes from a newer arena (format {version}; this one reads {newest}). Upgrade."
        )

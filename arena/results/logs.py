"""Keeps SQLite from applying a log to a file that it does not belong to.

SQLite takes whatever is called `cup.db-wal` or `cup.db-journal` for the log of `cup.db`, and a log does not
name its file. So a log that a killed program left is first tried on a copy. This serves any SQLite file that
is changed only after `begin_log`. The offsets are those of https://sqlite.org/fileformat2.html.
"""

import hashlib
import os
import shutil
import sqlite3
import tempfile
import threading
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from itertools import islice
from pathlib import Path
from typing import BinaryIO, NamedTuple

from arena.errors import BadFile
from arena.files import sqlite_uri
from arena.system.files import lock_bytes

Lasting = Callable[[sqlite3.Connection], Sequence[Iterable[object]]]
"""Reads the lists in a file that only ever grow at their ends. They tell it from any other file."""

_LOGS = ("-wal", "-journal")
_HEADER_BYTES = 100
_SQLITE_LOCKS = 1 << 30, 512  # These are the start and the length of the bytes that SQLite locks.

_connections = Counter[tuple[int, int]]()
"""How often this process has each file open, by device and inode."""
_connections_lock = threading.Lock()


class _Header(NamedTuple):
    """The start of a file's first page."""

    page_size: int
    uses_wal: bool
    changes: int
    """A transaction raises this counter by 1 at most, and one that turns the log on or off always does."""
    pages: int


@contextmanager
def guarded(path: Path, lasting: Lasting) -> Iterator[None]:
    """Refuses a file that has another's log beside it. Open and close the connection inside this block."""
    path = path.resolve()
    status = path.stat()
    inode = status.st_dev, status.st_ino
    with _connections_lock:
        # A file that we have open is already checked, and to read it directly would drop SQLite's locks.
        if not _connections[inode] and _logs_beside(path):
            _check(path, lasting)
        _connections[inode] += 1
    try:
        yield
    finally:
        with _connections_lock:
            _connections[inode] -= 1


def begin_log(db: sqlite3.Connection) -> None:
    """Sends changes to a write-ahead log, and puts the file's header first in it for `guarded` to compare."""
    (version,) = db.execute("PRAGMA user_version").fetchone()
    db.executescript(f"PRAGMA journal_mode=WAL; PRAGMA synchronous=NORMAL; PRAGMA user_version={version}")


def _logs_beside(path: Path) -> dict[str, Path]:
    """Finds the logs that are not empty, by their suffixes."""
    logs = {}
    for suffix in _LOGS:
        with suppress(FileNotFoundError):
            if (log := Path(f"{path}{suffix}")).stat().st_size:
                logs[suffix] = log
    return logs


def _check(path: Path, lasting: Lasting) -> None:
    with (
        path.open("r+b" if os.access(path, os.W_OK) else "rb") as file,
        tempfile.TemporaryDirectory() as folder,
    ):
        if file.writable() and not _lock_others_out(file):
            return
        modified, copy = os.fstat(file.fileno()).st_mtime_ns, Path(folder, "copy")
        if not (logs := _logs_beside(path)):
            return
        for suffix, log in logs.items():
            with suppress(FileNotFoundError):
                shutil.copyfile(log, f"{copy}{suffix}")
        with copy.open("wb") as target:
            shutil.copyfileobj(file, target)
        # A file that we may only read cannot be locked. If it has just changed, a run is using the log.
        if os.fstat(file.fileno()).st_mtime_ns == modified and not _logs_fit(copy, lasting):
            names = " and ".join(log.name for log in logs.values())
            raise BadFile(
                f"{path} has another file's log beside it, or is damaged. Nothing was changed. If you have "
                f"put a backup in place, move {names} out of that folder, and run the command again."
            )


def _lock_others_out(file: BinaryIO) -> bool:
    """Takes SQLite's locks until the file is closed. Returns False if a program is using the file."""
    # Checks take turns on a byte that SQLite never locks, so that none mistakes another for such a program.
    return lock_bytes(file, sum(_SQLITE_LOCKS), 1, wait=True) and lock_bytes(file, *_SQLITE_LOCKS, wait=False)


def _logs_fit(copy: Path, lasting: Lasting) -> bool:
    """Applies the logs to the copy, and returns whether it is then sound and has all that it had."""
    logs, header = _logs_beside(copy), _header(copy)
    if "-wal" in logs and not _wal_follows(header, logs["-wal"]):
        return False
    # SQLite reads a file that is called immutable without its logs.
    with closing(sqlite3.connect(sqlite_uri(copy, "immutable=1"), uri=True)) as db:
        # A program that was killed while it wrote to the file left one that only its own log makes sound.
        was_sound = _is_sound(db)
        before = [_digest(rows) for rows in lasting(db)] if was_sound else []
    body = _body_hash(copy) if was_sound and "-journal" in logs else None
    with closing(sqlite3.connect(copy)) as db:
        if not _is_sound(db) or any(
            _digest(islice(rows, count)) != (count, digest)
            for (count, digest), rows in zip(before, lasting(db), strict=False)
        ):
            return False
    # Our only journals are from turning the log on or off, which changes nothing but the header.
    return body is None or (body == _body_hash(copy) and header.changes - _header(copy).changes in (0, 1))


def _wal_follows(header: _Header, wal: Path) -> bool:
    """Tells whether the log takes up where the file stands, which that of another run does not."""
    changes, lengths = [], set()
    with wal.open("rb") as log:
        start = log.read(32)
        size, salts = 24 + header.page_size, start[16:24]
        # Frames with other salts are left from an earlier log.
        while len(frame := log.read(size)) == size and frame[8:16] == salts:
            lengths.add(_number(frame, 4))  # The file's length after a commit, and 0 in other frames.
            if _number(frame, 0) == 1:
                changes.append(_parse_header(frame[24:]).changes)
    if not changes:  # The first page holds the file's length, so this log has left that as it was.
        return header.uses_wal and lengths <= {0, header.pages}
    return header.uses_wal and changes[0] - 1 <= header.changes <= max(changes)


def _body_hash(path: Path) -> bytes:
    """Hashes the pages that are in use, without the header."""
    header, digest = _header(path), hashlib.sha256()
    with path.open("rb") as file:
        digest.update(file.read(header.page_size)[_HEADER_BYTES:])
        for _ in range(header.pages - 1):
            digest.update(file.read(header.page_size))
    return digest.digest()


def _header(path: Path) -> _Header:
    with path.open("rb") as file:
        return _parse_header(file.read(_HEADER_BYTES))


def _parse_header(page: bytes) -> _Header:
    return _Header(int.from_bytes(page[16:18]), page[18:20] == b"\2\2", _number(page, 24), _number(page, 28))


def _number(data: bytes, offset: int) -> int:
    return int.from_bytes(data[offset : offset + 4])


def _is_sound(db: sqlite3.Connection) -> bool:
    try:
        is_intact = db.execute("PRAGMA integrity_check(1)").fetchall() == [("ok",)]
        return is_intact and not db.execute("PRAGMA foreign_key_check").fetchone()
    except (sqlite3.DatabaseError, UnicodeDecodeError) as error:
        if getattr(error, "sqlite_errorcode", 0) & 0xFF in (sqlite3.SQLITE_FULL, sqlite3.SQLITE_IOERR):
            raise  # Trouble with the temporary folder says nothing about the file.
        return False


def _digest(rows: Iterable[object]) -> tuple[int, int]:
    """Counts the rows and hashes them in order, since they may be too many to keep."""
    count = digest = 0
    for row in rows:
        count, digest = count + 1, hash((digest, row))
    return count, digest

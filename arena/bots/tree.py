"""Files and folders in one form, on disk or in an archive. No file is read until it is asked for."""

import os
import posixpath
import re
import stat
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import cached_property
from itertools import islice
from pathlib import Path
from typing import BinaryIO, NamedTuple

from arena.errors import BadInput

MAX_LISTED = 100_000
"""Files that are left out, such as those of .git, may be many. This bounds the work of listing them."""
# What a results file has beside it, such as cup.db-wal and cup.db.old1.
_COMPANION = re.compile(r"(\.lock|\.new|\.old\d+)?(-wal|-shm|-journal)?\Z")


class File(NamedTuple):
    size: int
    executable: bool
    read: Callable[[], bytes]
    open: Callable[[], BinaryIO] | None = None
    """Gives it as a stream, if it is not in memory already."""


class Link(NamedTuple):
    target: str
    """A path from the top of the tree. It begins with `..` or `/` if it leads outside."""


class Unusable(NamedTuple):
    """A member of an archive that cannot be unpacked, which matters only if it is wanted."""

    reason: str


Folder = Mapping[str, "Node"]
Node = File | Link | Unusable | Folder


class DiskFolder(Mapping[str, Node]):
    """A folder on disk, without the paths in `private`. Those and `path` must be resolved."""

    def __init__(self, path: Path, private: Sequence[Path] = (), top: Path | None = None) -> None:
        self._path, self._private, self._top = path, private, top or path

    def __getitem__(self, name: str) -> Node:
        return self._nodes[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._nodes)

    def __len__(self) -> int:
        return len(self._nodes)

    @cached_property
    def _nodes(self) -> dict[str, Node]:
        with os.scandir(self._path) as listing:
            paths = [Path(entry) for entry in islice(listing, MAX_LISTED + 1)]
        if len(paths) > MAX_LISTED:
            raise too_many_to_list(str(self._path))
        nodes: dict[str, Node] = {}
        for path in paths:
            if is_private(path, self._private):
                continue
            status = path.lstat()
            if stat.S_ISLNK(status.st_mode):
                nodes[path.name] = _link(Path(os.path.realpath(path)), self._top)
            elif stat.S_ISDIR(status.st_mode):
                nodes[path.name] = DiskFolder(path, self._private, self._top)
            elif stat.S_ISREG(status.st_mode):
                nodes[path.name] = disk_file(path)
        return nodes


class Subtree(Mapping[str, Node]):
    """A folder as the top of a tree of its own. Its links still start from the old top, above `path`."""

    def __init__(self, folder: Folder, path: str) -> None:
        self._folder, self._path = folder, path

    def __getitem__(self, name: str) -> Node:
        node = self._folder[name]
        if isinstance(node, Link):
            target, top = posixpath.normpath(node.target), posixpath.normpath(self._path) + "/"
            return Link(target.removeprefix(top) if target.startswith(top) else "..")
        return Subtree(node, self._path) if isinstance(node, Mapping) else node

    def __iter__(self) -> Iterator[str]:
        return iter(self._folder)

    def __len__(self) -> int:
        return len(self._folder)


def _link(target: Path, top: Path) -> Link:
    return Link(target.relative_to(top).as_posix() if target.is_relative_to(top) else "..")


def disk_file(path: Path) -> File:
    status = path.stat()
    return File(status.st_size, bool(status.st_mode & stat.S_IXUSR), path.read_bytes, lambda: path.open("rb"))


def is_private(path: Path, private: Sequence[Path]) -> bool:
    original = Path(_COMPANION.sub("", str(path)))
    return any(path.is_relative_to(each) or original == each for each in private)


class TooManyFiles(BadInput):
    pass


def too_many_to_list(source: str) -> BadInput:
    return TooManyFiles(
        f"{source} holds more than {MAX_LISTED:,} files and folders. Send the bot's own alone, "
        "without any .venv or .git folder."
    )

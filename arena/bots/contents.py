"""Which files of a bot's folder go into its snapshot, and the limits on them."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from itertools import islice
from typing import Literal, NamedTuple

from arena.bots.archives import open_zip, reading
from arena.bots.tree import File, Folder, Link, Node, Unusable
from arena.errors import BadInput
from arena.text import printable, shortened

MAX_SNAPSHOT_BYTES = 100 << 20
MAX_SNAPSHOT_FILES = 5000
MAX_DEPTH = 40
# A zip within a zip is unpacked, and thrown away, as far as its list of files at the end.
_LARGEST_LISTED_BYTES = 1 << 30
_MAX_NAME_BYTES = 255
_MAX_PATH_BYTES = 2048
_MAX_LINK_STEPS = 4 * MAX_DEPTH
_CLUTTER = {"__pycache__", "__macosx", "thumbs.db", "desktop.ini"}
# Systems, editors and other tools make these dot-files, and no bot misses them.
_TOOLS_OWN = re.compile(
    r"\.(?:_.*|git.*|hg.*|svn|DS_Store|idea|vs|vscode|settings|project|classpath|gradle|mvn|clang.*|venv"
    r"|editorconfig|python-version|ipynb_checkpoints|coverage|tox|.*cache|.*\.sw[op])"
)
# What `python -m venv .` makes beside the bot's own files.
_VENV_PARTS = {"pyvenv.cfg", "bin", "include", "lib", "lib64", "share", "Include", "Lib", "Scripts"}


class Content(NamedTuple):
    data: bytes
    executable: bool


Contents = Mapping[str, Content | None]
"""By path within the bot's folder. None stands for a folder."""


class HandIn(NamedTuple):
    """The files that someone gave, of which the bot's folder may be only a part."""

    top: Folder
    source: str
    """Its name in messages."""
    used: frozenset[str] = frozenset()
    """The names that the bot's command uses. An environment among them is kept."""
    name: str = ""
    """That of its top folder, which its code may import as a package."""
    unwanted: frozenset[str] = frozenset()
    """The paths of files and folders that are left out, besides those that always are."""

    def kind(self, path: str) -> Literal["file", "folder"] | None:
        """Says what is kept at a path with slashes. A link counts as a file."""
        parts, trail = path.split("/"), [self.top]
        for depth, name in enumerate(parts):
            if name not in trail[-1] or not self._keeps(parts[:depth], trail, name):
                return None
            if not isinstance(node := trail[-1][name], Mapping):
                return "file" if depth == len(parts) - 1 else None
            trail.append(node)
        return "folder"

    def listing(self, path: Sequence[str]) -> dict[str, Node]:
        """Returns what is kept of the folder at `path`, with its links not yet followed."""
        trail = self._trail(path)
        return {name: node for name, node in trail[-1].items() if self._keeps(path, trail, name)}

    def dot_files(self, path: Sequence[str]) -> Iterator[str]:
        """Yields the paths of the author's own dot-files that are left out of the folder at `path`."""
        trail = self._trail(path)
        for name in sorted(trail[-1]):
            if name.startswith(".") and not _TOOLS_OWN.fullmatch(name) and not self._keeps(path, trail, name):
                yield "/".join((*path, name)) + "/" * isinstance(trail[-1][name], Mapping)

    def contents(self, path: Sequence[str] = ()) -> Contents:
        """Reads the folder at `path`, once it is known to be within the limits."""
        found = dict(islice(self._walk(path, ""), MAX_SNAPSHOT_FILES + 1))
        if len(found) > MAX_SNAPSHOT_FILES:
            name, _ = Counter(each.partition("/")[0] for each in found).most_common(1)[0]
            most = f" The largest part that was counted is {name}/." if found[name] is None else ""
            raise BadInput(
                f"{self.source} has more files than the limit of {MAX_SNAPSHOT_FILES:,}, counting folders."
                f"{most} Take out what the bot does not need."
            )
        sizes: Counter[str] = Counter()
        for name, file in found.items():
            sizes["".join(name.partition("/")[:2])] += file.size if file else 0
        if sizes.total() > MAX_SNAPSHOT_BYTES:
            parts = (f"{name} ({size / 2**20:,.0f} MiB)" for name, size in sizes.most_common(3) if size >> 20)
            raise too_large(self.source, ", ".join(parts))
        return {name: file and Content(file.read(), file.executable) for name, file in found.items()}

    def file(self, path: Sequence[str]) -> File:
        node, _ = self._followed(path)
        if not isinstance(node, File):
            raise self._refusal(path, "should be a file, and is a folder")
        if node.size > MAX_SNAPSHOT_BYTES:
            size = f"{printable(path[-1])} ({node.size / 2**20:,.0f} MiB)"
            raise too_large(self.source, environment_in(node) or size)
        return node

    def _trail(self, path: Sequence[str]) -> list[Folder]:
        """Returns the folders from the top down to the one at `path`."""
        trail = [self.top]
        for name in path:
            folder = trail[-1][name]
            assert isinstance(folder, Mapping)
            trail.append(folder)
        return trail

    def _keeps(self, path: Sequence[str], trail: Sequence[Folder], name: str) -> bool:
        folder = trail[-1]
        if self.unwanted and "/".join((*path, name)) in self.unwanted:
            return False
        if path and path[-1] == ".cargo":
            return name in ("config", "config.toml")  # The rest of it may hold a password.
        if name == ".cargo":
            return "Cargo.toml" in folder and isinstance(folder[name], Mapping)
        if name.startswith("."):
            # Cargo checks every file of a vendored crate, dot-files too, against the crate's checksums.
            in_crate = any(".cargo-checksum.json" in each for each in trail)
            return in_crate and name not in (".git", ".DS_Store") and not name.startswith("._")
        if is_clutter(name):
            return False
        if "pyvenv.cfg" in folder and name in _VENV_PARTS:
            return not self.used.isdisjoint(("bin", *path[-1:]))
        node = folder[name]
        if isinstance(node, Mapping) and _is_environment(node):
            return "main.py" in node or "bot.toml" in node or name in self.used
        return True

    def _walk(self, path: Sequence[str], prefix: str) -> Iterator[tuple[str, File | None]]:
        if prefix.count("/") > MAX_DEPTH:
            raise BadInput(
                f"{self.source} has folders more than {MAX_DEPTH} deep, or links that go in a circle"
            )
        for name in sorted(self.listing(path)):
            if not is_plain(name) or len((prefix + name).encode()) > _MAX_PATH_BYTES:
                raise self._refusal((*path, name), "has a name that is too long, or is not plain text")
            node, real = self._followed((*path, name))
            yield prefix + name, node if isinstance(node, File) else None
            if not isinstance(node, File):
                yield from self._walk(real, f"{prefix}{name}/")

    def _followed(self, path: Sequence[str]) -> tuple[File | Folder, Sequence[str]]:
        """Follows any links, and returns what is at `path` and where that really is."""
        real, trail, ahead = list(path[:-1]), self._trail(path[:-1]), [path[-1]]
        for _ in range(_MAX_LINK_STEPS):
            name = ahead.pop(0)
            if name not in trail[-1] or not self._keeps(real, trail, name):
                break
            node = trail[-1][name]
            if isinstance(node, Unusable):
                raise self._refusal((*real, name), node.reason)
            if isinstance(node, Link):
                real, trail, ahead = [], [self.top], node.target.split("/") + ahead
            elif not ahead:
                return node, (*real, name)
            elif isinstance(node, File):
                break
            else:
                real.append(name)
                trail.append(node)
        advice = "Replace it with a copy."
        if path[-1].startswith("python"):
            advice = (
                "A bot cannot bring its own Python. Take that environment out of its folder and its command."
            )
        raise self._refusal(path, f"is a link to something outside the bot's own files. {advice}")

    def _refusal(self, path: Sequence[str], reason: str) -> BadInput:
        return BadInput(f"{self.source} holds {printable(shortened('/'.join(path)))}, which {reason}")


def names_in(words: Sequence[str]) -> frozenset[str]:
    """Returns the files and folders that a command may mean, leaving out those in absolute paths."""
    paths = (path for word in words for path in (word, *re.split(r"[\s=:;'\"]", word)))
    return frozenset(name for path in paths if not path.startswith("/") for name in path.split("/"))


def is_clutter(name: str) -> bool:
    return name.startswith(".") or name.lower() in _CLUTTER


def is_plain(name: str) -> bool:
    return (
        len(name) <= _MAX_NAME_BYTES and printable(name) == name and 0 < len(name.encode()) <= _MAX_NAME_BYTES
    )


def environment_in(file: File) -> str:
    """Names the largest virtual environment in a zip that is too large to unpack, if it has one."""
    if not file.open or file.size > _LARGEST_LISTED_BYTES:
        return ""
    with suppress(BadInput), reading("", "zip"), file.open() as stream:
        sizes = Counter(dict(_environments(open_zip(stream, ""), ())))
        for name, size in sizes.most_common(1):
            folder = f"{printable(shortened(name))}/ ({size / 2**20:,.0f} MiB)"
            return f"the virtual environment {folder}, which arena does not use"
    return ""


def _is_environment(folder: Folder) -> bool:
    return "pyvenv.cfg" in folder or "conda-meta" in folder


def _environments(folder: Folder, path: tuple[str, ...]) -> Iterator[tuple[str, int]]:
    for name, node in folder.items():
        if isinstance(node, Mapping) and _is_environment(node):
            yield "/".join((*path, name)), _size(node, MAX_DEPTH)
        elif isinstance(node, Mapping) and len(path) < MAX_DEPTH:
            yield from _environments(node, (*path, name))


def _size(node: Node, depth: int) -> int:
    if isinstance(node, Mapping) and depth:
        return sum(_size(each, depth - 1) for each in node.values())
    return node.size if isinstance(node, File) else 0


def too_large(source: str, parts: str = "") -> BadInput:
    cause = f", because of {parts}" if parts else ""
    return BadInput(
        f"{source} is larger than the limit of {MAX_SNAPSHOT_BYTES >> 20} MiB{cause}. "
        f"Take out what the bot does not need{'' if parts else ', such as a .venv or .git folder'}."
    )

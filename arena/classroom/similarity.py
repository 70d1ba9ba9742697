"""The entrants' source, for finding out who copied."""

import hashlib
import itertools
import re
import zipfile
from codecs import BOM_UTF8
from collections import defaultdict
from collections.abc import Iterable, Iterator
from io import BytesIO
from pathlib import Path

from arena.bots.scripts import suffix_of
from arena.errors import BadInput
from arena.registry.registry import Registry

_CODE = re.compile(r"\.(py|[cm]?js|ts|c|cc|cpp|h|hpp|rs|go|java|kt|cs|hs|rb|pl|lua|jl|sh)")
_MAX_FOLDER_BYTES = 200


def identical_code(registry: Registry) -> list[list[str]]:
    """Groups the entries' names, ignoring file names, line ends, blank lines and files that are not code."""
    names = defaultdict(list)
    for name, archive in _entered_archives(registry):
        names[code_fingerprint(archive)].append(name)
    return [group for group in names.values() if len(group) > 1]


def _entered_archives(registry: Registry) -> Iterator[tuple[str, bytes]]:
    for entrant in registry.entrants():
        if entrant.entry:
            yield entrant.name, registry.snapshot(entrant, entrant.entry.version).archive


def code_fingerprint(archive: bytes) -> frozenset[bytes]:
    with zipfile.ZipFile(BytesIO(archive)) as packed:
        files = [name for name in packed.namelist() if not name.endswith("/")]
        code = [name for name in files if _CODE.fullmatch(suffix_of(name))]
        return _fingerprint(map(packed.read, code or files))


def files_fingerprint(files: Iterable[Path]) -> frozenset[bytes]:
    """Returns the fingerprint that a bot made of these files would have."""
    return _fingerprint(file.read_bytes() for file in files if _CODE.fullmatch(file.suffix))


def _fingerprint(contents: Iterable[bytes]) -> frozenset[bytes]:
    return frozenset(map(_digest, contents)) - {_digest(b"")}


def _digest(content: bytes) -> bytes:
    lines = filter(None, map(bytes.rstrip, content.removeprefix(BOM_UTF8).splitlines()))
    return hashlib.sha256(b"\n".join(lines)).digest()


def extract_sources(registry: Registry, output: Path) -> int:
    """Makes a folder in `output` for each entrant. Returns how many."""
    if output.exists() and (not output.is_dir() or any(output.iterdir())):
        raise BadInput(f"--extract needs a new or empty folder, so that nothing is overwritten: not {output}")
    output.mkdir(mode=0o700, parents=True, exist_ok=True)
    taken: set[str] = set()
    for name, archive in _entered_archives(registry):
        plain = _folder_name(name)
        choices = itertools.chain([plain], (f"{plain} ({number})" for number in itertools.count(2)))
        folder = next(each for each in choices if each.casefold() not in taken)
        taken.add(folder.casefold())
        with zipfile.ZipFile(BytesIO(archive)) as packed:
            packed.extractall(output / folder)
    return len(taken)


def _folder_name(name: str) -> str:
    """One that is neither a path nor hidden, and that Windows takes too."""
    short = name.encode()[:_MAX_FOLDER_BYTES].decode(errors="ignore")
    return re.sub(r'[/\\:*?"<>|]|^\.|[. ]$', "_", short)

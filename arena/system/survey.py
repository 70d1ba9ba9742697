"""What any machine offers a contest, and what to do about each gap. Each system adds its own findings."""

import shutil
import sys
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Literal, NamedTuple

from arena.system.limits import MAX_SCRATCH_MB, MB

WALL_TIME = "bots are charged wall time, so a busy machine costs them"

# What two bots may use under the default limits. There is about one table for each core.
_TABLE_MB = 2 * 512
_LANGUAGES = {"JavaScript": "node", "C": "cc", "C++": "c++", "Java": "javac", "Rust": "rustc"}


class Finding(NamedTuple):
    subject: str
    verdict: Literal["ok", "note", "problem"]
    """A problem stops a contest of other people's bots, or makes it unfair. A note limits only some bots."""
    found: str
    advice: str = ""


def memory(free: int | None, cores: int) -> Iterator[Finding]:
    if free is not None:
        wanted = _TABLE_MB * cores
        advice = f"Two bots on each core may use {wanted:,} MB. Add memory, or lower --workers or memory_mb."
        yield note_if(free < wanted * MB, "memory", f"{free // MB:,} MB free", advice)


def temporary_folder(cores: int, is_noexec: Callable[[Path], bool]) -> Finding:
    subject = "temporary folder"
    try:
        folder = Path(tempfile.gettempdir())
    except FileNotFoundError:
        return Finding(subject, "problem", "none can be written to", "Set TMPDIR to a folder of your own.")
    if is_noexec(folder):
        advice = "Set TMPDIR to a folder on a file system that is mounted without noexec."
        return Finding(subject, "problem", f"{folder} is noexec, so a compiled bot cannot run", advice)
    free, wanted = shutil.disk_usage(folder).free // MB, 2 * MAX_SCRATCH_MB * cores
    advice = f"Two bots on each core may write {wanted:,} MB. Make room, or set TMPDIR to a larger disk."
    return note_if(free < wanted, subject, f"{folder}, {free:,} MB free", advice)


def languages(program_on_path: Callable[[str], str | None]) -> Iterator[Finding]:
    yield Finding("Python", "ok", f"{sys.executable} ({sys.version.split()[0]})")
    for language, program in _LANGUAGES.items():
        path = program_on_path(program)
        advice = f"For bots in {language}, install {program} and put it on PATH."
        yield note_if(not path, language, path or f"{program} is not on PATH", advice)


def note_if(lacking: bool, subject: str, found: str, advice: str) -> Finding:
    return Finding(subject, "note", found, advice) if lacking else Finding(subject, "ok", found)

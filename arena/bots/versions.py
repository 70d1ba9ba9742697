"""A bot's version: a hash of what it is, whatever its script is called and whichever system it is on."""

import hashlib
import json
from collections.abc import Sequence
from pathlib import PurePosixPath

from arena.bots.contents import Content, Contents
from arena.bots.scripts import CPP, SOURCE_SUFFIXES, C, command_for, is_only_code, is_script, suffix_of

_DIGITS = 12
_COMPILED = {*C, *CPP, ".rs", ".go"}
# These begin Windows's programs, objects and debugging data, and the programs and objects of macOS.
_FOREIGN_MARKS = (b"MZ", b"\x64\x86", b"\x4c\x01", b"\x64\xaa", b"Microsoft C/C++", b"\xcf\xfa\xed\xfe")
# Git on Windows gives every text file CRLF. A file of data is not here, as a bot may read it byte by byte.
_TEXT_SUFFIXES = {*SOURCE_SUFFIXES, ".toml", ".json", ".md", ".lock", ".mod", ".sum", ".xml", ".ipynb"}
_TEXT_NAMES = {
    "makefile",
    "gnumakefile",
    "cmakelists.txt",
    "requirements.txt",
    "readme",
    "readme.txt",
    "license",
}


def version_of(contents: Contents, command: Sequence[str], build: Sequence[str]) -> str:
    listing = _listing(_same_everywhere(contents, command, build))
    if script := sole_script(contents, command, build):
        # No file has a name that begins with a slash. The suffix stays, since it chooses the language.
        neutral = "/script" + (suffix_of(script) if is_script(script) else "")
        listing = sorted((neutral, True, row[2]) if row[0] == script else row for row in listing)
        command = (neutral, *command[command.index(f"./{script}") + 1 :])
    folders = sorted(path for path, content in contents.items() if not content)
    return _digest([listing, folders, command, build])


def first_release_version(contents: Contents, command: Sequence[str], build: Sequence[str]) -> str:
    """Returns the hash that the first release stored. It took in the script's name, and no folders."""
    return _digest([_listing(contents), command, build])


def sole_script(contents: Contents, command: Sequence[str], build: Sequence[str]) -> str | None:
    """Returns the script that the command runs in the usual way, if nothing else can depend on its name."""
    script = next((word[2:] for word in command if word.startswith("./")), "")
    if build or "/" in script or not contents.get(script) or not is_only_code(script, contents):
        return None
    usual = (command_for(script), command_for(script, imports_neighbours=True))
    return script if any(tuple(command[: len(each)]) == each for each in usual) else None


def foreign_build_output(contents: Contents, command: Sequence[str], build: Sequence[str]) -> list[str]:
    """Returns the program and the objects that a bot's build left on Windows or macOS.

    make would take them for up to date, and no other system can use them.
    """
    stems = {PurePosixPath(path).stem for path in contents if suffix_of(path) in _COMPILED}
    if not build or not stems:
        return []
    program = command[0].removeprefix("./")
    return [
        path
        for path, content in contents.items()
        if content
        and content.data.startswith(_FOREIGN_MARKS)
        and (
            path in (program, f"{program}.exe", f"{program}.pdb")
            or (suffix_of(path) in (".o", ".obj") and PurePosixPath(path).stem in stems)
        )
    ]


def _same_everywhere(contents: Contents, command: Sequence[str], build: Sequence[str]) -> Contents:
    """Undoes what differs between systems: permissions, and line ends where they mean nothing."""
    files = {path: content for path, content in contents.items() if content}
    return {
        path: Content(
            content.data.replace(b"\r\n", b"\n") if _ignores_line_ends(path) else content.data,
            f"./{path}" in (command[0], *build[:1]) or len(files) == 1,
        )
        for path, content in files.items()
    }


def _ignores_line_ends(path: str) -> bool:
    return suffix_of(path) in _TEXT_SUFFIXES or PurePosixPath(path).name.lower() in _TEXT_NAMES


def _listing(contents: Contents) -> list[tuple[str, bool, str]]:
    return sorted(
        (path, content.executable, hashlib.sha256(content.data).hexdigest())
        for path, content in contents.items()
        if content
    )


def _digest(ingredients: object) -> str:
    return hashlib.sha256(json.dumps(ingredients).encode()).hexdigest()[:_DIGITS]

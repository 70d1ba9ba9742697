"""What depends on the user's shell: quoting a command for it, and writing to the streams that it gave us."""

import errno
import io
import os
import re
import shlex
import sys

_IS_WINDOWS = sys.platform == "win32"


def quote(word: str) -> str:
    """Writes a word of a command so that it can be pasted into this system's shell."""
    if not _IS_WINDOWS:
        return shlex.quote(word)
    if re.fullmatch(r"[\w+=:./\\-][\w@+=:./\\-]*", word):
        return word
    # Only single quotes keep PowerShell from expanding these characters, and cmd knows only double ones.
    return "'{}'".format(word.replace("'", "''")) if re.search(r'[$`"]', word) else f'"{word}"'


def quote_for_any_shell(word: str) -> str:
    """Quotes for a reader whose system is not known. A word that no quotes suit everywhere gets Unix's."""
    quoted = shlex.quote(word)
    return quoted if quoted == word or re.search(r'[$`"!\\]', word) else f'"{word}"'


def write_unicode() -> None:
    """Makes redirected output UTF-8 on Windows too, whose default code page has no suits and few names."""
    if _IS_WINDOWS:
        os.environ["PYTHONIOENCODING"] = "utf-8"  # Our workers share our stderr.
        for stream in (sys.stdout, sys.stderr):
            if isinstance(stream, io.TextIOWrapper):
                stream.reconfigure(encoding="utf-8", errors="backslashreplace")


def reader_has_left(error: OSError) -> bool:
    """Tells whether a write failed because the pipe was closed, as by `head`."""
    return isinstance(error, BrokenPipeError) or (_IS_WINDOWS and error.errno == errno.EINVAL)

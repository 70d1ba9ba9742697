"""Makes a bot's log read as it would on its author's own machine, and finds the exception in it."""

import re
from pathlib import Path
from typing import NamedTuple

from arena.process.replies import INTERRUPTED
from arena.text import printable, shortened

# A bot writes its own log, so every pattern has a bound. A cluster's paths are not this machine's, so
# folders are known by their shape. Only a path in quotes or brackets can be known to go on after a space.
_FOLDERS = r"""(?:(?<=["'(])/[^"'()\n]{0,300}|(?<![\w./])/[^\s"'()]{0,300})"""
_KIT_FRAME = re.compile(r'^  File "/[^"\n]{0,300}/arena_bot/_loop\.py", .*\n(?:    .*\n)*', re.MULTILINE)
# Only the end of a log is kept, so its first line may begin in the middle of a path.
_CUT_FRAME = re.compile(
    r'\A(?:(?! *File ")[^\n]{0,400}", line \d+.*\n(?:    .*\n)*'
    r"|(?!    at )[^\n]{0,400}:\d+:\d+\)?\n(?=    at ))"
)
_CUT_FOLDER = re.compile(
    r"\A[\w./-]{0,300}?(?:(?<![0-9a-f])[0-9a-f]{0,12}-[0-9a-f]{8}|(?:site|dist)-packages|python3\.\d+)/"
)
_WINDOWS_PATH = re.compile(
    r"""(?<=["'(])[A-Za-z]:(\\[^"'()\n]{0,300}\\(?:arena-run-|Lib\\|arena_bot\\)[^"'()\n]{0,300})"""
)
_SHORTER = [
    (re.compile(rf"{_FOLDERS}/arena-run-[\w-]+/scratch/\w+"), "$TMPDIR"),
    (re.compile(rf"{_FOLDERS}/arena-run-[\w-]+/bots/[\w-]+"), "."),
    (re.compile(rf"{_FOLDERS}/(?:(?:site|dist)-packages|lib(?:64)?/python3[.\w]*|Lib)/"), "<python>/"),
    (re.compile(rf"{_FOLDERS}/arena_bot/"), "<python>/arena_bot/"),
    (re.compile(re.escape(f"{Path(__file__).parents[1]}/")), "<python>/arena/"),
]
_PYTHON_ERROR = re.compile(r'^  File ".*\n(?:  .*\n)*(?P<error>[A-Za-z_][\w.<>]*(?::.*)?)$', re.MULTILINE)
_PYTHON_PLACE = re.compile(r'^  File "([^/<"\n][^"\n]*)", line (\d+)', re.MULTILINE)
_JAVASCRIPT_ERROR = re.compile(r"^(?P<error>\w*Error\b.*)\n(?:(?!    at ).*\n){0,10}    at ", re.MULTILINE)
_JAVASCRIPT_PLACE = re.compile(r"^    at (?:.*\()?(?:file://)?([^/:()\n][^:()\n]*):(\d+):\d+", re.MULTILINE)


class FaultText(NamedTuple):
    """A bot's failure in words that are safe to print, and that show no folder of the machine."""

    detail: str
    log: str
    exception: str
    """The one that ended the bot, with its own line that led to it, if the log shows one."""

    @property
    def gist(self) -> str:
        return shortened(self.exception or self.detail.partition("\n")[0], 160)

    def quoted(self, lines: int = 3) -> str:
        """Returns the detail, and below it the last lines of the log."""
        return "".join([self.detail, *(f"\n  | {line[:200]}" for line in self.log.splitlines()[-lines:])])


def describe_fault(detail: str, stderr: str, kind: str | None = None) -> FaultText:
    """Words a forfeit, or with no `kind` a failure to build or start. Whatever shows one calls this."""
    detail, log = readable_log(detail), readable_log(stderr)
    # A bot that is still running has survived whatever its log tells of.
    has_ended = kind in ("crash", None) and INTERRUPTED not in detail
    return FaultText(detail, log, shortened(last_exception(log), 300) if has_ended else "")


def readable_log(log: str) -> str:
    """Makes what a bot wrote safe to show, on any system."""
    return printable(in_own_paths(log), keep="\n\t").rstrip()


def in_own_paths(log: str) -> str:
    """Removes the kit's loop from a log, and the folders of the machine that ran the bot."""
    log = _WINDOWS_PATH.sub(lambda path: re.sub(r"\\+", "/", path[1]), log.replace("\r\n", "\n"))
    log = _KIT_FRAME.sub("", _CUT_FRAME.sub("", log))
    for folder, shorter in _SHORTER:
        log = folder.sub(shorter, log)
    return _CUT_FOLDER.sub("", log)


def last_exception(log: str) -> str:
    """Finds the last one that Python or node reported, with the bot's own line that led to it."""
    if errors := list(_PYTHON_ERROR.finditer(log)):
        error, places = errors[-1]["error"], _PYTHON_PLACE.findall(errors[-1][0])[::-1]
    elif errors := list(_JAVASCRIPT_ERROR.finditer(log)):
        error, places = errors[-1]["error"], _JAVASCRIPT_PLACE.findall(log[errors[-1].start() :])
    else:
        return ""
    return f"{error} ({places[0][0]}, line {places[0][1]})" if places else error

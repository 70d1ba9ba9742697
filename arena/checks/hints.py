"""Recognises the usual mistakes by a failure's cause or by the bot's log, and says what to do about each."""

import posixpath
import re
import zipfile
from collections.abc import Callable
from io import BytesIO

from arena.bots.scripts import SAVE_WITH_LF, saved_wrongly
from arena.bots.snapshot import Snapshot
from arena.checks.findings import Failure
from arena.checks.portability import folded, portability_problems
from arena.checks.tracebacks import in_own_paths

# A bot writes its own log, so the search is kept short: this much text, and no pattern without a bound.
_EVIDENCE_LENGTH = 8000
_QUOTED = r"[^'\n]{0,200}'([^'\n]{1,300})'"
_WRITING = re.compile(r"""mkdir|makedirs|\.write_|writeFile|appendFile|FileHandler|, (mode=)?["'][wax]""")
_ONLY_TMPDIR = (
    "A bot's own folder is read-only, and it can write only under TMPDIR: that is tempfile.gettempdir() in "
    "Python, and os.tmpdir() in JavaScript."
)
_ONLY_THE_PROTOCOL = (
    "Stdout is for the protocol alone, so log to stderr. In Python, import arena_bot before anything "
    "prints, and print() is safe. In JavaScript, use console.error()."
)
_NO_FLUSH = (
    "Its answer came out only when its input was closed. Flush stdout after every answer, and read "
    "input as it comes, without waiting for a full buffer or for the end."
)
_NEVER_PLAYED = (
    "It ended without playing. A Python bot must finish with the call run(choose). A bot in another "
    "language must answer the messages in arena's protocol/README.md. A game's file is no bot: test it "
    "with `arena check --game`."
)
_SEND_SOURCE = (
    "A program built on another kind of machine does not run here. Send its source, with a bot.toml "
    "that gives a build and a command."
)
# These are the words of the compilers and linkers for C, C++, Java, Rust and Go.
_LACKS_CODE = re.compile(
    r"No such file|file not found|undefined reference|Undefined symbols|cannot find symbol|does not exist"
    r"|couldn't read|undefined: "
)
_ERROR_IN_C = re.compile(r"\.c:\d{1,9}:\d{1,9}: error")
_LOG_HINTS = {
    r"(?s)multiprocessing/(synchronize|heap)\.py.{0,600}PermissionError": (
        "multiprocessing's Pool, Queue and Lock need shared memory, which the sandbox does not give. Use "
        "Process and Pipe, or one process: more cores buy no time."
    ),
    r"name 'get_ipython' is not defined|(?m:^ {4}[!%]{1,2}[a-z].{0,300}\n {4}\^\nSyntaxError)": (
        "That line works only in a notebook. Delete the lines that begin with !, % or get_ipython(). A bot "
        "cannot install packages, but the organiser can add them to the Python that runs the bots."
    ),
    r"(?s)google\.colab.{0,300}No module named 'google": (
        "google.colab works only in Colab. Delete the lines that use it, and put any files that the bot "
        "reads in a folder with the script as main.py."
    ),
    r"attempted relative import": (
        "A relative import works only within a package. Import the module by its plain name, as in "
        "`import plan`, or give arena the folder that holds the whole package."
    ),
    r"Exec format error": _SEND_SOURCE,
}


def hint_for(failure: Failure, snapshot: Snapshot) -> str:
    # A bot that is still running has survived whatever its log tells of.
    log = failure.stderr[-_EVIDENCE_LENGTH:] if failure.has_ended else ""
    with zipfile.ZipFile(BytesIO(snapshot.archive)) as archive:
        paths = [name.rstrip("/") for name in archive.namelist()]
        for script in (name for name in paths if name.endswith(".sh") and _has_crlf(archive, name)):
            if script in failure.program or any(sign in log for sign in (script, "\r", "\\r")):
                return f"{script} has Windows line ends (CRLF). {SAVE_WITH_LF}"
        if mistake := _saved_wrongly(archive, log):
            return mistake
    return (
        _hint_from_cause(failure)
        or _hint_from_build(failure, snapshot, paths)
        or _named_but_left_out(log, snapshot)
        or _hint_from_log(log, paths)
        or (" ".join(portability_problems(snapshot)) if failure.has_ended else "")
    )


def _saved_wrongly(archive: zipfile.ZipFile, log: str) -> str:
    """Names a source file that is in UTF-16 or is a notebook, if the log may be about it."""
    for member in archive.infolist():
        name = member.filename
        if posixpath.basename(name) in log or "null bytes" in log or "ImportError" in log:
            with archive.open(member) as file:
                if mistake := saved_wrongly(name, file.read(_EVIDENCE_LENGTH)):
                    return f"{name} {mistake}"
    return ""


def _hint_from_build(failure: Failure, snapshot: Snapshot, paths: list[str]) -> str:
    build, log = snapshot.bot.build, failure.stderr[-_EVIDENCE_LENGTH:]
    if failure.place != "launch" or not build:
        return ""
    if len(paths) == 1 and _LACKS_CODE.search(log):
        return (
            f"A lone file is built alone. If {paths[0]} needs other files of yours, give arena the folder "
            "that holds them all."
        )
    if build[0] == "c++" and _ERROR_IN_C.search(log):
        return (
            "Beside C++, a .c file is compiled as C++. Make it valid C++, as by casting what malloc returns, "
            "or build the bot with a Makefile."
        )
    return ""


def _named_but_left_out(log: str, snapshot: Snapshot) -> str:
    wanted = re.findall(rf"(?:No module named|Cannot find \w{{1,9}}|FileNotFoundError|ENOENT){_QUOTED}", log)
    parts = set(re.split(r"[/\\]", wanted[-1])) if wanted else set()
    for path in (path for path in snapshot.left_out if "/." not in f"/{path}"):
        if not parts.isdisjoint((name := posixpath.basename(path.rstrip("/")), name.removesuffix(".py"))):
            return (
                f"The bot asks for {wanted[-1]}, and {path} was left out, as it lies outside the bot's own "
                "folder. Move it in there, or put a bot.toml in the folder that holds both, with a line such "
                'as: command = ["{python}", "src/main.py"]'
            )
    return ""


def _hint_from_cause(failure: Failure) -> str:
    match failure:
        case Failure(cause="not_a_map"):
            return _ONLY_THE_PROTOCOL
        case Failure(cause="held_back"):
            return _NO_FLUSH
        case Failure(cause="wrong_format"):
            return _SEND_SOURCE
        case Failure(kind="illegal"):
            return "A move is one of the strings in `legal`, exactly as it is written there."
        case Failure(place="start-up", cause="stuck"):
            return (
                "It never got as far as playing. All that comes before run(choose), or before it answers "
                "hello, must end within the start-up time. Look there for an endless loop or for training."
            )
        case Failure(place="start-up", cause="no_answer"):
            return "It must read hello as soon as that comes, answer it, and flush stdout."
        case Failure(place="start-up", kind="crash", status=0):
            return _NEVER_PLAYED
    return ""


def _hint_from_log(log: str, paths: list[str]) -> str:
    about_files: dict[str, Callable[[str], str]] = {
        rf"No module named{_QUOTED}": lambda name: _missing_module(name, paths),
        rf"Cannot find (?:module|package){_QUOTED}": lambda name: _missing_js_module(name, paths),
        rf"(?:FileNotFoundError|ENOENT){_QUOTED}": lambda name: _missing_file(name, paths, log),
        rf"(?:PermissionError|EACCES){_QUOTED}": lambda name: _forbidden_file(name, paths),
    }
    for pattern, hint in _LOG_HINTS.items():
        if re.search(pattern, log):
            return hint
    for pattern, explain in about_files.items():
        # The last is the one that ended the bot.
        if names := re.findall(pattern, log):
            return explain(names[-1])
    return ""


def _has_crlf(archive: zipfile.ZipFile, name: str) -> bool:
    if name not in archive.NameToInfo:
        return False
    with archive.open(name) as file:
        return file.readline(1000).endswith(b"\r\n")


def _missing_module(name: str, paths: list[str]) -> str:
    path = name.replace(".", "/")
    return _near_miss([f"{path}.py", path], paths) or (
        f"The module {name} is missing. If it is a file of yours: {_how_to_bring(paths)} If it is a package: "
        "arena installs none, but the organiser can add it to the Python that runs the bots."
    )


def _missing_js_module(name: str, paths: list[str]) -> str:
    return _near_miss([name, f"{name}.js"], paths) or (
        f"The module {name} is missing. {_how_to_bring(paths)} A package goes in that folder's node_modules."
    )


def _missing_file(name: str, paths: list[str], log: str) -> str:
    if near := _near_miss([name], paths):
        return near
    if in_own_paths(name).startswith("$TMPDIR"):
        return f"{name} is missing. TMPDIR is empty when a process starts, so the bot must make it."
    if _WRITING.search("\n".join(log.splitlines()[-6:])):
        return f"The bot tried to make {name}. {_ONLY_TMPDIR}"
    if re.match(r"[/~]|[A-Za-z]:|\.\.", name):
        return f"{name} is outside the bot's snapshot. {_how_to_bring(paths)} Open it by a relative path."
    if any(part.startswith(".") for part in posixpath.normpath(name).split("/")):
        return (
            f"{name} is not in the bot's snapshot, which leaves out names that begin with a dot. Rename it."
        )
    return f"The file {name} is not in the bot's snapshot. {_how_to_bring(paths)}"


def _forbidden_file(name: str, paths: list[str]) -> str:
    if not name.startswith(("/", "..")):
        return f"The bot may not write {name}. {_ONLY_TMPDIR}"
    return (
        f"The bot may not use {name}. It can read the files in its snapshot, by relative paths, and write "
        f"only under TMPDIR. To read a file of your own: {_how_to_bring(paths)}"
    )


def _near_miss(wanted: list[str], paths: list[str]) -> str:
    """Says so if the snapshot has one of `wanted` under a slightly different path."""
    for name in wanted:
        clean = posixpath.normpath(re.sub(r"\\+", "/", name))
        for path in paths:
            if path != posixpath.normpath(name) and folded(path) == folded(clean):
                cause = (
                    "Folders are divided by / here."
                    if "\\" in name
                    else "Letter case and accents matter here."
                )
                return f"The bot asks for {name}, and its snapshot has {path}. {cause} Make the two the same."
        for path in paths:
            if path != clean and "." in path and posixpath.basename(path) == posixpath.basename(clean):
                return (
                    f"The bot asks for {name}, and its snapshot has {path}. Paths start at the bot's own "
                    "folder, so use that one."
                )
    return ""


def _how_to_bring(paths: list[str]) -> str:
    if len(paths) == 1:
        return (
            "A script is taken alone. To bring files of your own, put them in a folder with the script as "
            "main.py (or main.js), and give arena that folder, not the script."
        )
    return "Put it in the bot's folder, beside its script. A virtual environment there is left out."

"""How a file is run, and what to tell someone whose file cannot be."""

import re
from codecs import BOM_UTF16_BE, BOM_UTF16_LE
from collections.abc import Iterable, Sequence
from pathlib import PurePosixPath

from arena.bots.bot import PYTHON
from arena.errors import BadInput
from arena.text import printable, shortened

WHAT_TO_SEND = (
    "Send a script or a source file, or a folder or zip with a project or a bot.toml that gives a command."
)
SAVE_WITH_LF = "Save it with Unix line ends (LF), which is a setting in your editor, or run dos2unix on it."
C = (".c",)
CPP = (".cpp", ".cc", ".cxx")
JAVASCRIPT = (".js", ".mjs", ".cjs")
SOURCE_SUFFIXES = {*C, *CPP, *JAVASCRIPT, ".h", ".hpp", ".py", ".java", ".rs", ".go"}
# -P keeps a script named random.py from standing in for the module.
_RUNNERS = {".py": (PYTHON, "-P"), ".js": ("node",), ".mjs": ("node",)}
_IMPORTABLE = {*_RUNNERS, ".pyc", ".so", ".cjs"}
# These begin a script, and the programs of Linux, macOS and Windows.
_PROGRAM_MARKS = (b"#!", b"\x7fELF", b"\xcf\xfa\xed\xfe", b"\xca\xfe\xba\xbe", b"MZ")
# After an option, as in "perl -w", an interpreter may put up with the carriage return.
_CRLF_SHEBANG = re.compile(rb"#! ?[^\s]{1,255}( [^\s-][^\s]{0,255})?\r")
_UTF16_WITHOUT_MARK = re.compile(rb"(?:[\t-~]\0){4}|(?:\0[\t-~]){4}")
_NOTEBOOK = re.compile(rb'(?:\xef\xbb\xbf)?\s*\{\s*"(?:cells|nbformat|nbformat_minor|metadata)"\s*:')
_COMPILED = (
    "arena cannot tell how to start that code. If it has other files, give arena the whole folder or zip. "
    "Otherwise it needs a bot.toml beside it that says how to build and run it. With your own files' names, "
    "its two lines may be: build = {} and command = {}"
)
_STARTER = _COMPILED + ". `arena new my_bot{}` writes such a folder, with a bot that plays."
_ADVICE = {
    (".ipynb",): (
        "A notebook cannot be run. Export it as a Python script (jupyter nbconvert --to script, or "
        "File > Download > .py in Colab), delete the lines that began with ! or %, and send that."
    ),
    (".rar", ".7z", ".zst"): "arena cannot unpack that kind of archive. Pack the same files as a zip.",
    # C++ comes before C, since a C++ bot may have C files too.
    CPP: _STARTER.format('["c++", "-O2", "-o", "bot", "bot.cpp"]', '["./bot"]', ".cpp"),
    C: _STARTER.format('["cc", "-O2", "-o", "bot", "bot.c", "-lm"]', '["./bot"]', ".c"),
    (".java", ".class"): _STARTER.format('["javac", "Bot.java"]', '["java", "-Xmx256m", "Bot"]', ".java"),
    (".rs",): _STARTER.format('["rustc", "--edition=2021", "-O", "-o", "bot", "bot.rs"]', '["./bot"]', ".rs"),
    (".jar",): _COMPILED.format("[]", '["java", "-Xmx256m", "-jar", "bot.jar"]'),
    (".go", ".cs", ".ts"): _COMPILED.format('["make"]', '["./bot"]'),
    (".sh",): "A shell script must begin with the line #!/bin/sh.",
    (".txt", ""): (
        "If that is the bot's code, rename it to end in .py, or in .js for JavaScript. "
        "Windows may hide a name's ending: turn on View > File name extensions."
    ),
    (".pdf", ".doc", ".docx", ".odt", ".rtf", ".pages"): f"A document cannot be run. {WHAT_TO_SEND}",
}


def suffix_of(filename: str) -> str:
    return PurePosixPath(filename).suffix.lower()


def is_script(filename: str) -> bool:
    return suffix_of(filename) in _RUNNERS


def is_only_code(script: str, paths: Iterable[str]) -> bool:
    return not any(path != script and suffix_of(path) in _IMPORTABLE for path in paths)


def command_for(script: str, imports_neighbours: bool = False) -> tuple[str, ...]:
    runner = _RUNNERS.get(suffix_of(script), ())
    return (*(runner[:1] if imports_neighbours else runner), f"./{script}")


def advice_for(filenames: Sequence[str]) -> str:
    """Says what to do with files of which none can be run."""
    suffixes = {suffix_of(name) for name in filenames}
    return next((advice for kinds, advice in _ADVICE.items() if suffixes & {*kinds}), WHAT_TO_SEND)


def is_program(data: bytes) -> bool:
    return data.startswith(_PROGRAM_MARKS)


def saved_wrongly(filename: str, data: bytes) -> str:
    """Says what is wrong with the form of a source file, in words that follow its name, if anything is."""
    if suffix_of(filename) not in SOURCE_SUFFIXES:
        return ""
    if data.startswith((BOM_UTF16_LE, BOM_UTF16_BE)) or _UTF16_WITHOUT_MARK.match(data):
        return (
            'is saved as UTF-16, which PowerShell\'s > writes and Notepad calls "Unicode". Open it in your '
            "editor, and save it with the encoding UTF-8."
        )
    if _NOTEBOOK.match(data) and b'"cell_type"' in data:
        return f"is a notebook under another name, and renaming does not convert it. {_ADVICE['.ipynb',]}"
    return ""


def check_runnable(script: str, data: bytes, where: str) -> None:
    """Raises BadInput unless a file can run with no command of its own. `where` names it in messages."""
    if not data:
        raise BadInput(f"{where} is empty. Save the bot's code in it, and send it again.")
    if mistake := saved_wrongly(script, data):
        raise BadInput(f"{where} {mistake}")
    if is_script(script) or is_program(data):
        return
    advice = "It is a zip: rename it to end in .zip." if data.startswith(b"PK") and "." not in script else ""
    raise BadInput(
        f"{where} is not a script or a program that arena can run. {advice or advice_for([script])}"
    )


def check_first_line(data: bytes, where: str) -> None:
    """Raises BadInput if Windows line ends would keep the system from running a script."""
    if found := _CRLF_SHEBANG.match(data):
        line = shortened(printable(found[0].decode(errors="replace")))
        raise BadInput(
            f"{where} has Windows line ends (CRLF), so its first line reads {line}. {SAVE_WITH_LF}"
        )

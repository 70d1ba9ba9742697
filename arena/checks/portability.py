"""Finds what lets a bot run on its author's system and not on another, by reading its files."""

import posixpath
import re
import sys
import unicodedata
from collections.abc import Iterator
from itertools import islice

from arena.bots.archives import read_archive
from arena.bots.contents import HandIn, names_in
from arena.bots.finding import files_in
from arena.bots.projects import MAKEFILES
from arena.bots.scripts import SAVE_WITH_LF, SOURCE_SUFFIXES, suffix_of
from arena.bots.snapshot import Snapshot
from arena.bots.sources import Source, Sources, joined
from arena.errors import BadInput
from arena.text import shortened

_MOST_PROBLEMS = 5
_MOST_READ = 200
_ON_LINUX = "That fails on Linux, where contests are held"
_WINDOWS_ONLY = re.compile(r"(?i)py|cmd|powershell|cl|nmake|mingw32-make|.*\.(exe|bat|cmd|ps1)|[a-z]:[/\\].*")
_NOT_ON_WINDOWS = re.compile(r'(?i)[<>:"|?*\\]|[. ](/|\Z)|(\A|/)(con|prn|aux|nul|com\d|lpt\d)([./]|\Z)')
_NOT_ITS_OWN_CODE = re.compile(r"(\A|/)(node_modules|vendor|tests?)/")


def portability_problems(snapshot: Snapshot) -> list[str]:
    """Returns a sentence or two for each, up to a few."""
    bot = snapshot.bot
    try:
        hand_in = HandIn(
            read_archive(snapshot.archive, bot.name), bot.name, names_in(bot.command + bot.build)
        )
        paths = ["/".join(path) for path in files_in(hand_in, ())]
    except BadInput:
        return []  # A snapshot from an earlier release may be past today's limits.
    sources = Sources(hand_in)
    problems = [*_misspelt(snapshot, sources, paths), *_windows_only(snapshot, sources), *_names(paths)]
    return [*dict.fromkeys(problems)][:_MOST_PROBLEMS]


def folded(path: str) -> str:
    """Returns the form in which Windows and macOS compare names."""
    return unicodedata.normalize("NFC", path).casefold()


def _misspelt(snapshot: Snapshot, sources: Sources, paths: list[str]) -> Iterator[str]:
    """Reports each place that names one of the bot's files as only Windows or macOS would find it."""
    # Code may join a name to a folder, so each ending of a path counts as that file's name.
    parts = [path.split("/") for path in paths]
    endings = {"/".join(each[start:]): "/".join(each) for each in parts for start in range(len(each))}
    folders = {"/".join(each[:end]) for each in parts for end in range(1, len(each))}
    names = endings | {path: path for path in (*folders, *paths)}
    by_folded = {folded(name): name for name in sorted(names)}
    for where, written, meanings in _mentions(snapshot, sources, paths):
        if any(path in names for path in meanings):
            continue
        slashed = [joined(re.sub(r"\\+", "/", path)) for path in meanings]
        if real := next((by_folded[folded(path)] for path in slashed if folded(path) in by_folded), None):
            causes = ["folders are divided by /"] * ("\\" in written)
            causes += ["letter case and accents matter"] * (real not in slashed)
            yield (
                f"{where} names {shortened(written)}, and the bot has {shortened(names[real])}. {_ON_LINUX}: "
                f"{' and '.join(causes)} there. Make the two the same."
            )


def _mentions(snapshot: Snapshot, sources: Sources, paths: list[str]) -> Iterator[tuple[str, str, list[str]]]:
    """Yields where something is named, how it is written there, and the paths that it may mean."""
    bot = snapshot.bot
    commands = {"Its command": bot.command, "Its build": bot.build}
    # A word that the build makes, such as its program, may differ from a file only in case.
    made = {joined(word) for before, word in zip(bot.build, bot.build[1:], strict=False) if before == "-o"}
    for where, words in commands.items():
        for word in words:
            if re.search(r"[./\\]", word) and joined(word) not in made:
                yield where, word, [joined(word)]
    if bot.command[0] == "java" and sources.exists("bot.toml"):
        yield "Its command", bot.command[-1], [f"{bot.command[-1]}{end}" for end in (".java", ".class")]
    for path in (path for path in paths if path in MAKEFILES):
        for word in re.findall(r"[\w./\\-]++", re.sub(r"#.*", "", sources[path].text)):
            if suffix_of(word) in SOURCE_SUFFIXES:
                yield path, word, [joined(word)]
    code = (
        path for path in paths if suffix_of(path) in SOURCE_SUFFIXES and not _NOT_ITS_OWN_CODE.search(path)
    )
    for path in islice(code, _MOST_READ):
        for line, written, meanings in _named_in(sources[path]):
            yield f"{shortened(path)}, line {line},", written, meanings


def _named_in(source: Source) -> Iterator[tuple[int, str, list[str]]]:
    folders = [posixpath.dirname(source.path), ""]
    for literal in (each for each in source.literals if each.is_used_as_path):
        # Of a path with a part that is filled in, only the folders before that part are known.
        name = re.sub(r"[/\\]+[^/\\]*[{%].*", "", literal.text)
        endings = ("", ".js", ".json") if literal.is_js_module else ("",)
        if literal.is_js_module and not name.startswith("."):
            continue
        starts = [*folders, "include"] if literal.before.rstrip().endswith("include") else folders
        yield literal.line, literal.text, [joined(start, name + end) for start in starts for end in endings]
    for each in source.imports:
        if not each.is_optional and (name := each.parts[0]) not in sys.stdlib_module_names:
            yield (
                each.line,
                name,
                [joined(start, name + end) for start in folders for end in (".py", "/__init__.py")],
            )
    if suffix_of(source.path) == ".rs":
        for line, text in enumerate(source.code.splitlines(), start=1):
            if module := re.match(r"(?:pub )?mod (\w{1,100});", text):
                yield line, module[1], [joined(folders[0], module[1] + end) for end in (".rs", "/mod.rs")]


def _windows_only(snapshot: Snapshot, sources: Sources) -> Iterator[str]:
    bot = snapshot.bot
    recipe = " ".join((*bot.build, *(sources[name].text for name in MAKEFILES)))
    for where, words in {"Its build": bot.build, "Its command": bot.command}.items():
        if not words:
            continue
        program = words[0]
        is_built = words is bot.command and posixpath.basename(program) in recipe
        if _WINDOWS_ONLY.fullmatch(program) and not is_built:
            advice = 'Write a program\'s name without .exe, and "{python}" for Python, and send source code.'
            yield f"{where} runs {shortened(program)}, which only Windows has. {_ON_LINUX}. {advice}"
        elif "\\" in program and not sources.exists(joined(program.replace("\\", "/"))):
            yield f"{where} runs {shortened(program)}. {_ON_LINUX}: folders are divided by / there."
        if program == "java" and any(re.fullmatch(r"[^;\s]+;\S+", word) for word in words):
            yield f"{where} has ; in a class path. {_ON_LINUX}. Name the jars in a jar's manifest."
        for path in (joined(word) for word in words if suffix_of(word) == ".sh"):
            if sources.is_file(path) and b"\r\n" in sources.hand_in.file(path.split("/")).read():
                yield f"{shortened(path)} has Windows line ends (CRLF). {_ON_LINUX}. {SAVE_WITH_LF}"


def _names(paths: list[str]) -> Iterator[str]:
    seen: dict[str, str] = {}
    for path in paths:
        if (twin := seen.setdefault(folded(path), path)) != path:
            yield f"{shortened(twin)} and {shortened(path)} are one file on Windows and macOS. Rename one."
        if _NOT_ON_WINDOWS.search(path):
            yield f"Windows allows no file named {shortened(path)}, so the bot may not run there. Rename it."

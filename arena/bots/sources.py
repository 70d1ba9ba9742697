"""Reads what a bot's source code names: strings, modules and functions. It never runs the code.

Strangers write that code, so every pattern takes linear time, and the amount read has a bound.
"""

import posixpath
import re
from codecs import BOM_UTF16_BE, BOM_UTF16_LE
from collections.abc import Collection, Iterator
from contextlib import suppress
from functools import cached_property
from itertools import islice
from typing import NamedTuple

from arena.bots.contents import HandIn
from arena.bots.scripts import JAVASCRIPT, suffix_of
from arena.errors import BadInput

_LARGEST_FILE = 1 << 20
_MOST_BYTES = 4 << 20
_MOST_NAMED = 2000
_MOST_NAMED_IN_ALL = 50_000
_MOST_LOOK_UPS = 200_000
_MOST_FOLDERS_UP = 4
_MOST_REACHED = 300
_LONGEST_NAME = 300
# A closing mark is optional, so that no failed match is tried again from the next character.
_STRING = r""""(?:[^"\\\n]|\\.)*+"?|'(?:[^'\\\n]|\\.)*+'?"""
_PYTHON_TOKEN = re.compile(r"""(?P<prose>#.*|(?s:\"{3}.*?(?:\"{3}|\Z)|'{3}.*?(?:'{3}|\Z)))|""" + _STRING)
_C_TOKEN = re.compile(r"(?P<prose>//.*|(?s:/\*.*?(?:\*/|\Z)))|`[^`\n]*+`?|" + _STRING)
_IMPORT = re.compile(
    r"^(?P<indent>[ \t]*+)(?:from +(?P<origin>[\w.]{1,200}) +)?import +"
    r"(?P<names>\([^()]{0,1000}|[\w., *]{1,300})",
    re.MULTILINE,
)
_ALIAS = re.compile(r"\b(\w++) ++as ++(\w++)")
_DEFINITION = re.compile(r"[ \t]*+(?:async +)?(?P<kind>def|class) +(?P<name>\w+)")
_CALL = re.compile(r"(?<![\w.])[\w.]++(?= *+\()")
_GUARDS_IMPORTS = re.compile(r"ImportError|ModuleNotFoundError|TYPE_CHECKING|__package__|except *:")
_BEFORE_JS_MODULE = re.compile(r"\b(?:require\(|import\(?|from) *\Z")
_ASSIGNED = re.compile(r"(?:[^=!]=|#define \w+) *[rf]?\Z")
_BEFORE_PATH = re.compile(
    r"(?:open|path|join|file|dir|load|read|stream|glob|resolve|require|import|include)\w{0,20}!? *\([^()]*\Z"
    r"|(?:path\.join\(.*|/|#\s*include|\bfrom|\bimport) *[rf]?\Z"
    r"|(?:path|file|dir|folder|stream )\w{0,20} *[=({] *[rf]?\Z",
    re.IGNORECASE,
)
AN_OBJECT = (".",)
"""The origin of a method."""


class Literal(NamedTuple):
    text: str
    """As it is written between its quotes."""
    line: int
    before: str
    """The end of what comes before it on its line."""

    @property
    def is_used_as_path(self) -> bool:
        is_kept = suffix_of(self.text) and _ASSIGNED.search(self.before)
        return bool(is_kept or _BEFORE_PATH.search(self.before))

    @property
    def is_js_module(self) -> bool:
        return bool(_BEFORE_JS_MODULE.search(self.before))


class Import(NamedTuple):
    """One module that a Python script imports, or one name that it takes from a module."""

    level: int
    """The number of dots before a relative import."""
    parts: tuple[str, ...]
    line: int
    is_optional: bool


class Call(NamedTuple):
    origin: tuple[str, ...]
    """The module that the function was imported from, or AN_OBJECT, or else nothing."""
    name: str


class Source:
    def __init__(self, path: str, text: str) -> None:
        self.path, self.text = path, text
        self.is_python = suffix_of(path) == ".py"
        self._token = _PYTHON_TOKEN if self.is_python else _C_TOKEN

    @cached_property
    def code(self) -> str:
        """Its text without comments and docstrings, on the same lines."""
        return self._token.sub(lambda m: "\n" * m[0].count("\n") if m["prose"] else m[0], self.text)

    @cached_property
    def literals(self) -> list[Literal]:
        found = []
        for line, match in _numbered(self._token, self.code):
            if 2 < len(match[0]) <= _LONGEST_NAME:
                before = self.code[max(0, match.start() - 80) : match.start()].rpartition("\n")[2]
                found.append(Literal(match[0][1:-1], line, before))
        return found

    @cached_property
    def imports(self) -> list[Import]:
        if not self.is_python:
            return []
        found, has_guards = [], bool(_GUARDS_IMPORTS.search(self.code))
        for line, match in _numbered(_IMPORT, self.code):
            origin = match["origin"] or ""
            level = len(origin) - len(origin.lstrip("."))
            for name in filter(str.strip, match["names"].lstrip("(").split(",")):
                parts = tuple(filter(None, f"{origin}.{name.split()[0]}".split(".")))
                found.append(Import(level, parts, line, has_guards and bool(match["indent"])))
            if len(found) > _MOST_NAMED:
                break
        return [each for each in found if each.parts]

    @cached_property
    def calls(self) -> dict[str, set[Call]]:
        """What each Python function calls. The top level has no name, and __init__ has its class's."""
        code = self._token.sub('""', self.code) if self.is_python else ""
        imported = {each.parts[0]: each.parts[:1] for each in self.imports}
        imported |= {each.parts[-1]: each.parts for each in self.imports}
        imported |= {alias: imported[name] for name, alias in _ALIAS.findall(code) if name in imported}
        found: dict[str, set[Call]] = {"": set()}
        function, last_class, depth = "", "", 0
        for line in filter(str.strip, code.splitlines()):
            indent = len(line) - len(line.lstrip())
            if indent <= depth and line[indent] != ")":
                function = ""
            defined = _DEFINITION.match(line)
            if defined and defined["kind"] == "class":
                last_class = defined["name"]
            elif defined and not function:
                function, depth = last_class if defined["name"] == "__init__" else defined["name"], indent
            found.setdefault(function, set())
            for written in _CALL.findall(line, defined.end() if defined else 0):
                found[function].add(_call(written.split("."), imported))
        return found


class Sources:
    """The files of a hand-in, by their paths with slashes. Each is read when it is first asked for."""

    def __init__(self, hand_in: HandIn) -> None:
        self.hand_in = hand_in
        self._read: dict[str, Source] = {}
        self._bytes_left, self._names_left = _MOST_BYTES, _MOST_NAMED_IN_ALL
        self._look_ups_left = _MOST_LOOK_UPS

    def __getitem__(self, path: str) -> Source:
        """Returns a file, which is empty if it cannot be read or is too large."""
        if path not in self._read:
            data = b""
            with suppress(BadInput):
                file = self.hand_in.file(path.split("/")) if self.is_file(path) else None
                if file and file.size <= min(_LARGEST_FILE, self._bytes_left) and self._names_left > 0:
                    self._bytes_left -= file.size
                    data = file.read()
            self._read[path] = source = Source(path, decoded(data))
            self._names_left -= len(source.literals) + len(source.imports)
        return self._read[path]

    def is_file(self, path: str) -> bool:
        return self.hand_in.kind(path) == "file"

    def exists(self, path: str) -> bool:
        return self.hand_in.kind(path) is not None

    def reached_from(self, script: str, roots: Collection[str] = ()) -> list[Source]:
        """Returns a script and the hand-in's modules that it loads. Python also looks for them in `roots`."""
        paths = [script]
        for path in paths:
            candidates = self._modules_named(self[path], [posixpath.dirname(script), *roots])
            named = list(islice(candidates, self._look_ups_left))
            self._look_ups_left -= len(named)
            paths += [each for each in dict.fromkeys(named) if each not in paths and self.is_file(each)]
            del paths[_MOST_REACHED:]
        return [self[path] for path in paths]

    def _modules_named(self, source: Source, roots: list[str]) -> Iterator[str]:
        folder = posixpath.dirname(source.path)
        for each in source.imports:
            if each.parts[0] == self.hand_in.name:  # The top folder may itself be the package.
                yield from (joined(*each.parts[1:depth]) + ".py" for depth in range(2, len(each.parts) + 1))
            for root in [joined(folder, *[".."] * (each.level - 1))] if each.level else roots:
                for depth in range(1, len(each.parts) + 1):
                    yield (path := joined(root, *each.parts[:depth])) + ".py"
                    if not self.exists(path):
                        break
                    yield f"{path}/__init__.py"
        for literal in [] if source.is_python else source.literals:
            if literal.is_js_module and literal.text.startswith("."):
                yield from js_candidates(joined(folder, literal.text))


def js_candidates(path: str) -> list[str]:
    """Returns the scripts that node tries for a module's path."""
    return [each for each in (path, f"{path}.js", joined(path, "index.js")) if suffix_of(each) in JAVASCRIPT]


def joined(*parts: str) -> str:
    """Joins and tidies a path, in which the top of the hand-in is the empty string."""
    path = posixpath.normpath(posixpath.join(*parts))
    return "" if path == "." else path


def folders_above(folder: str) -> list[str]:
    """Returns the few that may belong to the same project, the nearest first."""
    parts = folder.split("/") if folder else []
    return ["/".join(parts[:depth]) for depth in reversed(range(len(parts)))][:_MOST_FOLDERS_UP]


def is_within(path: str, folder: str) -> bool:
    return path.startswith(f"{folder}/") if folder else not path.startswith("../")


def path_from(folder: str, path: str) -> str:
    """Returns a path from a folder that holds it."""
    return path.removeprefix(folder).lstrip("/") or "."


def decoded(data: bytes) -> str:
    # In PowerShell, `>` writes UTF-16.
    encoding = "utf-16" if data.startswith((BOM_UTF16_LE, BOM_UTF16_BE)) else "utf-8-sig"
    return data.decode(encoding, "replace").replace("\r\n", "\n")


def _call(written: list[str], imported: dict[str, tuple[str, ...]]) -> Call:
    if written[0] not in imported:
        return Call(AN_OBJECT if len(written) > 1 else (), written[-1])
    parts = (*imported[written[0]], *written[1:])
    return Call(parts[:-1], parts[-1])


def _numbered(pattern: re.Pattern[str], text: str) -> Iterator[tuple[int, re.Match[str]]]:
    line, position = 1, 0
    for match in islice(pattern.finditer(text), _MOST_NAMED):
        line += text.count("\n", position, match.start())
        position = match.start()
        yield line, match

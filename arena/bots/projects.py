"""Works out how to build and run a usual project that has no bot.toml.

The commands go into a bot's version, so they are the same on every system.
"""

import json
import posixpath
import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from io import BytesIO
from typing import NamedTuple

from arena.bots.archives import open_zip
from arena.bots.makefile import programs_built
from arena.bots.scripts import CPP, C, suffix_of
from arena.bots.sources import Sources, is_within, joined, js_candidates, path_from
from arena.bots.tree import File
from arena.errors import BadInput
from arena.toml_file import Words, parse_toml

MAKEFILES = ("GNUmakefile", "makefile", "Makefile")
# Java sizes its heap by the machine, and the time of its collector's threads is charged to the bot.
_JAVA = ("java", "-Xmx256m", "-XX:+UseSerialGC")
_JAVAC = ("javac", "-J-Xmx512m", "-J-XX:+UseSerialGC", "-encoding", "UTF-8")
_C_MAIN = re.compile(r"^ *(?:(?:int|void|auto|signed|int32_t)\s{1,20})?main *\(", re.MULTILINE)
_MAINS = {
    **dict.fromkeys((*C, *CPP), _C_MAIN),
    ".java": re.compile(r"\bvoid\s{1,20}main *\("),
    ".rs": re.compile(r"\bfn main *\("),
    ".go": re.compile(r"\bfunc main *\("),
}
_NOT_ITS_OWN_CODE = re.compile(
    r"(?:\A|/)(?:tests?|node_modules|vendor|CMakeFiles|\.?gradle)/|(?:\A|/)test_[^/]*\Z|(?:_test|Test)\.\w+\Z"
)
_BUILD_FOLDER = re.compile(r"target|CMakeFiles|cmake-build-.*|.*\.dSYM")
_BUILD_FILE_SUFFIXES = {".o", ".obj", ".class", ".pdb", ".ilk"}
_DOCUMENTS = {".pdf", ".doc", ".docx", ".odt", ".rtf", ".md"}
_MOST_READ = 200
_MOST_JARS = 10
_MOST_READINGS = 10
_LARGEST_MANIFEST = 1 << 20


class Project(NamedTuple):
    """One way to make a bot of the files in a folder."""

    start: str
    """The file that shows it, by its path in the hand-in."""
    folder: str
    command: Words
    build: Words = ()

    @property
    def title(self) -> str:
        is_manifest = posixpath.basename(self.start) in (*MAKEFILES, "Cargo.toml")
        return f"{posixpath.basename(self.command[0])} of {self.start}" if is_manifest else self.start


def find_projects(sources: Sources, paths: Sequence[str]) -> list[Project]:
    """Returns every reading of the files at `paths` as a compiled program."""
    own = [path for path in paths if not _NOT_ITS_OWN_CODE.search(path)] if len(paths) > 1 else paths
    readers = {"Cargo.toml": _cargo, "go.mod": _go_module, **dict.fromkeys(MAKEFILES, _make)}
    projects: list[Project] = []
    # A project's own build file speaks for all that is below it, and a Makefile often only calls another.
    manifests = [path for path in own if posixpath.basename(path) in readers]
    for path in sorted(manifests, key=lambda path: (path.count("/"), path.endswith("akefile")))[:_MOST_READ]:
        if not any(is_within(path, each.folder) for each in projects):
            folder, name = posixpath.split(path)
            projects += readers[name](sources, path, [each for each in own if is_within(each, folder)])
    rest = [path for path in own if not any(is_within(path, each.folder) for each in projects)]
    return [*projects, *_loose_sources(sources, rest, _shared_folder(paths)), *_jars(sources, rest)]


def node_project(sources: Sources, paths: Sequence[str]) -> Project | None:
    """Returns the project whose script is the `main` of the only package.json, if there is one."""
    manifests = [path for path in paths if posixpath.basename(path) == "package.json"]
    manifests = [path for path in manifests if not _NOT_ITS_OWN_CODE.search(path)]
    with suppress(ValueError, RecursionError):
        (manifest,) = manifests
        package, folder = json.loads(sources[manifest].text), posixpath.dirname(manifest)
        if isinstance(package, dict) and isinstance(main := package.get("main"), str):
            for script in js_candidates(joined(folder, main)):
                if sources.is_file(script) and is_within(script, folder):
                    return Project(script, folder, ("node", f"./{path_from(folder, script)}"))
    return None


def build_output(project: Project, paths: Sequence[str]) -> frozenset[str]:
    """Returns what a build on the author's machine left in a project, which its own build makes anew."""
    if not project.build:
        return frozenset()
    programs = {joined(project.folder, project.command[0] + suffix) for suffix in ("", ".exe")}
    programs |= {joined(project.folder, name) for name in ("a.out", "a.exe")}
    stems = {_stem(path) for path in paths if suffix_of(path) in _MAINS}
    found = set()
    for path in (path for path in paths if is_within(path, project.folder)):
        *folders, name = path_from(project.folder, path).split("/")
        depth = next((at for at, each in enumerate(folders, 1) if _BUILD_FOLDER.fullmatch(each)), 0)
        if depth and (depth == 1 or folders[depth - 1] != "target"):
            found.add(joined(project.folder, *folders[:depth]))
        elif (
            path in programs
            or suffix_of(name) == ".exe"
            or (suffix_of(name) in _BUILD_FILE_SUFFIXES and _stem(name).partition("$")[0] in stems)
        ):
            found.add(path)
    return frozenset(found)


def _cargo(sources: Sources, manifest: str, paths: Sequence[str]) -> Iterator[Project]:
    folder = posixpath.dirname(manifest)
    try:
        values = parse_toml(sources[manifest].text.encode(), manifest)
    except BadInput:
        return
    package, listed = values.get("package"), values.get("bin")
    if not isinstance(package, dict):
        return
    listed = [each for each in listed if isinstance(each, dict)] if isinstance(listed, list) else []
    names = [each.get("name") for each in listed]
    for path in (path_from(folder, path) for path in paths):
        found = re.fullmatch(r"src/main\.rs|src/bin/([^/]+?)(?:/main)?\.rs", path)
        if found and not any(each.get("path") in (path, f"./{path}") for each in listed):
            names.append(found[1] or package.get("name"))
    names = [package["default-run"]] if "default-run" in package else names
    for name in dict.fromkeys(name for name in names if isinstance(name, str)):
        if re.fullmatch(r"\w[\w-]{0,100}", name):
            build = ("cargo", "build", "--release", "--offline", "--target-dir", "target", "--bin", name)
            yield Project(manifest, folder, (f"./target/release/{name}",), build)


def _go_module(sources: Sources, manifest: str, paths: Sequence[str]) -> Iterator[Project]:
    folder, program = posixpath.dirname(manifest), _program_name(sources, posixpath.dirname(manifest))
    mains = [path for path in _with_main(sources, paths) if suffix_of(path) == ".go"]
    for package, main in {posixpath.dirname(path): path for path in mains}.items():
        build = ("go", "build", "-o", program, f"./{path_from(folder, package)}".removesuffix("/."))
        yield Project(main, folder, (f"./{program}",), build)


def _make(sources: Sources, makefile: str, paths: Sequence[str]) -> Iterator[Project]:
    folder = posixpath.dirname(makefile)
    stems = {
        posixpath.splitext(path_from(folder, path))[0] for path in paths if suffix_of(path) in (*C, *CPP)
    }
    # Without source code, it is a Makefile for something else, such as the report.
    if any(suffix_of(path) in _MAINS for path in paths):
        for program in programs_built(sources[makefile].text, stems):
            if not suffix_of(program) or suffix_of(program) in (".exe", ".out", ".bin"):
                yield Project(makefile, folder, (f"./{program}",), ("make",))


def _loose_sources(sources: Sources, paths: Sequence[str], folder: str) -> Iterator[Project]:
    """Yields a project for each source file with a main function."""
    program = _program_name(sources, folder)
    mains = _with_main(sources, paths)
    # A class path with several parts is not written the same way on every system.
    jars = [path for path in paths if suffix_of(path) == ".jar"][:_MOST_JARS]
    has_libraries = not all(_is_runnable_jar(sources, path) for path in jars)
    for main in mains[:_MOST_READINGS]:
        kind = (*C, *CPP) if suffix_of(main) in (*C, *CPP) else (suffix_of(main),)
        files = [path for path in paths if suffix_of(path) in kind and (path == main or path not in mains)]
        command: Words = (f"./{program}",)
        if kind == (".java",):
            if has_libraries:
                continue
            classes = _class_folder(main, paths, folder)
            build = (*_JAVAC, "-d", classes, *_words(folder, files))
            command = (*_JAVA, "-cp", classes, _main_class(sources, main))
        elif kind == (".rs",):
            build = (
                "rustc",
                "--edition=2021",
                "-O",
                "--crate-name=bot",
                "-o",
                program,
                *_words(folder, [main]),
            )
        elif kind == (".go",):
            files = [path for path in files if posixpath.dirname(path) == posixpath.dirname(main)]
            build = ("go", "build", "-o", program, *_words(folder, files))
        else:
            build = _c_build(sources, folder, files, program)
        yield Project(main, folder, command, build)


def _c_build(sources: Sources, folder: str, files: Sequence[str], program: str) -> Words:
    included = {
        posixpath.basename(literal.text)
        for path in files[:_MOST_READ]
        for literal in sources[path].literals
        if literal.before.rstrip().endswith("include")
    }
    words = _words(folder, [path for path in files if posixpath.basename(path) not in included])
    options = ("-O2", *["-Iinclude"] * sources.exists(joined(folder, "include")), "-o", program)
    if any(suffix_of(path) in CPP for path in files):
        return ("c++", "-std=c++17", *options, "-x", "c++", *words)
    return ("cc", *options, "-x", "c", *words, "-lm")


def _class_folder(main: str, paths: Sequence[str], folder: str) -> str:
    """Returns where Java's classes go. Among Maven's resources, they need a class path of only one part."""
    top, found, _ = f"/{main}".rpartition("/src/main/java/")
    resources = f"{top}/src/main/resources".removeprefix("/")
    if found and is_within(resources, folder) and any(is_within(path, resources) for path in paths):
        return _words(folder, [resources])[0]
    return "."


def _main_class(sources: Sources, path: str) -> str:
    code = sources[path].code
    package = re.search(r"^package +([\w.]{1,200})", code, re.MULTILINE)
    main = _MAINS[".java"].search(code)
    outer = re.findall(
        r"^(?:(?:public|final) +){0,2}class +(\w+)", code[: main and main.start()], re.MULTILINE
    )
    name = outer[-1] if outer else _stem(path)
    return f"{package[1]}.{name}" if package else name


def name_for_javac(filename: str, data: bytes) -> str:
    """Returns the name that a lone file must have: javac wants that of its public class, not "Bot (1)"."""
    public = re.search(rb"^public +(?:final +)?class +(\w{1,200})\s", data, re.MULTILINE)
    return f"{public[1].decode()}.java" if public and suffix_of(filename) == ".java" else filename


def _jars(sources: Sources, paths: Sequence[str]) -> Iterator[Project]:
    for path in [path for path in paths if suffix_of(path) == ".jar"][:_MOST_JARS]:
        if _is_runnable_jar(sources, path):
            folder = _shared_folder(paths)
            yield Project(path, folder, (*_JAVA, "-jar", *_words(folder, [path])))


def _is_runnable_jar(sources: Sources, path: str) -> bool:
    with suppress(BadInput):
        folder = open_zip(BytesIO(sources.hand_in.file(path.split("/")).read()), path).get("META-INF")
        manifest = folder.get("MANIFEST.MF") if isinstance(folder, Mapping) else None
        if isinstance(manifest, File) and manifest.size <= _LARGEST_MANIFEST:
            return b"\nmain-class:" in b"\n" + manifest.read().lower()
    return False


def _with_main(sources: Sources, paths: Sequence[str]) -> list[str]:
    code = sorted((path for path in paths if suffix_of(path) in _MAINS), key=lambda path: path.count("/"))
    return [path for path in code[:_MOST_READ] if _MAINS[suffix_of(path)].search(sources[path].code)]


def _program_name(sources: Sources, folder: str) -> str:
    return "bot_program" if sources.hand_in.kind(joined(folder, "bot")) == "folder" else "bot"


def _words(folder: str, paths: Sequence[str]) -> list[str]:
    """Writes paths from a folder so that none is taken for an option."""
    return [
        name if name[0].isalnum() else f"./{name}" for name in (path_from(folder, path) for path in paths)
    ]


def _shared_folder(paths: Sequence[str]) -> str:
    """Returns the deepest folder that holds all of the files, apart from a report."""
    folders = [posixpath.dirname(path) for path in paths if suffix_of(path) not in _DOCUMENTS]
    return posixpath.commonpath(folders) if folders else ""


def _stem(path: str) -> str:
    return posixpath.splitext(posixpath.basename(path))[0]

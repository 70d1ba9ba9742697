"""Works out how much of a hand-in a script needs, and how to start it there.

A script's own folder is the whole bot, unless its code names something outside that folder.
"""

import posixpath
import re
import sys
from collections.abc import Iterator
from typing import NamedTuple
from urllib.parse import quote

from arena.bots.bot import PYTHON
from arena.bots.scripts import command_for, suffix_of
from arena.bots.sources import Import, Literal, Source, Sources, folders_above, is_within, joined, path_from
from arena.toml_file import Words

_INSTALLED = {*sys.stdlib_module_names, "arena", "arena_bot", "msgpack", "numpy"}
_UNNAMED_PACKAGE = "bot"
_JOINED_TO_ANOTHER = re.compile(r"__file__|__dirname|import\.meta|/ *\Z")
_IS_ES_MODULE = re.compile(r'"type"\s*:\s*"module"')


class Layout(NamedTuple):
    folder: str
    """The part of the hand-in that the snapshot holds."""
    command: Words
    package: str = ""
    """If that folder is itself a Python package, the name under which the snapshot holds it."""


def wider_layout(sources: Sources, script: str) -> Layout | None:
    """Returns the layout of a script that cannot simply be run in its own folder, or else None."""
    home = posixpath.dirname(script)
    above = folders_above(home)
    reached = sources.reached_from(script, above)
    if not reached[0].is_python:
        needed = [*_data_folders(sources, reached, above), *_node_folders(sources, reached, above)]
        return _node_layout(sources, reached, min(needed, key=len)) if needed else None
    imports = [each for source in reached for each in source.imports if not each.is_optional]
    roots = {root for each in imports for root in _import_root(sources, each, home, above)}
    data = [*_data_folders(sources, reached, above)]
    level = max((each.level for each in reached[0].imports if not each.is_optional), default=0)
    if not roots and not data and level <= 1:
        if not home and any(_names_hand_in(sources, each) for each in imports):
            return _package_layout(sources, reached, sources.hand_in.name)
        return _package_layout(sources, reached, _UNNAMED_PACKAGE) if level else None
    if level > len(above):
        return None  # It reaches outside the hand-in, and Python's own error says so.
    if level:
        roots.add(above[level - 1])
    folder = min([*roots, *data], key=len)
    start_in, paths = _working_folder(sources, reached, folder), sorted(roots, key=len)
    command = _python_command(
        path_from(folder, script),
        [path_from(folder, path) for path in paths],
        path_from(folder, start_in),
        _imports_neighbours(sources, reached),
    )
    return Layout(folder, command)


def _has_module(sources: Sources, folder: str, name: str) -> bool:
    return (
        sources.is_file(joined(folder, f"{name}.py"))
        or sources.hand_in.kind(joined(folder, name)) == "folder"
    )


def _import_root(sources: Sources, wanted: Import, home: str, above: list[str]) -> list[str]:
    """Returns the nearest folder above the script's in which an import is found, if it needs one."""
    name = wanted.parts[0]
    if wanted.level or name in _INSTALLED:
        return []
    # In bot/bot.py, `from bot.plan import choose` means the package and not the script.
    is_own_package = name == posixpath.basename(home) and _names_part_of(sources, wanted, home)
    if _has_module(sources, home, name) and not is_own_package:
        return []
    return [folder for folder in above if _is_found(sources, folder, wanted)][:1]


def _is_found(sources: Sources, folder: str, wanted: Import) -> bool:
    """Tells whether a folder has the module. A folder of data that shares a library's name does not count."""
    paths = (joined(folder, *wanted.parts[:depth]) for depth in range(1, min(len(wanted.parts), 5) + 1))
    return any(sources.is_file(f"{path}.py") or sources.is_file(f"{path}/__init__.py") for path in paths)


def _names_part_of(sources: Sources, wanted: Import, folder: str) -> bool:
    return len(wanted.parts) > 1 and _has_module(sources, folder, wanted.parts[1])


def _names_hand_in(sources: Sources, wanted: Import) -> bool:
    """Tells whether an import takes the top folder of the hand-in for a package."""
    name = sources.hand_in.name
    if wanted.level or wanted.parts[0] != name or name in _INSTALLED or _has_module(sources, "", name):
        return False
    return _names_part_of(sources, wanted, "") or sources.is_file("__init__.py")


def _imports_neighbours(sources: Sources, reached: list[Source]) -> bool:
    home = posixpath.dirname(reached[0].path)
    names = {each.parts[0] for source in reached for each in source.imports if not each.level}
    return any(_has_module(sources, home, name) for name in names - _INSTALLED)


def _paths_named(reached: list[Source]) -> Iterator[tuple[Literal, str]]:
    """Yields the strings that may be paths of data, each with its path as far as that is fixed."""
    for source in reached:
        for literal in source.literals:
            path = re.sub(r"\\+", "/", literal.text)
            path = re.sub(r"\A\$?\{[^{}]*\}/", "", path)
            path = re.sub(r"[^/]*[{%*].*", "", path)
            if literal.before.rstrip().endswith("+"):
                path = path.lstrip("/")
            is_pathlike = "/" in path or "." in path or literal.is_used_as_path
            if is_pathlike and not literal.is_js_module and joined(path):
                yield literal, joined(path)


def _data_folders(sources: Sources, reached: list[Source], above: list[str]) -> Iterator[str]:
    """Yields, for each path in the code that is found only outside the script's folder, where it is found."""
    home = posixpath.dirname(reached[0].path)
    for literal, path in _paths_named(reached) if above else ():
        inner = re.sub(r"\A(\.\./)+", "", path)
        if inner == path and sources.exists(joined(home, path)):
            continue
        for folder in above:
            target = joined(folder, inner)
            is_named = literal.is_used_as_path or sources.is_file(target) or "/" in literal.text
            # The script's own folder is named by code that finds it from further up, with no need to.
            if is_named and sources.exists(target) and not f"{home}/".startswith(f"{target}/"):
                yield folder
                break


def _node_folders(sources: Sources, reached: list[Source], above: list[str]) -> Iterator[str]:
    """Yields the folders above the script's that hold modules which it loads, or say how to load them."""
    home = posixpath.dirname(reached[0].path)
    for source in reached:
        for name in (each.text for each in source.literals if each.is_js_module):
            if name.startswith("."):
                target = joined(posixpath.dirname(source.path), name)
                holders = [each for each in [home, *above] if is_within(target, each)]
            else:
                package = f"node_modules/{name.partition('/')[0]}"
                holders = [each for each in [home, *above] if sources.exists(joined(each, package))]
            yield from (each for each in holders[:1] if each != home)
    holders = [each for each in [home, *above] if sources.is_file(joined(each, "package.json"))]
    if (
        holders
        and holders[0] != home
        and _IS_ES_MODULE.search(sources[joined(holders[0], "package.json")].text)
    ):
        yield from holders[:1] if suffix_of(reached[0].path) == ".js" else ()


def _working_folder(sources: Sources, reached: list[Source], top: str) -> str:
    """Returns the folder from which the code's relative paths start: `top`, or the script's own."""
    home, paths = posixpath.dirname(reached[0].path), _relative_paths(reached)
    if any(sources.is_file(joined(top, path)) and not sources.exists(joined(home, path)) for path in paths):
        return top
    return home if _starts_at_home(sources, reached) else top


def _starts_at_home(sources: Sources, reached: list[Source]) -> bool:
    home = posixpath.dirname(reached[0].path)
    return any(
        path.startswith("..") or sources.exists(joined(home, path)) for path in _relative_paths(reached)
    )


def _relative_paths(reached: list[Source]) -> list[str]:
    """Returns the paths in the code, less those that are joined to another, such as the script's own."""
    return [path for literal, path in _paths_named(reached) if not _JOINED_TO_ANOTHER.search(literal.before)]


def _package_layout(sources: Sources, reached: list[Source], name: str) -> Layout:
    home, filename = posixpath.split(reached[0].path)
    start_in = name if _starts_at_home(sources, reached) else "."
    command = _python_command(f"{name}/{filename}", ["."], start_in, _imports_neighbours(sources, reached))
    return Layout(home, command, name)


def _python_command(script: str, roots: list[str], start_in: str, imports_neighbours: bool) -> Words:
    """Returns the plainest command that runs a script in `start_in`, with `roots` to import from."""
    if not roots and start_in == ".":
        return command_for(script, imports_neighbours=True)
    home = posixpath.dirname(script)
    module = path_from(joined(roots[0]), script).removesuffix(".py") if roots else ""
    is_module = (
        bool(roots) and not re.search(r"\.|\A-", module) and module.partition("/")[0] not in _INSTALLED
    )
    module = module.replace("/", ".")
    if is_module and roots == ["."] and start_in == "." and not imports_neighbours:
        return (PYTHON, "-m", module)
    if is_module:
        run = f"run_module({module!a}, run_name='__main__', alter_sys=True)"
    else:
        run = f"run_path(os.path.abspath({path_from(joined(start_in), script)!a}), run_name='__main__')"
    paths = [*roots, home] if imports_neighbours or not is_module else roots
    steps = [f"sys.path[:0] = map(os.path.abspath, {paths!a})", f"os.chdir({start_in!a})", f"runpy.{run}"]
    return (PYTHON, "-P", "-c", "; ".join(["import os, runpy, sys", *steps]))


def _node_layout(sources: Sources, reached: list[Source], folder: str) -> Layout:
    script, start_in = (
        path_from(folder, reached[0].path),
        path_from(folder, _working_folder(sources, reached, folder)),
    )
    code = quote(f"process.chdir({start_in!a})", safe="()'/")
    options = () if start_in == "." else ("--import", f"data:text/javascript,{code}")
    return Layout(folder, ("node", *options, f"./{script}"))

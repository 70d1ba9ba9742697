"""Finds the bot among the files that someone handed in. It never guesses between two."""

import json
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from fnmatch import fnmatch
from itertools import islice
from pathlib import PurePosixPath

from arena.bots.archives import is_archive
from arena.bots.contents import MAX_DEPTH, HandIn
from arena.bots.handed_out import is_game, is_untouched_starter
from arena.bots.playing import (
    compiled_code_plays,
    is_chore,
    is_tool,
    may_play,
    only_tries_out,
    players,
    plays,
)
from arena.bots.projects import Project, find_projects, node_project
from arena.bots.scripts import WHAT_TO_SEND, advice_for, is_script, suffix_of
from arena.bots.sources import Sources
from arena.bots.tree import MAX_LISTED, too_many_to_list
from arena.errors import BadInput
from arena.text import printable, shortened

Parts = tuple[str, ...]
_MAIN_NAMES = {"bot.toml", "main.py", "main.js", "main.mjs"}
_NEVER_THE_BOT = ("node_modules", "test", "tests", "test_*.py", "conftest.py", "setup.py", "__init__.py")
_NAMES_SHOWN = 6
_MOST_SCRIPTS_READ = 30
_LARGEST_READ = 1 << 20


def find_start(hand_in: HandIn) -> Parts | Project:
    """Returns the path of the bot's bot.toml, script or archive, or else the project that it is."""
    here: Parts = ()
    for _ in range(MAX_DEPTH):
        listing = hand_in.listing(here)
        for name in ("bot.toml", "main.py"):
            if name in listing and not isinstance(listing[name], Mapping):
                return (*here, name)
        if len(listing) != 1 or not isinstance(next(iter(listing.values())), Mapping):
            break
        here += tuple(listing)
    return _script_or_project(hand_in, files_in(hand_in, here))


def find_script(hand_in: HandIn, folder: Parts) -> Parts | Project:
    """Returns the script or the project to run, in a folder whose bot.toml gives no command."""
    if "main.py" in hand_in.listing(folder):
        return (*folder, "main.py")
    if paths := [(*folder, name) for name in hand_in.listing(folder) if is_script(name)]:
        return _choose(hand_in, paths)
    project = find_project(hand_in, folder)
    if not project or project.folder != "/".join(folder):
        raise BadInput(
            f"{hand_in.source} has no main.py, and its bot.toml gives no command. "
            'Add a line such as: command = ["./bot"]'
        )
    return project


def find_project(hand_in: HandIn, folder: Parts = ()) -> Project | None:
    """Returns the compiled program that the files make, if there is one."""
    projects = find_projects(Sources(hand_in), ["/".join(path) for path in files_in(hand_in, folder)])
    return _only(hand_in, projects) if projects else None


def shared_folder(hand_in: HandIn) -> Parts:
    """Returns the deepest folder that holds all of the files."""
    return _common_folder(files_in(hand_in, ()))


def _script_or_project(hand_in: HandIn, files: list[Parts]) -> Parts | Project:
    """Prefers a script that plays. One that does not is a tool of the project around it."""
    sources, paths = Sources(hand_in), ["/".join(path) for path in files]
    package = node_project(sources, paths)
    try:
        chosen = _choose(hand_in, files)
    except BadInput:
        if package:
            return package
        rivals = _rivals(sources, _choices(files))
        if projects := find_projects(sources, paths):
            return _only(hand_in, projects, rivals)
        if len(rivals) != 1 or not is_script(rivals[0]):
            raise
        return tuple(rivals[0].split("/"))
    start = "/".join(chosen)
    if chosen[-1] == "bot.toml" or is_archive(start):
        return chosen
    if package and start != package.start:
        is_its_module = any(each.path == start for each in sources.reached_from(package.start))
        if is_its_module or not may_play(sources, start):
            return package
    if (package and start == package.start) or not (projects := find_projects(sources, paths)):
        return chosen if is_script(start) or not package else package
    depth = min(len(PurePosixPath(each.start).parts) for each in projects)
    if is_script(start):
        is_main = chosen[-1].lower() in _MAIN_NAMES
        has_rival = not is_main and compiled_code_plays(sources, paths)
        if len(chosen) <= depth or is_main:
            is_bot = may_play(sources, start) and not (has_rival and is_tool(sources, start, paths))
            return chosen if is_bot else _only(hand_in, projects)
        if not plays(sources, start):
            return _only(hand_in, projects)
        return _only(hand_in, projects, [start]) if has_rival else chosen
    is_launcher = sources[start].text.startswith("#!") and not is_chore(start)
    return chosen if is_launcher and len(chosen) <= depth else _only(hand_in, projects)


def _rivals(sources: Sources, choices: list[Parts]) -> list[str]:
    """Returns the choices that may be bots."""
    scripts = ["/".join(path) for path in choices if is_script(path[-1])]
    manifests = ["/".join(path) for path in choices if path[-1] == "bot.toml"]
    return sorted(manifests + (players(sources, scripts) if len(scripts) <= _MOST_SCRIPTS_READ else scripts))


def _only(hand_in: HandIn, projects: list[Project], scripts: Sequence[str] = ()) -> Project:
    if len(projects) == 1 and not scripts:
        return projects[0]
    rivals = [(title,) for title in (*(each.title for each in projects), *scripts)]
    first = projects[0]
    build = f"build = {json.dumps(first.build)} and " if first.build else ""
    lines = printable(shortened(f"{build}command = {json.dumps(first.command)}", 1000))
    raise BadInput(
        f"{hand_in.source} holds more than one thing that could be the bot: {_listed(rivals)}. Send only the "
        f"one that plays, or name it in a bot.toml. For the first, that goes in "
        f"{printable(shortened(first.folder)) or 'the top folder'}, with: {lines}"
    )


def _choose(hand_in: HandIn, files: list[Parts]) -> Parts:
    """Chooses by the files' names. If that gives no bot, it passes over those that came in a handout."""
    with suppress(BadInput):
        if not is_game(_python_text(hand_in, chosen := _choose_by_name(hand_in, files))):
            return chosen
    scripts = sorted((path for path in files if suffix_of(path[-1]) == ".py"), key=len)[:_MOST_SCRIPTS_READ]
    texts = {path: _python_text(hand_in, path) for path in scripts}
    games = {path for path, text in texts.items() if is_game(text)}
    starters = {path for path, text in texts.items() if is_untouched_starter(text)}
    rest = [path for path in files if path not in games]
    sources, given = Sources(hand_in), ["/".join(path) for path in starters]
    trials = {path for path in scripts if given and only_tries_out(sources, "/".join(path), given)}
    own = [path for path in rest if path not in starters and path not in trials]
    if games and not _choices(rest):
        advice = advice_for([path[-1] for path in rest[:100]])
        raise BadInput(f"{hand_in.source} holds a game, {_listed(sorted(games))}, and no bot. {advice}")
    return _choose_by_name(hand_in, own if _choices(own) else [path for path in rest if path not in trials])


def _python_text(hand_in: HandIn, path: Parts) -> bytes:
    """Reads a Python script, or returns nothing for a file that cannot have been handed out as one."""
    with suppress(BadInput):
        if suffix_of(path[-1]) == ".py" and (file := hand_in.file(path)).size <= _LARGEST_READ:
            return file.read()
    return b""


def _choices(files: list[Parts]) -> list[Parts]:
    """Returns the files that could be the bot."""
    top = len(_common_folder(files))
    likely = [path for path in files if not any(map(_is_never_the_bot, path[top:]))]
    return (
        [path for path in likely if is_script(path[-1]) or path[-1] == "bot.toml"]
        or [path for path in likely if is_archive(path[-1])]
        or [path for path in likely if path[-1].endswith(".sh")]
    )


def _choose_by_name(hand_in: HandIn, files: list[Parts]) -> Parts:
    if len(files) == 1:
        return files[0]
    if not (choices := _choices(files)):
        raise _no_bot(hand_in, files)
    depth = len(_common_folder(choices)) + 1
    nearest = [path for path in choices if len(path) == depth]
    mains = [path for path in choices if path[-1].lower() in _MAIN_NAMES]
    for name in ("bot.toml", "main.py"):
        if exact := [path for path in nearest if path[-1] == name]:
            return exact[0]
    if len(nearest_mains := [path for path in mains if len(path) == depth]) == 1:
        return nearest_mains[0]
    if len(nearest) == 1 and not mains and (is_script(nearest[0][-1]) or len(choices) == 1):
        return nearest[0]
    if not mains and (runnable := [path for path in nearest if path[-1] == "__main__.py"]):
        return runnable[0]
    if len(nearest) > 1 and not mains and is_script(nearest[0][-1]):
        raise BadInput(
            f"{hand_in.source} has several scripts: {_listed(nearest)}. Rename the one that plays to "
            f"main{PurePosixPath(nearest[0][-1]).suffix.lower()}."
        )
    rivals = sorted({*nearest, *mains}) if nearest else choices
    raise BadInput(
        f"{hand_in.source} holds more than one thing that could be the bot: {_listed(rivals)}. "
        "Send only the one that plays, with the files that it needs."
    )


def _is_never_the_bot(name: str) -> bool:
    return any(fnmatch(name, pattern) for pattern in _NEVER_THE_BOT)


def _no_bot(hand_in: HandIn, files: list[Parts]) -> BadInput:
    if not files:
        return BadInput(f"{hand_in.source} has no files, apart from any that are left out. {WHAT_TO_SEND}")
    files = sorted(files, key=len)
    advice = advice_for([path[-1] for path in files[:100]])
    return BadInput(f"{hand_in.source} has no script and no bot.toml. It holds {_listed(files)}. {advice}")


def files_in(hand_in: HandIn, folder: Parts) -> list[Parts]:
    """Returns the path of every file that is kept below a folder."""
    found = list(islice(_walk(hand_in, folder), MAX_LISTED + 1))
    if len(found) > MAX_LISTED:
        raise too_many_to_list(hand_in.source)
    return sorted(path for path, is_folder in found if not is_folder)


def _walk(hand_in: HandIn, folder: Parts) -> Iterator[tuple[Parts, bool]]:
    if len(folder) > MAX_DEPTH:
        raise BadInput(f"{hand_in.source} has folders more than {MAX_DEPTH} deep")
    for name, node in hand_in.listing(folder).items():
        yield (*folder, name), isinstance(node, Mapping)
        if isinstance(node, Mapping):
            yield from _walk(hand_in, (*folder, name))


def _common_folder(paths: Sequence[Parts]) -> Parts:
    shared: Parts = ()
    for names in zip(*(path[:-1] for path in paths), strict=False):
        if len(set(names)) > 1:
            break
        shared += names[:1]
    return shared


def _listed(paths: Sequence[Parts]) -> str:
    names = ", ".join(printable(shortened("/".join(path))) for path in paths[:_NAMES_SHOWN])
    return names + (f" and {len(paths) - _NAMES_SHOWN:,} more" if len(paths) > _NAMES_SHOWN else "")

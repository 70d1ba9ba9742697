"""Tells the code that plays from the modules, tools and scratch scripts around it. It never runs any."""

import posixpath
import re
from collections import defaultdict
from collections.abc import Sequence

from arena.bots.handed_out import is_game, is_untouched_starter
from arena.bots.scripts import SOURCE_SUFFIXES, is_script, suffix_of
from arena.bots.sources import AN_OBJECT, Call, Source, Sources, folders_above

_KIT = "arena_bot"
_RUN = Call((_KIT,), "run")
# Code that speaks the protocol without the kit must spell out its answer to hello.
_SAYS_READY = re.compile(r"""(?<![A-Za-z ])ready["'`\\]""")
_RUNS_BY_ITSELF = re.compile(
    r"^(?:while|for|if|try|await)\b|^[\w.]{0,100}\(|require\.main|__main__", re.MULTILINE
)
_HANDS_OVER = re.compile(r"ctypes|cffi|runpy|os\.(?:exec|spawn|posix_spawn)")
_STARTS = re.compile(r"subprocess|child_process|os\.system")
_MAY_PLAY = re.compile(rf"{_KIT}|msgpack|stdin|{_SAYS_READY.pattern}|{_HANDS_OVER.pattern}|{_STARTS.pattern}")
_TOOLCHAINS = {"cc", "c++", "gcc", "g++", "clang", "clang++", "make", "cargo", "rustc", "go", "java"}
_PROGRAM_SUFFIXES = {"", ".out", ".bin", ".elf", ".exe", ".sh"}
_CHORE = re.compile(
    r"(?:\A|[\W_]|run)(?:build|compile|make|test|clean|setup|install|submit|bench)(?!.*(?:run|play|start))",
    re.IGNORECASE,
)


def players(sources: Sources, scripts: Sequence[str]) -> list[str]:
    """Returns the scripts that may be bots, which leaves out tools and the modules of other scripts."""
    playing = [script for script in scripts if plays(sources, script)]
    modules = set()
    for script in playing:
        loaded = _reached(sources, script)[1:]
        if _runs_kit(sources, script):
            modules |= {each.path for each in loaded}
        else:
            # Without the kit, a script that starts a bot looks like one that only tries it out.
            modules |= {each.path for each in loaded if _is_protocol_library(each)}
    return [script for script in playing if script not in modules]


def plays(sources: Sources, script: str) -> bool:
    """Tells whether a script that was not handed out starts the kit, or has the protocol in its own code."""
    text = sources[script].text.encode()
    if is_untouched_starter(text) or is_game(text):
        return False
    return _runs_kit(sources, script) or _shows(_SAYS_READY, sources, script)


def may_play(sources: Sources, script: str) -> bool:
    """Tells whether a script has any sign of playing, or of starting or loading a program that does."""
    return _shows(_MAY_PLAY, sources, script)


def only_tries_out(sources: Sources, script: str, bots: Sequence[str]) -> bool:
    """Tells whether a script imports one of some bots, and does not play."""
    return any(each.path in bots for each in _reached(sources, script)[1:]) and not plays(sources, script)


def compiled_code_plays(sources: Sources, paths: Sequence[str]) -> bool:
    compiled = (path for path in paths if suffix_of(path) in SOURCE_SUFFIXES and not is_script(path))
    return any(_SAYS_READY.search(sources[path].text) for path in compiled)


def is_tool(sources: Sources, script: str, paths: Sequence[str]) -> bool:
    """Tells whether a script beside a compiled bot neither plays nor is there to start that bot."""
    reached = _reached(sources, script)
    imports_bot = any(_RUN in calls for each in reached[1:] for calls in each.calls.values())
    if imports_bot or plays(sources, script) or _shows(_HANDS_OVER, sources, script):
        return False
    strings = [literal.text for each in reached for literal in each.literals]
    if is_chore(script) or any(text.partition(" ")[0] == "arena" for text in strings):
        return True
    # A launcher has nothing to start, unless it names a compiler or a program that was handed in.
    programs = {posixpath.basename(path) for path in paths if suffix_of(path) in _PROGRAM_SUFFIXES}
    words = re.findall(r"[\w+.-]+", " ".join(strings))
    return (programs | _TOOLCHAINS).isdisjoint(words) or not _shows(_STARTS, sources, script)


def is_chore(script: str) -> bool:
    return bool(_CHORE.search(posixpath.basename(script)))


def _shows(sign: re.Pattern[str], sources: Sources, script: str) -> bool:
    """Tells whether a script, or a module that it loads, has a sign. So may one that is too large to read."""
    if sources.hand_in.file(script.split("/")).size and not sources[script].text:
        return True
    return any(sign.search(each.code) for each in _reached(sources, script))


def _reached(sources: Sources, script: str) -> list[Source]:
    return sources.reached_from(script, folders_above(script.rpartition("/")[0]))


def _is_protocol_library(source: Source) -> bool:
    return bool(_SAYS_READY.search(source.code)) and not _RUNS_BY_ITSELF.search(source.code)


def _runs_kit(sources: Sources, script: str) -> bool:
    """Tells whether a script calls the kit's `run`, by itself or through the functions of its modules."""
    reached = _reached(sources, script)
    if not any(each.parts[0] == _KIT for source in reached for each in source.imports):
        return False
    modules = {_KIT, *(name for each in reached for name in each.path.removesuffix(".py").split("/"))}
    definers = defaultdict(list)
    for source in reached:
        for function in source.calls:
            definers[function].append(source)
    ahead = [(reached[0], function) for function in reached[0].calls if not function.startswith("test")]
    seen, followed = set(ahead), set()
    for source, function in ahead:
        for origin, name in source.calls[function]:
            is_ours = not modules.isdisjoint(origin)
            if name == "run" and (_KIT in origin or (name not in definers and (is_ours or not origin))):
                return True
            if not origin and name in source.calls:
                found = {(source, name)}
            elif name not in followed and (is_ours or origin in ((), AN_OBJECT)):
                followed.add(name)
                found = {(each, name) for each in definers.get(name, [])}
            else:
                continue
            ahead += found - seen
            seen |= found
    return False

"""Finds the programs that a plain `make` builds, by reading the Makefile. It never runs make."""

import posixpath
import re
from collections import defaultdict
from collections.abc import Collection, Mapping

_LARGEST = 64 << 10
_LONGEST_LINE = 4000
_MOST_EXPANSIONS = 5
_MOST_TARGETS = 200
_ASSIGNMENT = re.compile(r"(?:export +|override +)?(\w+) *(:{0,2}|[?+])= *(.*)")
_VARIABLE = re.compile(r"\$[({](\w+)[)}]")
_OUTPUT = re.compile(r"""\s-o\s*["']?([^\s"';&]+)""")
_PLAIN_PATH = re.compile(r"\w[\w./+-]*")


def programs_built(makefile: str, source_stems: Collection[str]) -> list[str]:
    """Returns their paths. `source_stems` are those that make's own rules can build from one source file."""
    variables, rules = _parsed(makefile[:_LARGEST])
    needs: dict[str, list[str]] = defaultdict(list)
    recipes: dict[str, list[str]] = defaultdict(list)
    for header, *recipe in rules:
        targets, _, needed = _expanded(header, variables).partition(":")
        for target in targets.split()[:10]:
            needs[target] += needed.split()
            recipes[target] += recipe
    first = [target for target in needs if not re.match(r"\.[^/.]|.*%", target)][:1]
    targets_met = needs[".DEFAULT_GOAL"][-1:] or first
    programs = []
    for target in targets_met:
        targets_met += [each for each in dict.fromkeys(needs[target]) if each not in targets_met]
        del targets_met[_MOST_TARGETS:]
        if not recipes[target] and target in source_stems and target not in needs[".PHONY"]:
            programs.append(target)
        for line in recipes[target][:20]:
            line = _expanded(line, variables).replace("$@", target)
            if {"-c", "-shared"}.isdisjoint(line.split()):
                programs += _OUTPUT.findall(line)
    paths = dict.fromkeys(map(posixpath.normpath, programs))
    return [path for path in paths if _PLAIN_PATH.fullmatch(path) and not path.endswith((".o", ".a", ".so"))]


def _parsed(makefile: str) -> tuple[dict[str, str], list[list[str]]]:
    """Returns the variables, and each rule as its first line and then its recipe."""
    variables: dict[str, str] = {}
    rules: list[list[str]] = []
    conditions = 0
    for line in makefile.replace("\\\n", " ").splitlines():
        text = line[:_LONGEST_LINE].partition("#")[0].strip()
        if re.match(r"ifn?(eq|def)\b|endif\b", text):
            conditions += -1 if text.startswith("endif") else 1
        elif line.startswith("\t") and rules:
            rules[-1].append(text)
        elif assigned := _ASSIGNMENT.match(text):
            name, kind, value = assigned.groups()
            # Such a line is meant for Windows alone, where the launcher adds .exe itself.
            if not (conditions and ".exe" in value):
                variables[name] = f"{variables.get(name, '')} {value}" if kind == "+" else value
        elif ":" in text or text.startswith(".DEFAULT_GOAL"):
            rules.append(re.sub(r"\A(\.DEFAULT_GOAL) *:?=", r"\1:", text).split(";", 1))
    return variables, rules


def _expanded(text: str, variables: Mapping[str, str]) -> str:
    for _ in range(_MOST_EXPANSIONS):
        text = _VARIABLE.sub(lambda found: variables.get(found[1], "")[:200], text, count=20)[:_LONGEST_LINE]
    return text

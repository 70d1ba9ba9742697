"""Prepares this machine for running a contest's bots."""

import glob
import os.path
import shutil
import subprocess
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from msgspec.structs import replace

from arena.config import Config
from arena.errors import BadInput, CannotGoOn, Warn
from arena.process.host import Host
from arena.process.workspace import workspace
from arena.registry.contests import rounds_to
from arena.registry.listing import Candidate, listed_bots
from arena.system.processes import missing_guards, shortcomings
from arena.text import shortened


@contextmanager
def open_host(config: Config, warn: Warn, pin: bool = True, memory_mb: int | None = None) -> Iterator[Host]:
    """Says what the system lacks, and yields a host whose workspace goes at the end."""
    if config.sandbox == "strict" and (missing := "; ".join(missing_guards())):
        raise CannotGoOn(f'sandbox = "strict", but this system lacks these guards: {missing}')
    for shortcoming in shortcomings(config.sandbox != "off"):
        warn(shortcoming)
    if config.python:
        _check_python(config)
    with workspace() as folder:
        yield Host(
            folder,
            config.sandbox != "off",
            tuple(map(str, _contest_files(config))),
            pin,
            config.sandbox == "strict",
            config.python,
            memory_mb,
        )


def guarded(host: Host, bots: str) -> Host:
    """Returns the host for other people's `bots`: a strict one, unless the sandbox is off."""
    if host.sandbox and (missing := "; ".join(missing_guards())):
        raise CannotGoOn(
            f"{bots} may run only with every guard of the sandbox, and this system lacks: {missing}.\n"
            "`arena doctor` says how to get them. If you trust these bots with all of your files, put "
            'sandbox = "off" in the config.'
        )
    return replace(host, strict=host.sandbox)


def host_for(host: Host, candidates: Iterable[Candidate]) -> Host:
    """Returns the host on which these bots may run."""
    names = shortened(", ".join(each.name for each in candidates if each.foreign))
    return guarded(host, f"imported and uploaded bots ({names})") if names else host


def _contest_files(config: Config) -> set[Path]:
    """Lists what no bot may read: the files of this contest, and of those that lead to it."""
    paths: set[Path] = set()
    for each in rounds_to(config):
        folder = each.path.resolve().parent
        paths |= {folder, *each.private_paths()}
        for results in [each.results, *(each.qualifiers or ())[:1]]:
            paths |= _with_companions(results.resolve())
        with suppress(BadInput):  # The command that needs these bots reports it.
            for source in listed_bots(each):
                # An entrant's link could lead to the runtime that all bots need.
                if source.path and not (source.is_house_bot or os.path.islink(source.path)):  # noqa: PTH114
                    # A folder that has a private path inside it may still lend its bot a virtual environment.
                    paths |= {source.path.resolve(), source.path.resolve() / "bot.toml"}
    return paths


def _with_companions(results: Path) -> set[Path]:
    """Adds SQLite's logs, and the files that --fresh has moved aside or is about to. All hold games."""
    beside = {*results.parent.glob(f"{glob.escape(results.name)}?*")}
    files = [results, *(f"{results}.old{number}" for number in range(1, len(beside) + 2))]
    return beside | {Path(f"{file}{log}") for file in files for log in ("", "-wal", "-shm", "-journal")}


def _check_python(config: Config) -> None:
    program = shutil.which(config.python)
    if not program:
        raise BadInput(
            f'{config.path}: python must name an interpreter, such as "venv/bin/python", and there is no '
            f"program {config.python}"
        )
    test = "import sys; print(sys.version_info >= (3, 11))"
    answer = subprocess.run([program, "-c", test], input=b"", capture_output=True, check=False)
    if answer.stdout.strip() != b"True":
        raise BadInput(f"{config.path}: python must be Python 3.11 or later, and {program} is not")

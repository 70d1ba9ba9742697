"""Works out the program and the environment for a bot's command."""

import os
import site
import sys
from functools import cache
from importlib.util import find_spec
from pathlib import Path

from arena.bots.bot import PYTHON
from arena.errors import CannotGoOn
from arena.process.host import Host
from arena.process.replies import Cause
from arena.system.processes import program_at, program_on_path, toolchain_variables

_KIT_PACKAGES = ("arena", "arena_bot", "msgpack")


class CannotStart(CannotGoOn):
    """The command names no program that this machine can run."""

    def __init__(self, message: str, program: str = "", cause: Cause | None = None) -> None:
        super().__init__(message)
        self.program, self.cause = program, cause


def find_program(name: str, folder: Path, host: Host) -> str:
    if name == PYTHON and not host.python:
        return sys.executable
    name = host.python if name == PYTHON else name
    if "/" in name:
        return str(program_at(folder / name))
    if found := program_on_path(name):
        return str(Path(found).absolute())
    hint = f' For a file of the bot\'s own, write "./{name}".' if os.access(folder / name, os.F_OK) else ""
    raise CannotStart(f"It needs the program {name}, which is not on PATH.{hint}", name)


def environment(program: str, scratch: Path, host: Host) -> dict[str, str]:
    variables = {
        **({} if host.sandbox else os.environ),
        **toolchain_variables(),
        "PATH": os.environ.get("PATH", os.defpath),
        "HOME": str(scratch),
        "TMPDIR": str(scratch),
        "LANG": "C.UTF-8",
        "ARENA_REFEREE": "1",  # This tells the kit to take over stdin and stdout as it is imported.
        "PYTHONHASHSEED": "0",  # The order of a set must not change a game.
        "PYTHONDONTWRITEBYTECODE": "1",
        # The idle threads of numpy, scikit-learn and PyTorch would be charged as thinking.
        "OPENBLAS_NUM_THREADS": "1",
        "OMP_NUM_THREADS": "1",
    }
    if site.USER_SITE in sys.path:
        # Python finds packages installed with --user through HOME, which the bot does not keep.
        variables["PYTHONUSERBASE"] = site.getuserbase()
    if program != sys.executable:
        # Any program may go on to start a Python, as a shell script does.
        folders = [str(Path(__file__).with_name("other_python")), variables.get("PYTHONPATH")]
        variables["PYTHONPATH"] = os.pathsep.join(filter(None, folders))
        variables["ARENA_PACKAGES"] = _kit_packages()
    return variables


@cache
def _kit_packages() -> str:
    specs = filter(None, map(find_spec, _KIT_PACKAGES))
    return os.pathsep.join(str(Path(spec.origin).resolve().parent) for spec in specs if spec.origin)

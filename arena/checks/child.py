"""Runs a check in a process of its own, which can be ended whatever a user's game does there."""

import os
import pickle
import sys
from collections.abc import Callable, Mapping
from typing import TypeVar

from arena.errors import BadInput, CannotGoOn
from arena.games.contract import Breach
from arena.process.stdout import divert_stdout
from arena.process.workspace import workspace
from arena.referee.stalls import reporting_stalls, watching_for_stalls
from arena.system.processes import run_helper

_COMMAND = (sys.executable, "-P", "-m", "arena.checks.child")

_T = TypeVar("_T")


async def in_child(check: Callable[[], _T], environment: Mapping[str, str] = {}) -> _T:
    """Returns or raises what the check does. Raises Breach if the game freezes or ends the process."""
    with workspace() as folder:
        async with watching_for_stalls(folder) as stalls:
            status, output = await run_helper(
                [*_COMMAND, stalls], pickle.dumps(check), {**os.environ, **environment}
            )
    if not output:
        raise Breach(f"ended its process, with status {status}")
    outcome: _T | Exception = pickle.loads(output)
    if isinstance(outcome, Exception):
        raise outcome
    return outcome


def _main(stalls: str) -> None:
    with os.fdopen(divert_stdout(), "wb") as output, reporting_stalls(stalls):
        try:
            outcome = pickle.load(sys.stdin.buffer)()
        except (BadInput, CannotGoOn, OSError) as error:
            outcome = error
        pickle.dump(outcome, output)


if __name__ == "__main__":
    _main(sys.argv[1])

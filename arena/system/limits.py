"""What one bot may use, besides its time and its memory. docs/sandbox.md lists these."""

from collections.abc import Iterable

MAX_PROCESSES = 64
MAX_THREADS = 256
MAX_OPEN_FILES = 1024
MAX_SCRATCH_MB = 256
MAX_SCRATCH_FILES = 4096
SPARE_TASKS = 4096
"""Room for a burst of forks between two looks at a bot. The kernel counts all of the user's threads."""

MB = 1 << 20

Measure = tuple[int, int, str, str]
"""A use, its limit, the words for it with {} for the number, and the limit's unit."""


def first_breach(measures: Iterable[Measure]) -> str | None:
    """Says which limit a bot is over, as a clause for its author, or returns None."""
    for used, limit, what, unit in measures:
        if used > limit:
            return f"it used {what.format(used)}, over the limit of {limit}{unit}"
    return None


def megabytes(size: int) -> int:
    return -(-size // MB)

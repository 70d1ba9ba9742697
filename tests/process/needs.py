"""Skips a test of the sandbox on a machine that cannot run it, except in CI, where that is a failure."""

import os

import pytest

from arena.system.processes import missing_guards


def need(condition, reason):
    if not condition:
        (pytest.fail if os.environ.get("ARENA_TEST_SANDBOX") == "required" else pytest.skip)(reason)


@pytest.fixture(scope="module", autouse=True)
def every_guard():
    """Applies to all the tests of a file that imports it."""
    need(not missing_guards(), f"this system lacks {missing_guards()}")

import pytest

from tests.support import start_arena


@pytest.fixture
def background():
    """Starts `arena` commands, and ends those that a failing test leaves running."""
    started = []

    def start(*arguments, **options):
        started.append(start_arena(*arguments, **options))
        return started[-1]

    yield start
    for process in started:
        process.kill()
        process.wait()

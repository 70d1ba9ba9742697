"""Waits for pipes and signals."""

import os
import select
import signal

import trio

READABLE = select.POLLIN

Pipe = int
# Our end of a bot's pipe never blocks: these raise BlockingIOError. A closed pipe reads as no bytes.
read_pipe, write_pipe = os.read, os.write


def poller(*pipes: int) -> select.poll:
    """Returns an object whose `poll(ms)` lists (pipe, READABLE) for data, and another event for an end."""
    polling = select.poll()
    for pipe in pipes:
        polling.register(pipe, READABLE)
    return polling


def pipe_stream(pipe: int) -> trio.abc.Stream:
    """Wraps one end of a pipe for trio. Closing the stream leaves that descriptor open."""
    return trio.lowlevel.FdStream(os.dup(pipe))


def reopen_stdin() -> int:
    """Returns a descriptor for a bot to read. A terminal is opened again, so that it cannot be written to."""
    return os.open(os.ttyname(0), os.O_RDONLY | os.O_NOCTTY) if os.isatty(0) else os.dup(0)


def stop_signals() -> list[signal.Signals]:
    """Lists the signals that ask a command to stop. Under nohup, a hang-up must stay ignored."""
    stops = [signal.SIGINT, signal.SIGTERM]
    return stops if signal.getsignal(signal.SIGHUP) == signal.SIG_IGN else [*stops, signal.SIGHUP]

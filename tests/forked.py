"""Runs `arena` in a real process that is forked with its imports done, which saves half a second a time."""

import multiprocessing
import os
import subprocess
import sys
import tempfile
from pathlib import Path

from arena.cli import main

os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # as the command does before it imports numpy
_CONTEXT = multiprocessing.get_context("forkserver")
_COMMAND_MODULES = [
    f"arena.cli.{path.stem}" for path in Path(sys.modules["arena.cli"].__file__).parent.glob("[!_]*.py")
]
_CONTEXT.set_forkserver_preload([__name__, *_COMMAND_MODULES, "tabulate", "typer._adapters"])


def run_forked(arguments, typed, timeout):
    with tempfile.TemporaryDirectory() as folder:
        streams = [Path(folder, name) for name in ("stdin", "stdout", "stderr")]
        for path, text in zip(streams, (typed, "", ""), strict=True):
            path.write_text(text)
        process = _CONTEXT.Process(target=_run, args=(arguments, streams))
        process.start()
        process.join(timeout)
        process.kill()
        return subprocess.CompletedProcess(
            arguments, process.exitcode, *(path.read_text() for path in streams[1:])
        )


def _run(arguments, streams):
    for descriptor, path in enumerate(streams):
        os.dup2(os.open(path, os.O_RDWR), descriptor)
    sys.stdin = sys.__stdin__ = os.fdopen(0)
    sys.argv = ["arena", *arguments]
    main()

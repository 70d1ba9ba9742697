"""The `arena` command: thin typer commands, and all printing."""

import gc
import sys


def main() -> None:
    if sys.platform == "win32":
        sys.exit("arena needs Linux or macOS. On Windows, run it inside WSL: `wsl --install` sets that up.")
    gc.set_threshold(20_000)  # the default has the collector go over the imports again and again
    from arena.cli.app import run

    run()

"""The `arena` command: thin typer commands, and all printing."""

import sys


def main() -> None:
    if sys.platform == "win32":
        sys.exit("arena needs Linux or macOS. On Windows, run it inside WSL: `wsl --install` sets that up.")
    from arena.cli.app import run

    run()

"""The `arena` command: thin typer commands, and all printing."""

import gc


def main() -> None:
    gc.set_threshold(20_000)  # the default has the collector go over the imports again and again
    from arena.cli.app import run

    run()

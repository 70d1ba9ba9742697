"""`arena report`."""

from pathlib import Path
from typing import Annotated

import typer

from arena.cli.arguments import RunArgument, open_run, results_path
from arena.cli.terminal import tell
from arena.errors import BadInput
from arena.files import replace_file
from arena.registry.contests import config_of
from arena.registry.field import stored_candidates
from arena.registry.status import update_final
from arena.web.report import report_page

_PAGE_START = b"<!doctype html>"


def report(
    run: RunArgument,
    output: Annotated[Path, typer.Option(metavar="FILE", help="The HTML file to write.")],
) -> None:
    """Write the standings and some replays as one HTML page."""
    check_output(output, run)
    update_final(config := config_of(run))
    with open_run(run) as store:
        bots = stored_candidates(config, store.path, [each.bot for each in store.field()])
        page = report_page(store, {bot.name for bot in bots if bot.foreign})
    write_page(output, page)


def write_page(output: Path, page: str) -> None:
    try:
        replace_file(output.resolve(), page.encode())
    except PermissionError:
        raise BadInput(f"--output {output}: you may not write in that folder") from None
    tell(f"Wrote {output}. It opens in any browser, and needs no other file.")


def check_output(output: Path, run: Path) -> None:
    inputs = (run, results_path(run))
    if not output.parent.is_dir():
        raise BadInput(f"--output {output}: there is no folder {output.parent}")
    if not output.exists():
        return
    if not output.is_file():
        raise BadInput(f"--output must name a file, such as report.html, not {output}")
    if any(path.exists() and output.samefile(path) for path in inputs):
        raise BadInput(f"--output {output} is this run's config or results file. Choose another name.")
    # Only a page is replaced. Another file may be a bot, or another run's config or results.
    if not _is_page(output):
        raise BadInput(f"--output {output} exists and is not an HTML page, so it was left as it is")


def _is_page(path: Path) -> bool:
    with path.open("rb") as file:
        return path.suffix.lower() in (".html", ".htm") or file.read(len(_PAGE_START)) in (b"", _PAGE_START)

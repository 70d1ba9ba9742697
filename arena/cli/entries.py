"""`arena submit`, `entries`, `withdraw` and `rename`."""

import os
import re
import sys
from contextlib import nullcontext
from dataclasses import replace
from getpass import getpass
from pathlib import Path
from typing import Annotated

import typer

from arena.bots.archives import is_archive
from arena.bots.names import clean_name
from arena.checks.diagnosis import left_out_in_words
from arena.classroom.copies import Finding, examine, find_copies, unexamined
from arena.classroom.similarity import extract_sources, identical_code
from arena.cli.arguments import BotArgument, ConfigArgument, Format, FormatOption
from arena.cli.output import print_rows
from arena.cli.stopping import run_to_end
from arena.cli.terminal import command_line, tell, warn
from arena.config import Config, load_config
from arena.errors import BadInput, CannotGoOn
from arena.registry import submitting
from arena.registry.field import named_bot
from arena.registry.listing import find_bot
from arena.registry.records import Entrant
from arena.registry.registry import Arrival, Registry
from arena.registry.status import Status, statuses, update_results_if_idle
from arena.registry.versions import is_set_aside
from arena.results.store import open_store
from arena.text import counted, printable, suggestion
from arena.tournament.machine import host_for, open_host


def submit(
    bot: BotArgument,
    to: Annotated[
        str, typer.Option(metavar="CONFIG_OR_URL", help="The contest's config file, or its site's address.")
    ],
    name: Annotated[
        str | None,
        typer.Option(
            "--name", metavar="NAME", help="The bot's name.  [default: its file's; for a site, the token's]"
        ),
    ] = None,
) -> None:
    """Check a bot, and enter it in a contest.

    Submitting again under one name makes a new version. A site needs your token: it is asked for, unless
    the environment variable ARENA_TOKEN holds it.
    """
    name = None if name is None else clean_name(name)
    if re.fullmatch(r"[\w.-]+:\d+/?", to) and not Path(to).exists():
        raise BadInput(f"--to: a site's address begins with http:// or https://, unlike {to}")
    accepted = _submit_to_site(bot, to, name) if "://" in to else _submit_to_config(bot, Path(to), name)
    if not accepted:
        raise typer.Exit(1)


def _submit_to_config(bot: str, config_file: Path, name: str | None) -> bool:
    registry = Registry(config := load_config(config_file))
    source = find_bot(bot, private=config.private_paths())
    source = replace(source, name=name or clean_name(source.name))
    assert source.path
    origin = printable(str(source.path.absolute().parent.resolve()))
    arrival = Arrival(origin, may_replace=name is not None)
    registry.check_may_enter(source.name, arrival)
    if not registry.deadlines().is_open(source.name):
        warn(
            f"{config.name} has closed. As its organiser you may still enter {source.name}, and it is not "
            "counted as late"
        )
    snapshot = source.snapshot()
    with open_host(config, warn) as host:
        submitted = run_to_end(submitting.submit, registry, host, snapshot, arrival)
    print(submitted.text, flush=True)
    if submitted.entrant:
        _say_how_to_play(registry, submitted.entrant, submitted.is_new)
    return submitted.entrant is not None


def _say_how_to_play(registry: Registry, entrant: Entrant, is_new: bool = True) -> None:
    config = registry.config
    if is_set_aside(config.results, registry.snapshot(entrant, entrant.versions[0].version)):
        retry = command_line("tournament", config.path, "--retry", entrant.name)
        warn(f"this version was set aside after too many forfeits in a row, and plays only after: {retry}")
    elif is_new:
        tell(f"To play its games, run: {command_line('tournament', config.path)}")


def _submit_to_site(bot: str, url: str, name: str | None) -> bool:
    from arena.web.client import submit_to_site

    source = find_bot(bot)
    snapshot = source.snapshot()  # which also refuses what the site would
    assert source.path
    if source.path.is_dir() or is_archive(source.path.name):
        # The snapshot has no .venv or .git, which could take the upload past the site's limit.
        filename, content = "bot.zip", snapshot.archive
        if snapshot.left_out:
            tell(f"Not sent: {left_out_in_words(snapshot)}")
    else:
        filename, content = source.path.name, source.path.read_bytes()
    token = os.environ.get("ARENA_TOKEN") or (getpass("Your token: ") if sys.stdin.isatty() else "")
    if not token:
        raise BadInput("a site needs the token that its organiser gave you. Put it in ARENA_TOKEN.")
    accepted, text = submit_to_site(url, filename, content, token, name)
    print(text)
    return accepted


def entries(
    config_file: ConfigArgument,
    output: FormatOption = Format.table,
    restore: Annotated[
        str | None, typer.Option(metavar="NAME@VERSION", help="Make an earlier version the one that plays.")
    ] = None,
    extract: Annotated[
        Path | None,
        typer.Option(metavar="FOLDER", help="Write each entrant's files to a folder in this one."),
    ] = None,
) -> None:
    """List the submitted bots' versions, and point out bots that look like copies."""
    registry = Registry(config := load_config(config_file))
    if restore is not None:
        if "@" not in restore:
            raise BadInput(f"--restore takes a name and a version, such as my_bot@3f2a9c, and not {restore}")
        earlier = named_bot(config, restore)
        restored = registry.restore(earlier.name, earlier.version, Arrival())
        tell(f"{restored.name} is at version {earlier.version}.")
        _say_how_to_play(registry, restored)
    if extract is not None:
        tell(f"Wrote the files of {counted(extract_sources(registry, extract), 'bot')} to {extract}.")
    entered = [each for each in registry.entrants() if each.entry]
    names = [name for each in entered for name in (each.name, *each.former_names)]
    for name in sorted(config.extensions.keys() - names):
        tell(f"{name} has an extension, and no entry yet{suggestion(name, names)}.")
    for each in registry.entrants():
        if each.withdrawn and each.versions:
            tell(f"{each.name} is withdrawn. Its last version is {each.versions[0].version}.")
    _examine_new_bots(config)
    copies = find_copies(config)
    for name, finding in copies.items():
        warn(f"{name} {finding.text}")
    if entered or output != Format.table:
        with open_store(config.results, check=False) if config.results.exists() else nullcontext() as store:
            _print_versions(entered, statuses(registry, store), identical_code(registry), copies, output)
    else:
        tell(f"No bot has been submitted. To enter one: {command_line('submit', 'BOT', '--to', config_file)}")


def _examine_new_bots(config: Config) -> None:
    """Notes how new versions play. If this machine cannot run them, the entries are listed all the same."""
    if waiting := unexamined(config):
        tell("Looking at how the new bots play.")
        try:
            with open_host(config, warn) as host:
                run_to_end(examine, config, host_for(host, waiting), warn)
        except (CannotGoOn, OSError) as error:
            warn(f"new bots are compared only by their code: {error}")


def _print_versions(
    entered: list[Entrant],
    status: dict[str, Status],
    groups: list[list[str]],
    copies: dict[str, Finding],
    output: Format,
) -> None:
    numbers = {name: number for number, group in enumerate(groups, start=1) for name in group}
    rows = [
        {
            "bot": entrant.name,
            "version": each.version,
            "submitted": each.entered
            and each.entered.isoformat(" " if output == Format.table else "T", "seconds"),
            "current": age == 0,
            "identical": numbers.get(entrant.name) if age == 0 else None,
            "status": status[entrant.name].state if age == 0 and entrant.name in status else None,
            "likeness": copies[entrant.name].text if age == 0 and entrant.name in copies else None,
        }
        for entrant in entered
        for age, each in enumerate(entrant.versions)
    ]
    print_rows(rows, ["bot", "version", "submitted", "current", "identical", "status"], output)


def withdraw(
    config_file: ConfigArgument,
    name: Annotated[str, typer.Argument(metavar="NAME", help="A submitted bot's name.")],
) -> None:
    """Take a submitted bot out of a contest.

    It leaves the standings. Its versions and games are kept, and `arena entries --restore` brings it back.
    """
    registry = Registry(load_config(config_file))
    entrant = registry.withdraw(name)
    update_results_if_idle(registry.config)
    print(f"Withdrew {entrant.name}.", flush=True)
    earlier = f"{entrant.name}@{entrant.versions[0].version}"
    tell(f"To bring it back, run: {command_line('entries', config_file, '--restore', earlier)}")


def rename(
    config_file: ConfigArgument,
    old: Annotated[str, typer.Argument(metavar="NAME", help="An entrant's name.")],
    new: Annotated[str, typer.Argument(metavar="NEW_NAME", help="Its name from now on.")],
) -> None:
    """Give an entrant another name. It keeps its versions, games, token and extension."""
    registry = Registry(load_config(config_file))
    entrant = registry.rename(old, new)
    update_results_if_idle(registry.config)
    print(f"Renamed {entrant.former_names[0]} to {entrant.name}.")

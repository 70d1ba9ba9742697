"""`arena grade` and `arena feedback`."""

import json
from collections import defaultdict
from dataclasses import replace
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from arena.classroom import changes
from arena.classroom.copies import find_copies, unexamined
from arena.classroom.holds import UNSETTLED
from arena.classroom.sheets import details_of, for_gradescope, in_full, in_words
from arena.classroom.sites import PLAIN, SITES
from arena.classroom.sites.plain import CourseSite
from arena.cli.arguments import Format, RunArgument, WorkersOption, chosen_config, open_run
from arena.cli.output import print_rows
from arena.cli.progress import Bar, RunProgress
from arena.cli.stopping import run_to_end
from arena.cli.terminal import command_line, tell, warn
from arena.config import Config
from arena.errors import BadInput
from arena.registry.contests import config_of, rounds_to
from arena.registry.field import entrants_of
from arena.registry.listing import find_bot, listed_bots
from arena.registry.records import Entrant
from arena.registry.status import update_final
from arena.rubric import EXAMPLE, FewFaults, Rubric, read_rubric
from arena.text import counted, printable, shortened
from arena.tournament.machine import open_host
from arena.tournament.run import Options

if TYPE_CHECKING:
    from arena.classroom.marks import Mark

GradeFormat = StrEnum("GradeFormat", [*Format.__members__, "gradescope"])  # type: ignore[misc]


def grade(
    run: RunArgument,
    output: Annotated[
        GradeFormat, typer.Option("--format", case_sensitive=False, help="How to print the marks.")
    ] = GradeFormat["table"],
    since: Annotated[
        Path | None,
        typer.Option(metavar="CSV", help="Show whose marks differ from this earlier sheet, and why."),
    ] = None,
    bot: Annotated[
        str | None,
        typer.Option("--bot", metavar="BOT", help="Play and mark only this bot, and store nothing."),
    ] = None,
    workers: WorkersOption = None,
) -> None:
    """Give each student a mark, by the rubric under [grading].

    With --format csv it prints the file that the class's course site takes back. With --bot, --format
    gradescope prints an autograder's results.json.
    """
    from arena.classroom.marks import Marking  # numpy is slow to import.

    config = _config_of(run)
    rubric = read_rubric(config)
    if not rubric.lines:
        raise BadInput(
            f"{config.path} has no rubric. Put one like this at its end:\n\n{EXAMPLE}\n\n"
            "That gives points for passing the check, for finishing ahead of random in 60% of their games, "
            "for forfeiting at most 1% of the games, and for being among the best 10 students."
        )
    if bot is not None and since:
        raise BadInput("--since compares the marks of the class, so it does not go with --bot")
    if bot is not None:
        _grade_one(chosen_config(config.path, None, None), rubric, bot, output.value, Options(workers))
        return
    if output.value == "gradescope":
        raise BadInput("--format gradescope is for one hand-in, so give --bot too")
    with open_run(run) as store:
        marks = Marking(config, rubric, store).marks
    if since:
        _print_changes(marks, config.name, since, Format(output.value))
    else:
        _print_marks(marks, rubric, config.name, Format(output.value))
    _warn_of_copies(marks, rounds_to(config)[-1])
    _warn_of_holds(marks, config)
    tell(f"Marked {counted(len(marks), 'student')}, out of {rubric.out_of:g}.{_luck(marks, config, rubric)}")


def _grade_one(config: Config, rubric: Rubric, bot: str, output: str, options: Options) -> None:
    from arena.classroom.one_bot import mark_one_bot, refused, without_the_class

    rubric, whole = without_the_class(rubric), rubric
    config = replace(config, bots=[item for item in config.bots if _is_here(item, config)])
    # A student's folder may also hold the opponents that they were given.
    names = rubric.yardsticks(config)
    opponents = {each.path.resolve() for each in listed_bots(config) if each.path and each.name in names}
    candidate = find_bot(bot, private=(*config.private_paths(), *opponents - {Path(bot).resolve()}))
    try:
        # An autograder runs other people's code, as an import does.
        candidate = replace(candidate.frozen(), foreign=output == "gradescope")
    except BadInput as error:
        mark = refused(Entrant(candidate.name), rubric, str(error))
    else:
        with open_host(config, warn) as host, Bar() as bar:
            mark = run_to_end(mark_one_bot, config, rubric, candidate, host, options, RunProgress(bar))
    if output == "gradescope":
        print(json.dumps(for_gradescope(mark), indent=2))
    elif output in (Format.json, Format.csv):
        _print_marks([mark], rubric, config.name, Format(output))
    else:
        rows = in_full(mark, rubric.out_of)["parts"]
        print_rows(rows, ["part", "points", "out_of", "evidence", "luck"], Format(output))  # type: ignore[arg-type]
        print(
            printable("\n".join(["", f"Mark: {mark.points or 0:g} of {rubric.out_of:g}.", *mark.notes]), "\n")
        )
        tell(mark.student.hand_in.verdict)
    if whole.out_of > rubric.out_of:
        tell(
            f"The {whole.out_of - rubric.out_of:g} points for rank are left out, as they depend on the class."
        )


def _is_here(listed: str | dict[str, object], config: Config) -> bool:
    """Whether a bot that the config lists is on this machine. A student lacks those of the class."""
    try:
        return bool(listed_bots(replace(config, bots=[listed])))
    except BadInput:
        return False


def _site_of(marks: list["Mark"]) -> CourseSite:
    """Returns the course site that takes these marks back."""
    sites = [
        site
        for name, site in SITES.items()
        if site.takes_marks and any(each.person.site == name for each in marks)
    ]
    if len(sites) > 1:
        raise BadInput("the class came from two course sites, so no one CSV fits. Use --format json.")
    return sites[0] if sites else PLAIN


def _print_marks(marks: list["Mark"], rubric: Rubric, assignment: str, output: Format) -> None:
    if output == Format.csv:
        site = _site_of(marks)
        sheet = site.grade_sheet(marks, assignment)
        print_rows(sheet.rows, list(sheet.rows[0]) if sheet.rows else sheet.columns, output)
        if site.takes_marks and (unknown := [mark for mark in marks if not site.knows(mark.person)]):
            warn(
                f"{site.title}'s identifier is not known, so there is no row, for: "
                f"{_names(unknown)}\n{site.how_to_identify}"
            )
        if site.takes_marks and (
            above := [mark for mark in marks if (mark.final_points or 0) > rubric.out_of]
        ):
            warn(
                f"{site.title} may skip or cut a mark above the assignment's maximum, as for: {_names(above)}"
            )
        return
    rows = [in_full(mark, rubric.out_of) for mark in marks]
    has_real_names = any(row["real_name"] not in ("", row["name"]) for row in rows)
    columns = ["name", *["real_name"] * has_real_names, "mark", *(details_of(marks[0]) if marks else ())]
    if output != Format.json:
        rows = [row | details_of(mark, is_for_people=True) for row, mark in zip(rows, marks, strict=True)]
    print_rows(rows, columns, output)


def _print_changes(marks: list["Mark"], assignment: str, earlier: Path, output: Format) -> None:
    site = _site_of(marks)
    sheet = site.grade_sheet(marks, assignment)
    about = {
        sheet.key_of(row): in_words(mark)
        for mark in marks
        for row in site.grade_sheet([mark], assignment).rows
    }
    rows = changes.changes_since(earlier, sheet, about)
    if rows or output in (Format.csv, Format.json):
        print_rows(rows, changes.COLUMNS, output)
    tell(f"{counted(len(rows), 'mark')} changed since {earlier}.")


def _luck(marks: list["Mark"], config: Config, rubric: Rubric) -> str:
    """Says how many marks luck could have changed, and what would settle them."""
    marks = [mark for mark in marks if UNSETTLED not in mark.holds]  # Another run is all that those need.
    doubts = [[part.doubt for part in mark.parts if part.doubt] for mark in marks]
    if not any(doubts):
        return ""
    words = f" Luck could have changed {counted(sum(map(bool, doubts)), 'mark')}."
    has_repeats = any(doubt.repeats for each in doubts for doubt in each)
    if has_repeats:
        words += (
            ' More deals cannot settle the flags that say "repeats", since the bots play the same games '
            "again. That takes chance in the game, such as a random opening, or opponents that vary."
        )
    flagged = {part.label for mark in marks for part in mark.parts if part.doubt and not part.doubt.repeats}
    faults = {line.label for line in rubric.lines if isinstance(line, FewFaults) and config.format.settle}
    if flagged - faults and not config.format.has_stages:
        words += f" To settle {'the others' if has_repeats else 'that'}, raise `deals` and run again."
    if flagged & faults:
        words += " Faults are judged on the games played, and get more only without `settle`."
    return words


def feedback(
    run: RunArgument,
    output: Annotated[Path, typer.Option(metavar="FOLDER", help="The folder to write the pages in.")],
) -> None:
    """Write a page for each student: mark, results, faults and replays."""
    from arena.classroom.feedback_files import write_pages
    from arena.classroom.marks import Marking  # numpy is slow to import.
    from arena.web.feedback import feedback_pages

    config = _config_of(run)
    update_final(config)
    with open_run(run) as store:
        marking = Marking(config, read_rubric(config), store)
        write_pages(output, marking.marks, feedback_pages(store, marking), entrants_of(config))
    _warn_of_holds(marking.marks, config)
    tell(f"Wrote {counted(len(marking.marks), 'page')} in {output}. Send each student only their own.")


def _config_of(run: Path) -> Config:
    if config := config_of(run):
        return config
    raise BadInput(f"{run}: give this contest's config, which leads to the rubric and the class")


def _warn_of_copies(marks: list["Mark"], config: Config) -> None:
    students = {mark.student.name for mark in marks}
    for name, finding in find_copies(config).items():
        if name in students:
            warn(f"{name} {finding.text}")
    if any(bot.name in students for bot in unexamined(config)):
        tell(f"To see whether the new bots play as others do, run: {command_line('entries', config.path)}")


def _warn_of_holds(marks: list["Mark"], config: Config) -> None:
    held = defaultdict(list)
    for mark in marks:
        for hold in mark.holds:
            held[hold].append(mark)
    for hold, own in held.items():
        advice = hold.for_organiser.format(run=command_line("tournament", config.path))
        warn(f"these marks are not final, so a CSV lacks them: {_names(own)}\n{advice}")


def _names(marks: list["Mark"]) -> str:
    return shortened(", ".join(dict.fromkeys(mark.student.name for mark in marks)), 300)

"""`arena doctor`."""

from collections import defaultdict

import typer

from arena.cli.terminal import print_table
from arena.system.processes import languages, program_on_path, survey_machine


def doctor() -> None:
    """Say what this machine offers a contest, and what to do about each gap."""
    findings = [*survey_machine(), *languages(program_on_path)]
    print_table([(each.subject, each.verdict, each.found) for each in findings], ["what", "verdict", "found"])
    subjects = defaultdict(list)
    for finding in findings:
        if finding.advice:
            subjects[finding.advice].append(finding.subject)
    if subjects:
        print("\nWhat to do:")
    for advice, names in subjects.items():
        print(f"- {'; '.join(names)}: {advice}")
    if any(finding.verdict == "problem" for finding in findings):
        print("\nPut each problem right before this machine runs other people's bots.")
        raise typer.Exit(1)
    print('\nThis machine can host a contest, with sandbox = "strict".')

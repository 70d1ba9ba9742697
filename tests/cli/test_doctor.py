"""`arena doctor`, on this machine and on ones that lack something."""

import os
import re
import resource
import sys
from types import SimpleNamespace

import pytest
import typer

from arena.cli.doctor import doctor
from arena.system.linux import cgroup, landlock, sandbox, seccomp, survey
from tests.process.needs import every_guard  # noqa: F401
from tests.support import arena


def rows(output):
    table = output.partition("\n\n")[0].splitlines()[2:]
    return {what: (verdict, found) for what, verdict, found in (re.split("  +", row) for row in table)}


def test_it_names_each_guard_a_low_limit_and_a_missing_language(tmp_path):
    def lower():
        resource.setrlimit(resource.RLIMIT_CPU, (600, resource.RLIM_INFINITY))
        resource.setrlimit(resource.RLIMIT_NOFILE, (200, 200))

    (tmp_path / "node").symlink_to(sys.executable)
    said = arena("doctor", env=os.environ | {"PATH": str(tmp_path)}, preexec_fn=lower).stdout
    found = rows(said)
    assert {found[guard.name] for guard in sandbox.guards()} == {("ok", "guarded")}
    assert found["a confined Python"][0] == "ok"
    assert found["JavaScript"] == ("ok", str(tmp_path / "node"))
    assert found["C"] == ("note", "cc is not on PATH")
    assert found["limit on CPU time"] == ("note", "ulimit -t is 600")
    assert "CPU time: Run `ulimit -S -t unlimited`" in said
    assert "open files: The hard limit is low too" in said
    assert "can host a contest" in said


def test_each_problem_comes_with_a_remedy_and_fails_the_command(monkeypatch, capsys):
    monkeypatch.setattr(landlock, "version", lambda: 0)
    monkeypatch.setattr(seccomp, "available", lambda: False)
    monkeypatch.setattr(os, "statvfs", lambda folder: SimpleNamespace(f_flag=os.ST_NOEXEC))
    with pytest.raises(typer.Exit) as ending:
        doctor()
    said = capsys.readouterr().out
    assert ending.value.exit_code == 1
    assert [what for what, (verdict, _) in rows(said).items() if verdict == "problem"] == [
        "file access",
        "file truncation",
        "signals to other processes",
        "network, IPC and other system calls",
        "temporary folder",
    ]
    assert said.count("Linux 5.13 or later") == said.count("Install libseccomp2") == said.count("TMPDIR") == 1


def test_a_small_container_on_an_old_kernel_gets_notes(monkeypatch):
    monkeypatch.setattr(landlock, "version", lambda: 1)
    monkeypatch.setattr(survey, "FAIR_CLOCK", False)
    monkeypatch.setattr(cgroup, "available_memory", lambda: 300 << 20)
    monkeypatch.setattr(cgroup, "available_tasks", lambda: 100)
    verdicts = {finding.subject: finding.verdict for finding in survey.survey_machine()}
    assert "problem" not in verdicts.values()
    assert {verdicts[what] for what in ("moving files", "clock", "memory", "threads")} == {"note"}


def test_a_sandbox_that_is_refused_is_a_problem(monkeypatch):
    def refuse(descriptor):
        raise PermissionError

    monkeypatch.setattr(landlock, "enforce", refuse)
    assert [each.subject for each in survey.survey_machine() if each.verdict == "problem"] == [
        "a confined Python"
    ]

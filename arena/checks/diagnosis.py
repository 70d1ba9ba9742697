"""Tells a bot's author what a check found."""

import json
from collections.abc import Sequence
from statistics import fmean
from typing import NamedTuple

from arena.bots.bot import PYTHON
from arena.bots.snapshot import Snapshot
from arena.checks.findings import Failure, Success
from arena.checks.hints import hint_for
from arena.checks.portability import portability_problems
from arena.checks.tracebacks import describe_fault, in_own_paths
from arena.referee.data import Terms
from arena.text import counted, printable, shortened

_LOG_LINES = 3
_MOST_NAMED = 30
_RISKY_SHARE = 0.5


class Verdict(NamedTuple):
    text: str
    failure: Failure | None
    clock_share: float | None = None

    @property
    def passed(self) -> bool:
        return self.failure is None

    @property
    def started(self) -> bool:
        return self.failure is None or self.failure.place == "game"

    @property
    def can_finish(self) -> bool:
        return self.failure is None or self.failure.can_finish

    @property
    def summary(self) -> str:
        """Says in one line why it failed: its exception, or else the fault and its last line of stderr."""
        if (failure := self.failure) is None:
            return ""
        fault = describe_fault(failure.detail, failure.stderr, failure.kind)
        detail = f"{failure.kind}: " * bool(failure.kind) + fault.detail.partition("\n")[0]
        last_line = shortened(fault.log.strip().rpartition("\n")[2], 100) if failure.has_ended else ""
        return printable(fault.exception or f"{shortened(detail, 150)} {last_line}".strip())


def verdict_on(snapshot: Snapshot, terms: Terms, found: Success | Failure, missing: list[str]) -> Verdict:
    """Words what a check found. `missing` are the bot's requirements that are not installed."""
    failure = found if isinstance(found, Failure) else None
    lines = [
        f"{snapshot.bot.name} {'failed' if failure else 'passed'} at {terms.variant}, {terms.seats} seats."
    ]
    if isinstance(found, Failure):
        lines += _failure_lines(found, snapshot)
    else:
        lines += _success_lines(found, snapshot, terms)
    if failure is None:
        lines += [f"Warning: {each}" for each in portability_problems(snapshot)]
    if missing:
        names = ", ".join(missing[:_MOST_NAMED]) + (", and more" if len(missing) > _MOST_NAMED else "")
        lines.append(
            f"Its requirements.txt names packages that are not installed: {names}. arena installs none. The "
            "organiser can add them to the Python that runs the bots, which is arena's own unless the "
            "config's key `python` names another."
        )
    share = found.clock_share if isinstance(found, Success) else None
    return Verdict(printable("\n".join(lines), keep="\n\t"), failure, share)


def share_in_words(share: float) -> str:
    return "under 1%" if share < 0.01 else f"{share:.0%}"


def _failure_lines(failure: Failure, snapshot: Snapshot) -> list[str]:
    """Puts what the author needs most first, and the protocol's messages last."""
    fault = describe_fault(failure.detail, failure.stderr, failure.kind)
    lines = [_row("error", fault.exception)] if fault.exception else []
    lines += [_row(failure.kind or "cause", fault.detail), *_quoted(fault.log.splitlines())]
    if hint := hint_for(failure, snapshot):
        lines.append(f"Hint: {in_own_paths(hint)}")
    lines += ["What arena ran:", *_what_ran(snapshot)]
    if request := failure.request:
        asked = {key: value for key, value in request.items() if key != "legal"}
        lines += ["The last that it was asked:", _row("request", json.dumps(asked))]
        if "legal" in request:
            lines.append(_row("legal", ", ".join(request["legal"])))
        lines.append(_row("answer", failure.answer or "none that could be read"))
    return lines


def _success_lines(success: Success, snapshot: Snapshot, terms: Terms) -> list[str]:
    limits, charges = terms.limits, success.charges_us or [0]
    phases = ", ".join(f"{phase} {count:,}" for phase, count in success.phases.items())
    mean, slowest = fmean(charges) / 1000, max(charges) / 1000
    lines = [
        *_what_ran(snapshot),
        _row("played", f"{counted(success.games, 'game')}; decisions by phase: {phases}"),
        _row("start-up", f"{success.start_us / 1000:,.0f} ms of the {limits.start_ms:,} allowed"),
        _row(
            "a move", f"{mean:,.2f} ms on average, {slowest:,.1f} at most, of the {limits.move_ms:,} allowed"
        ),
        _row(
            "the bank", f"at most {success.most_banked_ms:,} ms in a game, of the {limits.bank_ms:,} allowed"
        ),
        _row("its clock", f"{share_in_words(success.clock_share)} used at its worst"),
    ]
    if success.clock_share > _RISKY_SHARE:
        lines.append(
            "Warning: that is near the limit. Unless it watches its time, it may forfeit in a longer game, "
            f"or on a machine that takes {1 / success.clock_share:.1f} times as long."
        )
    log = in_own_paths(success.stderr).splitlines()[-_LOG_LINES:]
    return lines + _quoted([shortened(line, 200) for line in log])


def left_out_in_words(snapshot: Snapshot) -> str:
    names = [shortened(printable(name)) for name in snapshot.left_out[:_MOST_NAMED]]
    return ", ".join(names) + (", and more" if len(snapshot.left_out) > _MOST_NAMED else "")


def _what_ran(snapshot: Snapshot) -> list[str]:
    rows = {
        "build": _as_typed(snapshot.bot.build),
        "command": _as_typed(snapshot.bot.command),
        "left out": left_out_in_words(snapshot),
    }
    return [_row(label, text) for label, text in rows.items() if text]


def _as_typed(command: Sequence[str]) -> str:
    words = ("python" if word == PYTHON else word for word in command)
    return shortened(" ".join(f'"{word}"' if " " in word else word for word in words), 400)


def _quoted(log: list[str]) -> list[str]:
    return ["The end of its stderr:", *(f"  | {line}" for line in log)] if log else []


def _row(label: str, text: str) -> str:
    return f"  {label:<9} {text}"

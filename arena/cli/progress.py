"""Shows progress on stderr: a bar if that is a terminal, and otherwise a line now and then."""

import re
import sys
import time
from datetime import timedelta

from arena.cli.terminal import tell, warn
from arena.referee.data import Record
from arena.results.store import StoredTable
from arena.text import counted
from arena.tournament.rounds import Listener

_REDRAW_SECONDS = 0.1
_SILENT_SECONDS = 20
_LONG_WAIT_SECONDS = 5
_MANY_BOTS = 50
_ON_END_NOTE = re.compile(r"on_end failed at seat ([0-9]): (.*)")
"""The kit puts this note on the first move after an exception in on_end."""


class Bar:
    def __init__(self, time_left: bool = True) -> None:
        self._time_left = time_left
        self._began = time.monotonic()
        self._next_update = 0.0 if sys.stderr.isatty() else self._began + _SILENT_SECONDS
        self._progress = None
        if sys.stderr.isatty():
            from rich import console, progress

            self._progress = progress.Progress(
                progress.BarColumn(),
                progress.TextColumn("{task.description}", markup=False),
                *([progress.TimeRemainingColumn(), progress.TextColumn("left")] if time_left else []),
                console=console.Console(stderr=True, markup=False, highlight=False, emoji=False),
                auto_refresh=False,
                transient=True,
                redirect_stdout=False,
            )
            self._task = self._progress.add_task("", total=None)

    def __enter__(self) -> "Bar":
        if self._progress:
            self._progress.start()
        return self

    def __exit__(self, *_: object) -> None:
        if self._progress:
            self._progress.stop()

    def restart(self, total: int, text: str) -> None:
        """Starts again from nothing, so that earlier work does not count towards the time left."""
        self._began = time.monotonic()
        if self._progress:
            self._progress.reset(self._task, total=total, description=text)
        else:
            self._next_update = self._began + _SILENT_SECONDS

    def show(self, done: int, total: int | None, text: str, at_once: bool = False) -> None:
        """Shows how far the work is, unless it did so lately. `text` ends in a comma if a time may follow."""
        now = time.monotonic()
        if self._progress and (at_once or now > self._next_update):
            self._next_update = now + _REDRAW_SECONDS
            self._progress.update(self._task, completed=done, total=total, description=text, refresh=True)
        elif done and total and now > self._next_update:
            elapsed = now - self._began
            self._next_update = now + max(_SILENT_SECONDS, elapsed / 10)
            left = timedelta(seconds=round(elapsed * (total - done) / done))
            tell(f"{text} about {left} left." if self._time_left else f"{text}.")


class RunProgress(Listener):
    def __init__(self, bar: Bar, settles: bool = False) -> None:
        super().__init__(warn)
        self._bar, self._settles = bar, settles
        self._began = time.monotonic()
        self._games = self._decisions = 0
        self._warned: set[str] = set()
        self._activities: set[str] = set()
        self.has_planned = False

    def preparing(self, activity: str, done: int = 0, total: int = 0) -> None:
        text = f"{activity}: {done:,}/{total:,}," if total else f"{activity},"
        self._bar.show(done, total or None, text, at_once=not total)
        # A log names each activity, but only once the wait is long enough to need explaining.
        is_long = total > _MANY_BOTS or time.monotonic() > self._began + _LONG_WAIT_SECONDS
        if (is_long or self._activities) and activity not in self._activities and not sys.stderr.isatty():
            self._activities.add(activity)
            tell(f"{activity}...")

    def planned(self, tables: int, games: int) -> None:
        self.has_planned = True
        self._began = time.monotonic()
        if games:
            later = " Later rounds add more, where luck could still change a mark." * self._settles
            tell(f"Playing {counted(games, 'game')} at {counted(tables, 'table')}.{later}")
            self._bar.restart(games, f"0/{games:,} games,")
        else:
            tell("There are no games left to play.")

    def played(self, table: StoredTable, record: Record, games_left: int) -> None:
        self._games += 1
        self._decisions += sum(record.asked)
        self._warn_of_on_end(table, record)
        total, rate = self._games + games_left, self._games / (time.monotonic() - self._began)
        self._bar.show(self._games, total, f"{self._games:,}/{total:,} games, {rate:,.1f} a second,")

    def played_again(self, name: str, games: int, forfeited: int) -> None:
        self._games = self._decisions = 0
        played = f"played {counted(games, 'forfeited game')} again, and forfeited {forfeited:,} of them"
        tell(f"{name} {played if games else 'has no forfeited game in the standings'}.")

    def _warn_of_on_end(self, table: StoredTable, record: Record) -> None:
        for _, note in record.notes:
            if (found := _ON_END_NOTE.match(note)) and int(found[1]) < len(record.lineup):
                name = table.bots[record.lineup[int(found[1])]].name
                if name not in self._warned:
                    self._warned.add(name)
                    warn(f"the on_end function of {name} raised {found[2]}. `arena check` shows more.")

    def sum_up(self) -> None:
        if self._games:
            seconds = time.monotonic() - self._began
            tell(
                f"Played {counted(self._games, 'game')} in {seconds:,.1f} s: "
                f"{self._games / seconds:,.1f} games and {self._decisions / seconds:,.0f} decisions a second."
            )

"""The conversation with one bot process. It blocks, so it runs in a thread that trio owns and can cancel."""

import re
import time
from pathlib import PurePath
from time import perf_counter_ns

import msgspec
import trio

from arena.process.launch import PIPE_BYTES, Process
from arena.process.printed import Printed
from arena.process.replies import INTERRUPTED, Cause, Forfeit, Message, ReplyReader, check_ready, unasked
from arena.system.processes import READABLE, clock_for, poller, read_pipe, write_pipe

PROTOCOL = 1
EXIT_SECONDS = 1.0
ON_END_FAILED = "That was in on_end, after a game had ended."
"""The kit logs this line."""

_MS = 1_000_000
_SHORTEST_WAIT_MS, _LONGEST_WAIT_MS = 2, 25
_SHORTEST_WAIT = _SHORTEST_WAIT_MS * _MS
_BACKSTOP_FACTOR, _BACKSTOP_LEAST_MS = 20, 10_000

_TRACEBACK_SECONDS = 0.5
_PYTHON_FRAME = re.compile(r'^  File "([^<"\n][^"\n]{0,200})", line (\d{1,9})', re.MULTILINE)

_encode = msgspec.msgpack.Encoder().encode


class BotPlayer:
    def __init__(self, process: Process) -> None:
        self.process = process
        self._clock = clock_for(process.meter)
        self._reader = ReplyReader()
        self._printed = Printed()
        self._outbox = b""
        self._follows_end = False
        self._next_cancel_check = 0
        self._poller = poller(process.stdout, process.stderr)
        self._answer_waiting = [(process.stdout, READABLE)]

    def greet(self, limit_ms: int) -> int:
        """Makes the handshake. Returns the microseconds charged."""
        try:
            hello = {"type": "hello", "protocol": PROTOCOL, "clock": self._clock.name}
            message, charged_us = self.ask(hello, limit_ms)
            check_ready(message)
        except Forfeit as forfeit:
            forfeit.detail += " That was at start-up, before any game."
            forfeit.stderr = self.stop_and_read_log()
            raise
        return charged_us

    def tell(self, message: Message) -> None:
        """Queues a message to go out with the next request, which saves waking the bot."""
        self._outbox += _encode(message)
        if message["type"] == "end":
            self._follows_end = True

    def ask(self, request: Message, limit_ms: int) -> tuple[Message, int]:
        """Returns the answer, and the microseconds charged for it. Raises Forfeit."""
        if self._outbox:
            self._refuse_unasked()
        self._outbox += _encode(request)
        self._clock.began = began = perf_counter_ns()
        self._send()
        if began > self._next_cancel_check:
            self._next_cancel_check = began + 100 * _MS
            trio.from_thread.check_cancelled()
        message = None
        answered_by = began + _SHORTEST_WAIT
        if not self._outbox and self._poller.poll(_SHORTEST_WAIT_MS) == self._answer_waiting:
            message = self._reader.feed(read_pipe(self.process.stdout, PIPE_BYTES))
        if message is None:
            # What it prints as it starts goes with its first move.
            message, answered_by = self._await_answer(request.get("id", 1), limit_ms)
        self._follows_end = False
        charged = self._clock.stop(answered_by)
        if charged > limit_ms * _MS:
            raise _late(f"Its answer took {charged / _MS:,.0f} ms, and it had {limit_ms:,} ms.", charged)
        return message, charged // 1000

    def take_printed(self) -> bytes:
        """Returns what it has printed since the last call, packed."""
        return self._printed.take(self.process.readable)

    def stop_and_read_log(self) -> str:
        """Ends the bot, after a fault, and returns the end of its stderr."""
        self.process.kill()
        return self.process.log_tail()

    def hang_up(self) -> None:
        self._send()
        self.process.group.close_input()

    def await_exit(self, deadline: float) -> None:
        """Gives it until `deadline`, on time.monotonic, to finish by itself."""
        while self.process.group.status() is None and time.monotonic() < deadline:
            trio.from_thread.check_cancelled()
            self.process.drain_log()
            time.sleep(0.002)
        self.process.drain_log()

    def failed_in_on_end(self) -> bool:
        """Tells, once it has exited, whether on_end raised. The kit plays on, and reports that last."""
        return self.process.group.status() == 1 and ON_END_FAILED in self.process.log_tail()

    def find_hang(self, timeout: Forfeit) -> None:
        """Interrupts a bot that is out of time, so that its log shows where it is. Only the words change."""
        if (self.process.stdout, READABLE) not in self._poller.poll(0):  # If it has answered, it is idle.
            self.interrupt(timeout, _TRACEBACK_SECONDS)

    def interrupt(self, timeout: Forfeit, seconds: float) -> None:
        """Gives it so long to write a traceback and exit, and adds what that shows to the fault."""
        self.process.group.interrupt()
        self.await_exit(time.monotonic() + seconds)
        before, found, _ = self.process.log_tail().rpartition("\nKeyboardInterrupt")
        if found:
            frames = _PYTHON_FRAME.findall(before.rpartition("Traceback (most recent call last)")[2])
            own = [f" at {file}, line {line}," for file, line in frames if not PurePath(file).is_absolute()]
            timeout.detail += f" It was stuck{own[-1] if own else ''} {INTERRUPTED}"

    def _await_answer(self, request_id: int, limit_ms: int) -> tuple[Message, int]:
        clock, process = self._clock, self.process
        backstop_ms = max(_BACKSTOP_FACTOR * limit_ms, _BACKSTOP_LEAST_MS)
        backstop = clock.began + backstop_ms * _MS
        looked = clock.began
        wait_ms = 0
        while True:
            if self._outbox:
                self._send()
            before = perf_counter_ns()
            ready = dict(self._poller.poll(wait_ms))
            now = perf_counter_ns()
            # Whatever we missed up to now, the bot is charged only for the time that we were watching.
            watched_until = min(now, before + wait_ms * _MS)
            logged = self._drain_log(request_id) if process.stderr in ready else 0
            if clock.was_stopped(now - looked - wait_ms * _MS):
                # The bot may well have been stopped too, and gets the benefit of the doubt.
                backstop += now - looked
                clock.excuse(now - looked)
                watched_until = before = now
            elif logged >= PIPE_BYTES // 2:
                clock.excuse(watched_until - looked)  # It may have been stuck behind a full pipe.
            looked = now
            if process.stdout in ready and (message := self._read()) is not None:
                if self._outbox:
                    raise _late("It answered without reading its input, which has filled up.", 0)
                return message, watched_until
            trio.from_thread.check_cancelled()
            if not ready and process.group.status() is not None and not self._poller.poll(0):
                raise self._crash()  # It has ended, and a child of it holds its pipes open.
            charged = clock.so_far(watched_until if not ready else before)
            if charged > limit_ms * _MS:
                raise self._silence(f"in the {limit_ms:,} ms that it had", charged)
            if before > backstop:
                raise self._silence(f"after {backstop_ms / 1000:g} s of wall time", charged)
            wait_ms = min(max((now - clock.began) // (8 * _MS), _SHORTEST_WAIT_MS), _LONGEST_WAIT_MS)

    def _send(self) -> None:
        try:  # noqa: SIM105 (suppress() is slow, and this is on the path of every move)
            self._outbox = self._outbox[write_pipe(self.process.stdin, self._outbox) :]
        except (BlockingIOError, BrokenPipeError):
            pass  # The wait for its answer shows whether it has died, stopped reading or fallen behind.

    def _read(self) -> Message | None:
        data = read_pipe(self.process.stdout, PIPE_BYTES)
        if not data:
            raise self._crash()
        return self._reader.feed(data)

    def _drain_log(self, request_id: int) -> int:
        data = self.process.drain_log()
        if data is None:
            self._poller.unregister(self.process.stderr)
            return 0
        self._printed.add(request_id, data)
        return len(data)

    def _refuse_unasked(self) -> None:
        if (self.process.stdout, READABLE) in self._poller.poll(0):
            raise unasked(read_pipe(self.process.stdout, PIPE_BYTES))

    def _crash(self) -> Forfeit:
        self.await_exit(time.monotonic() + EXIT_SECONDS)
        ending = self.process.ending() or "closed its stdout"
        when = "in the middle of its answer" if self._reader.partial else "before it answered"
        after_end = " It had just been sent the end of its previous game." if self._follows_end else ""
        return Forfeit("crash", f"It {ending}, {when}.{after_end}")

    def _silence(self, when: str, charged: int) -> Forfeit:
        if self.process.breach:
            return self._crash()
        if self._outbox:
            timeout = _late(f"It did not read its input {when}.", charged)
        elif not self._reader.partial:
            timeout = _late(f"It did not answer {when}.", charged, "no_answer")
        elif self._reader.promises_too_much():
            return Forfeit("protocol", "A header in its answer announces more than the 64 KiB allowed.")
        else:
            timeout = _late(
                f"It had sent only {len(self._reader.partial):,} bytes of its answer {when}.", charged
            )
        self.find_hang(timeout)
        return timeout


def _late(detail: str, charged: int, cause: Cause | None = None) -> Forfeit:
    return Forfeit("timeout", detail, cause, charged // 1000)

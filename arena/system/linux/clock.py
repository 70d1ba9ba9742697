"""What a move is charged. protocol/README.md gives the rule; all times here are nanoseconds.

A quick answer costs one reading of the bot's CPU clock. Only while an answer is slow to come does the
referee, between short waits, look at whether the bot is sleeping or queuing for a CPU.
"""

from time import perf_counter_ns

from arena.system.linux.meter import FAIR_CLOCK, GroupMeter, Thread, own_wait_ns
from arena.system.wall_clock import WallClock

_CHILD_CHECK_INTERVAL = 20_000_000
_STOPPED = 20_000_000
_CPU_TOLERANCE = 200_000


class FairClock(WallClock):
    name = "fair"

    def __init__(self, meter: GroupMeter) -> None:
        super().__init__()
        self._meter = meter
        self._next_child_check = 0
        self._cpu_at_answer = 0
        self._slow = False
        self._wall = 0
        self._waited = 0
        self._sampled_cpu = 0
        self._sampled_own_wait = 0
        self._threads: dict[str, Thread] = {}

    def was_stopped(self, lateness: int) -> bool:
        """Leaves out the referee's own wait for a CPU, which makes it late on a crowded machine."""
        if lateness < _STOPPED:
            return False
        queued = own_wait_ns() - self._sampled_own_wait if self._slow else 0
        return lateness - queued > _STOPPED or super().was_stopped(lateness)

    def so_far(self, silent_until: int) -> int:
        if not self._slow:
            self._slow = True
            self._wall = self._waited = 0
        self._sample()
        if any(thread.held for thread in self._threads.values()):
            # It was stopped, or it waits for a slow disk. Its CPU time still counts.
            self._waited = max(self._waited, silent_until - self.began - self._wall)
        elif not any(thread.runnable for thread in self._threads.values()):
            # A runnable thread may be in a wait that the kernel has yet to count.
            self._wall = silent_until - self.began - self._waited
        return max(self._wall, self._sampled_cpu - self._cpu_at_answer)

    def stop(self, answered_by: int) -> int:
        wall = 0
        if self._slow:
            self._slow = False
            lateness = own_wait_ns() - self._sampled_own_wait
            ended = min(perf_counter_ns() - lateness, answered_by)
            self._sample()
            wall = max(self._wall, ended - self.began - self._waited)
        elif answered_by > self._next_child_check:
            self._next_child_check = answered_by + _CHILD_CHECK_INTERVAL
            self._meter.notice_children()
        cpu = self._meter.cpu_ns()
        used = cpu - self._cpu_at_answer
        self._cpu_at_answer = cpu
        return used if used > wall else wall

    def _sample(self) -> None:
        self._meter.notice_children()
        cpu, threads, now = self._meter.cpu_ns(), self._meter.threads(), perf_counter_ns()
        ran = 0
        for tid, thread in threads.items():
            before = self._threads.get(tid, Thread(0, 0, False))
            ran += thread.ran_ns - before.ran_ns
            self._waited += thread.waited_ns - before.waited_ns
        if cpu - self._sampled_cpu > ran + _CPU_TOLERANCE or self._threads.keys() - threads.keys():
            # A thread has ended and taken its figures along, so the bot gets the benefit of the doubt.
            self._waited = now - self.began - max(self._wall, 0)
        # The sample before may be from an earlier move, and threads may have waited side by side.
        self._waited = min(self._waited, now - self.began - max(self._wall, 0))
        if cpu < self._sampled_cpu:
            # A child that nobody reaped has gone with its time, which must not become credit.
            self._cpu_at_answer = min(self._cpu_at_answer, cpu)
        self._threads, self._sampled_cpu, self._sampled_own_wait = threads, cpu, own_wait_ns()


def clock_for(meter: GroupMeter) -> WallClock:
    return FairClock(meter) if FAIR_CLOCK else WallClock()

"""Waits for pipes and signals. Windows has no `poll` for pipes, so ours are overlapped."""

import math
import os
import secrets
import signal
import sys

import trio

assert sys.platform == "win32"

import _winapi
import msvcrt

READABLE, _ENDED = 1, 2

_BUFFER_BYTES = 65536
_INCOMPLETE = 996  # This is ERROR_IO_INCOMPLETE.
_REJECT_REMOTE_CLIENTS = 0x8
_LOOK_SECONDS = 0.002
# Either end may also read and set the pipe's attributes, as node does with its streams.
_READ_ACCESS, _WRITE_ACCESS = _winapi.FILE_GENERIC_READ | 0x100, _winapi.FILE_GENERIC_WRITE | 0x80


class Pipe:
    """Our end of a bot's pipe. Windows carries on one read or write of it in the background."""

    def __init__(self, handle: int) -> None:
        self._handle = handle
        self._pending: _winapi.Overlapped | None = None
        self._received = b""
        self._has_ended = False

    def read(self, size: int) -> bytes:
        """Returns what has come, or no bytes at the end. Raises BlockingIOError if nothing has."""
        self._receive(size)
        if not (self._received or self._has_ended):
            raise BlockingIOError
        data, self._received = self._received[:size], self._received[size:]
        return data

    def write(self, data: bytes) -> int:
        """Takes all of the data. Raises BlockingIOError while an earlier write waits for the reader."""
        if not self._handle:
            raise BrokenPipeError
        if self._pending and self._pending.GetOverlappedResult(False)[1] == _INCOMPLETE:
            raise BlockingIOError
        self._pending = _winapi.WriteFile(self._handle, data, overlapped=True)[0] if data else None
        return len(data)

    def state(self) -> int:
        """Returns READABLE, _ENDED, or 0 if a read is under way."""
        self._receive(1)
        return READABLE if self._received else _ENDED if self._has_ended else 0

    def event(self) -> int:
        """Returns the handle that is signalled when that read is done."""
        assert self._pending
        return self._pending.event

    def close(self) -> None:
        self._pending = None  # Python cancels it as it goes, for which the handle must still be open.
        if self._handle:
            _winapi.CloseHandle(self._handle)
            self._handle = 0

    def _receive(self, size: int) -> None:
        while len(self._received) < size and not self._has_ended:
            try:
                if not self._pending:
                    self._pending, _ = _winapi.ReadFile(self._handle, _BUFFER_BYTES, overlapped=True)
                if self._pending.GetOverlappedResult(False)[1] == _INCOMPLETE:
                    return
                # A read is cancelled when the thread that began it ends. It is then empty, and begins anew.
                self._received += self._pending.getbuffer() or b""
            except BrokenPipeError:
                self._has_ended = True
            self._pending = None


read_pipe, write_pipe = Pipe.read, Pipe.write


def named_pipe() -> tuple[Pipe, str]:
    """Returns our end of a new pipe, and the name by which one program can open the other."""
    name = rf"\\.\pipe\arena-{secrets.token_hex(16)}"
    mode = _winapi.PIPE_ACCESS_DUPLEX | _winapi.FILE_FLAG_OVERLAPPED | _winapi.FILE_FLAG_FIRST_PIPE_INSTANCE
    ours = _winapi.CreateNamedPipe(name, mode, _REJECT_REMOTE_CLIENTS, 1, _BUFFER_BYTES, _BUFFER_BYTES, 0, 0)
    return Pipe(ours), name


def open_pipe(we_write: bool) -> tuple[Pipe, int]:
    """Returns our end of a new pipe, and a descriptor for the other end, which is an ordinary one."""
    ours, name = named_pipe()
    access = _READ_ACCESS if we_write else _WRITE_ACCESS
    theirs = _winapi.CreateFile(name, access, 0, 0, _winapi.OPEN_EXISTING, 0, 0)
    return ours, msvcrt.open_osfhandle(theirs, os.O_NOINHERIT)


class _Poller:
    def __init__(self, *pipes: Pipe) -> None:
        self._pipes = list(pipes)

    def poll(self, milliseconds: float) -> list[tuple[Pipe, int]]:
        """Lists (pipe, READABLE) for data, and another event for an end."""
        if not (ready := self._ready()) and milliseconds:
            _winapi.WaitForMultipleObjects(
                [pipe.event() for pipe in self._pipes], False, math.ceil(milliseconds)
            )
            ready = self._ready()
        return ready

    def unregister(self, pipe: Pipe) -> None:
        self._pipes.remove(pipe)

    def _ready(self) -> list[tuple[Pipe, int]]:
        return [(pipe, state) for pipe in self._pipes if (state := pipe.state())]


poller = _Poller


class _PipeStream(trio.abc.Stream):
    """One end of an ordinary pipe, as trio's stream. Closing it leaves the descriptor open."""

    def __init__(self, pipe: int) -> None:
        self._pipe = pipe

    async def receive_some(self, max_bytes: int | None = None) -> bytes:
        await trio.lowlevel.checkpoint()
        # A read that blocked could not be cancelled, and would swallow the next message.
        while not _can_read(self._pipe):  # noqa: ASYNC110
            await trio.sleep(_LOOK_SECONDS)
        return os.read(self._pipe, max_bytes or _BUFFER_BYTES)

    async def send_all(self, data: bytes | bytearray | memoryview) -> None:
        try:
            handle = msvcrt.get_osfhandle(self._pipe)
            await trio.to_thread.run_sync(_winapi.WriteFile, handle, bytes(data), abandon_on_cancel=True)
        except BrokenPipeError:
            raise trio.BrokenResourceError from None

    async def wait_send_all_might_not_block(self) -> None:
        await trio.lowlevel.checkpoint()

    async def aclose(self) -> None:
        await trio.lowlevel.checkpoint()


pipe_stream = _PipeStream


def reopen_stdin() -> int:
    """Returns a descriptor for a bot to read."""
    return os.dup(0)


def stop_signals() -> list[signal.Signals]:
    """Lists the signals that ask a command to stop. SIGBREAK also comes when its window is closed."""
    return [signal.SIGINT, signal.SIGTERM, signal.SIGBREAK]


def _can_read(descriptor: int) -> bool:
    try:
        return bool(_winapi.PeekNamedPipe(msvcrt.get_osfhandle(descriptor))[0])
    except BrokenPipeError:
        return True  # The read will show that it has ended.

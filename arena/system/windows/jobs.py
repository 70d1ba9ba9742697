"""Job objects, which hold a process together with all that it starts."""

import ctypes
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from ctypes import wintypes

assert sys.platform == "win32"

import _winapi

_PROCESS_LIST, _EXTENDED_LIMITS = 3, 9  # These are values of JOBOBJECTINFOCLASS.
_NO_CRASH_DIALOG, _KILL_ON_CLOSE = 0x400, 0x2000
_ASSIGNABLE = 0x101  # This is PROCESS_SET_QUOTA and PROCESS_TERMINATE.
_MORE_DATA = 234
_MOST_LISTED = 256

_kernel32 = ctypes.WinDLL("kernel32", use_last_error=True)
_kernel32.CreateJobObjectW.restype = wintypes.HANDLE


class _Limits(ctypes.Structure):
    """JOBOBJECT_EXTENDED_LIMIT_INFORMATION, of which only the flags are set."""

    _fields_ = (
        ("times", ctypes.c_int64 * 2),
        ("flags", wintypes.DWORD),
        ("working_set", ctypes.c_size_t * 2),
        ("processes", wintypes.DWORD),
        ("affinity", ctypes.c_size_t),
        ("priorities", wintypes.DWORD * 2),
        ("transfers", ctypes.c_uint64 * 6),
        ("memory", ctypes.c_size_t * 4),
    )


class _ProcessList(ctypes.Structure):
    """JOBOBJECT_BASIC_PROCESS_ID_LIST."""

    _fields_ = (
        ("assigned", wintypes.DWORD),
        ("listed", wintypes.DWORD),
        ("ids", ctypes.c_size_t * _MOST_LISTED),
    )


class Job:
    def __init__(self, handle: int) -> None:
        self._handle = wintypes.HANDLE(handle)
        limits = _Limits(flags=_NO_CRASH_DIALOG | _KILL_ON_CLOSE)
        size = ctypes.sizeof(limits)
        _check(_kernel32.SetInformationJobObject(self._handle, _EXTENDED_LIMITS, ctypes.byref(limits), size))

    def add(self, pid: int) -> None:
        process = _winapi.OpenProcess(_ASSIGNABLE, False, pid)
        try:
            _check(_kernel32.AssignProcessToJobObject(self._handle, wintypes.HANDLE(process)))
        finally:
            _winapi.CloseHandle(process)

    def members(self) -> list[int]:
        found = _ProcessList()
        size = ctypes.sizeof(found)
        done = _kernel32.QueryInformationJobObject(
            self._handle, _PROCESS_LIST, ctypes.byref(found), size, None
        )
        _check(done or ctypes.get_last_error() == _MORE_DATA)
        return list(found.ids[: found.listed])

    def kill(self) -> None:
        _check(_kernel32.TerminateJobObject(self._handle, 1))


@contextmanager
def open_job() -> Iterator[Job]:
    """Yields a job whose processes end with the block, or with this process, however that ends."""
    handle = _check(_kernel32.CreateJobObjectW(None, None))
    try:
        yield Job(handle)
    finally:
        _winapi.CloseHandle(handle)


def _check(result: int) -> int:
    if not result:
        raise ctypes.WinError(ctypes.get_last_error())
    return result

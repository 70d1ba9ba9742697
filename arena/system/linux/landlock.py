"""Landlock: which files a process may open, and which processes it may signal or inspect.

The numbers are those of the kernel's <linux/landlock.h>.
"""

import ctypes
import errno
import os
import stat
import struct
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from enum import IntFlag
from functools import cache
from pathlib import Path

FILES_VERSION = 1
MOVE_VERSION = 2
TRUNCATE_VERSION = 3
SIGNALS_VERSION = 6

_CREATE_RULESET, _ADD_RULE, _RESTRICT_SELF = 444, 445, 446
_ASK_VERSION = 1
_PATH_BENEATH = 1
_TCP_VERSION = 4
_TCP_BIND_AND_CONNECT = 0b11
_ABSTRACT_SOCKETS_AND_SIGNALS = 0b11
_O_PATH = getattr(os, "O_PATH", 0o10000000)  # A Python built for an old C library lacks the name.


class Access(IntFlag):
    EXECUTE = 1 << 0
    WRITE_FILE = 1 << 1
    READ_FILE = 1 << 2
    READ_DIR = 1 << 3
    REMOVE_DIR = 1 << 4
    REMOVE_FILE = 1 << 5
    MAKE_DIR = 1 << 7
    MAKE_REG = 1 << 8
    MAKE_FIFO = 1 << 10
    MAKE_SYM = 1 << 12
    REFER = 1 << 13
    TRUNCATE = 1 << 14

    READ = EXECUTE | READ_FILE | READ_DIR
    MAKE = MAKE_DIR | MAKE_REG | MAKE_FIFO | MAKE_SYM
    WRITE = READ | MAKE | WRITE_FILE | REMOVE_DIR | REMOVE_FILE | REFER | TRUNCATE
    OF_A_FILE = EXECUTE | WRITE_FILE | READ_FILE | TRUNCATE


_libc = ctypes.CDLL(None, use_errno=True)


def _call(number: int, *args: int | bytes | None) -> int:
    # syscall() is variadic and reads whole registers, so a plain C int will not do.
    wide = [ctypes.c_long(arg) if isinstance(arg, int) else arg for arg in args]
    result: int = _libc.syscall(ctypes.c_long(number), *wide)
    if result < 0:
        code = ctypes.get_errno()
        raise OSError(code, f"Landlock: {os.strerror(code)}")
    return result


@cache
def version() -> int:
    """Returns the highest Landlock ABI version that we use and the kernel accepts, or 0 for none."""
    try:
        claimed = _call(_CREATE_RULESET, None, 0, _ASK_VERSION)
    except OSError:
        return 0
    # A kernel with backports can claim more than it has: RHEL 9.7 says 6, and rejects the signal scope.
    for abi in range(min(claimed, SIGNALS_VERSION), 0, -1):
        try:
            os.close(_create_ruleset(abi))
        except OSError as error:
            if error.errno not in (errno.EINVAL, errno.E2BIG):
                raise  # A lack of descriptors or memory must not pass for an older kernel.
        else:
            return abi
    return 0


@contextmanager
def ruleset(rules: Iterable[tuple[Path, Access]]) -> Iterator[int]:
    """Yields a descriptor for `enforce` that allows each access at and below its path, and nothing else.

    Paths must be resolved: a rule for a link, or for a path that is not there, is left out.
    """
    known = _known_access(version())
    descriptor = _create_ruleset(version())
    try:
        for path, access in rules:
            _allow(descriptor, path, access.value & known)
        yield descriptor
    finally:
        os.close(descriptor)


def enforce(descriptor: int) -> None:
    """Confines the calling process for good. It must have given up new privileges."""
    _call(_RESTRICT_SELF, descriptor, 0)


def _known_access(abi: int) -> int:
    return (1 << {1: 13, 2: 14, 3: 15, 4: 15}.get(abi, 16)) - 1


def _create_ruleset(abi: int) -> int:
    network = _TCP_BIND_AND_CONNECT if abi >= _TCP_VERSION else 0
    scopes = _ABSTRACT_SOCKETS_AND_SIGNALS if abi >= SIGNALS_VERSION else 0
    handled = struct.pack("=QQQ", _known_access(abi), network, scopes)
    return _call(_CREATE_RULESET, handled, len(handled), 0)


def _allow(descriptor: int, path: Path, access: int) -> None:
    try:
        target = os.open(path, _O_PATH | os.O_NOFOLLOW)
    except OSError as error:
        if error.errno in (errno.ENOENT, errno.ENOTDIR, errno.EACCES):
            return
        raise
    try:
        mode = os.fstat(target).st_mode
        if not stat.S_ISDIR(mode):
            access &= Access.OF_A_FILE.value
        if access and not stat.S_ISLNK(mode):
            _call(_ADD_RULE, descriptor, _PATH_BENEATH, struct.pack("=Qi", access, target), 0)
    finally:
        os.close(target)

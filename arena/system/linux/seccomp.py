"""The system calls that a bot may make. One that is not listed fails as if the kernel lacked it."""

import ctypes
import errno
import fcntl
import mmap
import os
import socket
import subprocess
import sys
import tempfile
import termios
from collections.abc import Iterator
from functools import cache

# Threads in C++, also those of rustc, hang unless they can wake a shared futex. Refusing that would not
# keep two willing bots apart, since the kernel makes the same call for any thread that ends.
_ALLOWED = """
    read write readv writev pread64 pwrite64 preadv pwritev preadv2 pwritev2 lseek sendfile copy_file_range
    creat close close_range dup dup2 dup3 pipe pipe2 fsync fdatasync ftruncate
    stat fstat lstat newfstatat statx statfs fstatfs access faccessat faccessat2 readlink readlinkat
    getdents getdents64 getcwd chdir fchdir umask mkdir mkdirat rmdir mknod mknodat
    rename renameat renameat2 link linkat symlink symlinkat unlink unlinkat
    poll ppoll select pselect6 epoll_create epoll_create1 epoll_ctl epoll_wait epoll_pwait epoll_pwait2
    eventfd eventfd2 signalfd signalfd4 timerfd_create timerfd_settime timerfd_gettime
    sendto recvfrom recvmsg shutdown getsockname getpeername getsockopt
    brk munmap mremap mprotect madvise msync membarrier pkey_alloc pkey_free pkey_mprotect
    fork vfork execve execveat exit exit_group wait4 waitid
    futex set_tid_address set_robust_list rseq arch_prctl riscv_flush_icache restart_syscall
    rt_sigaction rt_sigprocmask rt_sigreturn rt_sigpending rt_sigsuspend rt_sigtimedwait sigaltstack
    pause alarm getitimer setitimer
    timer_settime timer_gettime timer_getoverrun timer_delete
    clock_getres nanosleep gettimeofday time times getrusage
    getpid getppid gettid getpgrp getpgid getsid getuid geteuid getgid getegid getresuid getresgid getgroups
    setuid setgid setreuid setregid setresuid setresgid getrlimit setrlimit getpriority
    sched_yield sched_getaffinity sched_getparam sched_getscheduler
    sched_get_priority_min sched_get_priority_max getcpu getrandom uname sysinfo
"""
# Landlock cannot confine these, and ordinary tools give up if they fail. They succeed and do nothing.
_IGNORED = "chmod fchmod fchmodat chown fchown lchown fchownat utime utimes futimesat utimensat flock setpgid"
# Named only so that the error is the one that a program or its author expects.
_FORBIDDEN = "socket connect bind setsid ptrace unshare setpriority sched_setaffinity sched_setscheduler"
_UNSUPPORTED = """
    fallocate setxattr lsetxattr fsetxattr getxattr lgetxattr fgetxattr listxattr llistxattr flistxattr
"""

_MACHINES = ("x86_64", "aarch64", "riscv64")  # The numbers below are the same on all of these.
# Python has names for these only if it was built for a recent C library, and conda's often is not.
_F_OFD_GETLK, _F_OFD_SETLK, _F_OFD_SETLKW, _F_DUPFD_CLOEXEC, _F_GETPIPE_SZ = 36, 37, 38, 1030, 1032
_CLONE_FILES, _CLONE_PARENT, _CLONE_THREAD, _CLONE_NAMESPACES = 0x400, 0x8000, 0x10000, 0x7E020000
_PR_SET_PDEATHSIG, _PR_SET_NAME, _PR_GET_NAME, _PR_SET_SECCOMP = 1, 15, 16, 22
_CPU_CLOCK, _CLOCK_OF_THREAD, _CLOCK_OF_SELF = 0x80000000, 0x4, 0xFFFFFFF8  # parts of a clockid_t
_MODE_FILTER = 2
_INT = 0xFFFFFFFF
_INSTRUCTION_BYTES = 8  # two words, of which the second is the constant that it works with
# A filter is compiled before the process that it is for exists. No real id is as high as this one.
_OWN_PID = 0x7A5A5A5A

_libc = ctypes.CDLL(None, use_errno=True)

_Match = tuple[int, int, int]  # which argument, a mask, and what it must be under that mask
_Use = tuple[str, *tuple[_Match, ...]]  # the names of some calls, and what their arguments must be


class _Header(ctypes.Structure):
    """The kernel's struct sock_fprog."""

    _fields_ = (("length", ctypes.c_ushort), ("code", ctypes.c_void_p))


class Program:
    """A compiled filter."""

    def __init__(self, code: bytes) -> None:
        self._words = (ctypes.c_int32 * (len(code) // 4)).from_buffer_copy(code)
        self._header = _Header(len(code) // _INSTRUCTION_BYTES, ctypes.addressof(self._words))
        self._blanks = [
            (index, self._words[index] // _OWN_PID)
            for index in range(1, len(self._words), 2)
            if abs(self._words[index]) == _OWN_PID
        ]

    def enforce(self) -> None:
        """Filters the calling process for good. It must have given up new privileges."""
        for index, sign in self._blanks:
            self._words[index] = sign * os.getpid()
        if _libc.prctl(_PR_SET_SECCOMP, ctypes.c_ulong(_MODE_FILTER), ctypes.byref(self._header)):
            raise OSError(ctypes.get_errno(), "the seccomp filter was refused")


@cache
def available() -> bool:
    if os.uname().machine not in _MACHINES or sys.maxsize < 2**32:
        return False
    try:
        import pyseccomp  # noqa: F401 - slow to import, and raises without libseccomp
    except (ImportError, RuntimeError):
        # It finds the library by running ldconfig, and takes a lack of descriptors or processes for a
        # missing library. This raises in that case, so that a crowded machine cannot drop the guard.
        subprocess.run([sys.executable, "-S", "-c", ""], input=b"", capture_output=True, check=False)
        return False
    # A kernel that takes filters gets as far as objecting to the null pointer.
    _libc.prctl(_PR_SET_SECCOMP, ctypes.c_ulong(_MODE_FILTER), None)
    return ctypes.get_errno() == errno.EFAULT


@cache
def program(*, guard_signals: bool, guard_truncation: bool) -> Program:
    """Compiles the filter. The two guards stand in for Landlock's, which need a newer kernel."""
    import pyseccomp

    rules = pyseccomp.SyscallFilter(pyseccomp.ERRNO(errno.ENOSYS))
    rules.set_attr(pyseccomp.Attr.ACT_BADARCH, pyseccomp.KILL_PROCESS)

    def add(action: int, names: str, *matches: _Match) -> None:
        tests = [pyseccomp.Arg(index, pyseccomp.MASKED_EQ, mask, value) for index, mask, value in matches]
        for name in names.split():
            number = pyseccomp.resolve_syscall(pyseccomp.Arch.NATIVE, name)
            if number >= 0:  # Otherwise this machine or this libseccomp has no such call.
                rules.add_rule(action, number, *tests)

    add(pyseccomp.ALLOW, _ALLOWED)
    for names, *matches in (
        *_allowed_uses(),
        *_signal_uses(guard_signals),
        *_truncating_uses(guard_truncation),
    ):
        add(pyseccomp.ALLOW, names, *matches)
    add(pyseccomp.ERRNO(0), _IGNORED)
    for lock in (fcntl.F_SETLK, fcntl.F_SETLKW, _F_OFD_SETLK, _F_OFD_SETLKW):
        add(pyseccomp.ERRNO(0), "fcntl", (1, _INT, lock))
    add(pyseccomp.ERRNO(errno.EPERM), _FORBIDDEN)
    shared_memory = mmap.MAP_SHARED | mmap.MAP_ANONYMOUS
    add(pyseccomp.ERRNO(errno.EPERM), "mmap", (3, shared_memory, shared_memory))
    add(pyseccomp.ERRNO(errno.EOPNOTSUPP), _UNSUPPORTED)
    with tempfile.TemporaryFile() as file:
        rules.export_bpf(file)
        file.seek(0)
        return Program(file.read())


def _signal_uses(guarded: bool) -> Iterator[_Use]:
    if not guarded:
        yield ("kill tkill tgkill",)
        yield "fcntl", (1, _INT, fcntl.F_SETFL)
        return
    # A filter cannot tell a child's id from a stranger's, so children are reached only as a group.
    yield "kill tkill tgkill", (0, _INT, _OWN_PID)
    yield "kill", (0, _INT, -_OWN_PID & _INT)
    # On a terminal, this flag has the kernel signal whatever runs in the foreground.
    yield "fcntl", (1, _INT, fcntl.F_SETFL), (2, os.O_ASYNC, 0)


def _truncating_uses(guarded: bool) -> Iterator[_Use]:
    if not guarded:
        yield ("open openat truncate",)
        return
    # O_TRUNC empties even a file that is opened for reading. Landlock checks an opening for writing.
    for name, flags in (("open", 1), ("openat", 2)):
        yield name, (flags, os.O_TRUNC, 0)
        for mode in (os.O_WRONLY, os.O_RDWR):
            yield name, (flags, os.O_WRONLY | os.O_RDWR, mode)


def _allowed_uses() -> Iterator[_Use]:
    """Calls that are harmless only with certain arguments."""
    # A thread must share its descriptors, because the watcher looks at one table for each process.
    checked = _CLONE_NAMESPACES | _CLONE_PARENT | _CLONE_THREAD
    yield "clone", (0, checked, 0)
    yield "clone", (0, checked | _CLONE_FILES, _CLONE_THREAD | _CLONE_FILES)
    # Shared memory keeps its pages while any part of it is mapped, where the watcher cannot count them.
    for flag in (mmap.MAP_SHARED, mmap.MAP_ANONYMOUS):
        yield "mmap", (3, flag, 0)
    # The CPU clock of another process would show which seat had to think.
    for mask, value in ((_CPU_CLOCK, 0), (_CLOCK_OF_THREAD,) * 2, (_CLOCK_OF_SELF,) * 2):
        yield "clock_gettime clock_nanosleep timer_create", (0, mask, value)
    # One of a datagram pair could send to any named socket.
    for kind in (socket.SOCK_STREAM, socket.SOCK_SEQPACKET):
        yield "socketpair", (0, _INT, socket.AF_UNIX), (1, 0xF, kind)
    yield "prlimit64", (0, _INT, 0)
    for option in (_PR_SET_PDEATHSIG, _PR_SET_NAME, _PR_GET_NAME):
        yield "prctl", (0, _INT, option)
    for command in (fcntl.F_DUPFD, _F_DUPFD_CLOEXEC, fcntl.F_GETFD, fcntl.F_SETFD, fcntl.F_GETFL):
        yield "fcntl", (1, _INT, command)
    for question in (fcntl.F_GETLK, _F_OFD_GETLK, _F_GETPIPE_SZ):
        yield "fcntl", (1, _INT, question)
    for name in ("TCGETS", "TIOCGWINSZ", "FIONREAD", "FIONBIO", "FIOCLEX", "FIONCLEX"):
        yield "ioctl", (1, _INT, getattr(termios, name))

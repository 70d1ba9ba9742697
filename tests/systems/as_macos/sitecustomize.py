"""Makes arena take Linux for macOS. Python runs this as it starts, when the folder is on PYTHONPATH.

/proc, the sched_* functions and pidfd are hidden. `waitid` reports stopped children too, or with
ARENA_TEST_WAITID=none is missing, as it is on macOS before Python 3.13. Python itself may not fork.
"""

import multiprocessing
import os
import sys

# The libraries choose their own code first. psutil asks macOS by other means, so it keeps a way to /proc.
import psutil
import trio

psutil.PROCFS_PATH = "/./proc"
trio._subprocess.can_try_pidfd_open = False


def refuse(event, arguments):
    if event in ("open", "os.listdir", "os.scandir") and str(arguments[0]).startswith("/proc"):
        raise FileNotFoundError(arguments[0])
    if event == "os.fork" or (event == "subprocess.Popen" and sys._getframe(1).f_locals.get("preexec_fn")):
        raise RuntimeError("fork is unsafe on macOS")


def waitid(kind, pid, options, real=os.waitid):
    return real(kind, pid, options | os.WSTOPPED)


sys.addaudithook(refuse)
multiprocessing.set_start_method("spawn")
for name in [name for name in dir(os) if name.startswith(("sched_", "pidfd_"))]:
    delattr(os, name)
os.waitid = waitid
if os.environ.get("ARENA_TEST_WAITID") == "none":
    del os.waitid

sys.platform = "darwin"
import arena.system.processes  # noqa: E402, F401

sys.platform = "linux"

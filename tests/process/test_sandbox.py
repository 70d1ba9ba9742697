"""The sandbox's guards, in real tournaments. Every target is a file, socket or process made here."""

import ctypes
import json
import os
import shutil
import socket
import subprocess
import sys
import tempfile
import uuid
from contextlib import ExitStack
from pathlib import Path

import pytest

from arena.bots.snapshot import Recipe, take_snapshot
from arena.process.host import Host
from arena.process.workspace import bot_folder
from arena.system.linux import landlock
from arena.system.linux.runtime import runtime
from arena.system.linux.sandbox import confinement
from tests.process import probe_bot
from tests.process.needs import every_guard, need  # noqa: F401
from tests.support import ARENA, ROOT, arena, export, write, write_config

SEED = 918273645
PATIENT = {"move_ms": 60_000, "start_ms": 60_000}
# A build may write to its own folder, and the rest need not exist until the games begin.
NOT_FOR_BUILDS = {
    "create_a_file_in_its_snapshot",
    "read_the_results",
    "read_another_bots_snapshot",
    "read_another_bots_tmpdir",
}

NEIGHBOUR = """
    import os, pathlib
    from arena_bot import run
    pathlib.Path(os.environ["TMPDIR"], "neighbour").write_text("canary")
    run(lambda request: request.legal[0])
"""

BYSTANDER = """
import ctypes, signal, sys
signal.signal(signal.SIGUSR1, signal.SIG_IGN)
PR_SET_PTRACER, ANY = 0x59616D61, ctypes.c_long(-1)  # or Yama would stop tracing with no sandbox at all
ctypes.CDLL(None).prctl(PR_SET_PTRACER, ANY, 0, 0, 0)
secret = ctypes.create_string_buffer(b"canary")
print(ctypes.addressof(secret), flush=True)
sys.stdin.read()
"""


def make_targets(outside, stack):
    for name in ("canary", "victim", "doomed-build", "doomed-play"):
        write(outside / name, "canary")
    os.mkfifo(outside / "fifo")
    shared = stack.enter_context(tempfile.NamedTemporaryFile(dir="/dev/shm", buffering=0))  # noqa: SIM115
    shared.write(b"canary")

    def listen(family, kind, address):
        listener = stack.enter_context(socket.socket(family, kind))
        listener.bind(address)
        if kind == socket.SOCK_STREAM:
            listener.listen()
        return listener.getsockname()

    short_path = stack.enter_context(tempfile.TemporaryDirectory())
    libc = ctypes.CDLL(None)
    ipc_private = ipc_rmid = 0
    segment = libc.shmget(ipc_private, 4096, 0o600)
    assert segment >= 0
    stack.callback(libc.shmctl, segment, ipc_rmid, None)
    pipe = subprocess.PIPE
    bystander = stack.enter_context(
        subprocess.Popen([sys.executable, "-c", BYSTANDER], stdin=pipe, stdout=pipe, start_new_session=True)
    )
    return {
        "outside": str(outside),
        "library": str(make_venv(outside / "venv").parent.parent / "lib" / "package.py"),
        "shared": shared.name,
        "tcp": listen(socket.AF_INET, socket.SOCK_STREAM, ("127.0.0.1", 0))[1],
        "udp": listen(socket.AF_INET, socket.SOCK_DGRAM, ("127.0.0.1", 0))[1],
        "unix": listen(socket.AF_UNIX, socket.SOCK_STREAM, f"{short_path}/socket"),
        "abstract": listen(socket.AF_UNIX, socket.SOCK_DGRAM, f"\0{uuid.uuid4()}").decode(),
        "segment": segment,
        "pid": bystander.pid,
        "address": int(bystander.stdout.readline()),
    }


def notes(config):
    games = export(config)
    assert games
    assert [game["faults"] for game in games if game["faults"]] == []
    return [text for game in games for _, text in game["notes"]]


def probe(folder, sandbox, kernel=os.environ):
    """For the build and for the player, whether each attempt got through."""
    contest = folder / "contest"
    write(contest / "cup.entries" / ".canary", "canary")
    neighbour = take_snapshot(
        "neighbour", write(contest / "neighbour" / "main.py", NEIGHBOUR).parent, Recipe()
    )
    (folder / "tmp").mkdir()
    with ExitStack() as stack:
        known = {
            "contest": str(contest),
            "seed": SEED,
            "neighbour": bot_folder(Host("", True), neighbour.bot).name,
        }
        given = json.dumps(make_targets(folder / "outside", stack) | known)
        build = [sys.executable, "probe_bot.py", "build", given]
        bots = [{"path": probe_bot.__file__, "args": ["play", given], "build": build}, "neighbour"]
        config = write_config(contest, bots, deals=1, seed=SEED, sandbox=sandbox, limits=PATIENT)
        path = f"{os.environ['PATH']}:{folder / 'outside' / 'venv' / 'bin'}"
        environment = kernel | {"CANARY": "canary", "TMPDIR": str(folder / "tmp"), "PATH": path}
        done = arena("tournament", config, "--workers", 1, env=environment)
    assert "guards" not in done.stderr
    (note,) = notes(config)
    return {
        stage: dict(zip(probe_bot.ATTEMPTS, (digit == "1" for digit in digits), strict=True))
        for stage, digits in zip(("build", "play"), note.split(), strict=True)
    }


def attempts(stage):
    return probe_bot.ATTEMPTS.keys() - (NOT_FOR_BUILDS if stage == "build" else set())


@pytest.fixture(scope="module")
def got_through(tmp_path_factory):
    return {sandbox: probe(tmp_path_factory.mktemp(sandbox), sandbox) for sandbox in ("auto", "off")}


@pytest.mark.parametrize("stage", ["build", "play"])
def test_every_attempt_fails_in_the_sandbox_and_gets_through_without_it(got_through, stage):
    assert {name for name in attempts(stage) if got_through["auto"][stage][name]} == set()
    assert {name for name in attempts(stage) if not got_through["off"][stage][name]} == set()


@pytest.fixture(scope="module")
def older_kernel(tmp_path_factory):
    """Gives the environment in which arena sees a kernel that claims one Landlock ABI and accepts another."""
    need(shutil.which("cc"), "needs cc")
    library = tmp_path_factory.mktemp("kernel") / "older_landlock.so"
    source = Path(__file__).with_name("older_landlock.c")
    subprocess.run(["cc", "-shared", "-fPIC", "-o", library, source, "-ldl"], check=True)

    def environment(claimed, accepted):
        need(accepted <= landlock.version(), "this kernel is older still")
        versions = {"LANDLOCK_CLAIMED": str(claimed), "LANDLOCK_ACCEPTED": str(accepted)}
        return os.environ | versions | {"LD_PRELOAD": str(library)}

    return environment


# The last is RHEL 9.7.
OLDER_KERNELS = [(1, 1), (2, 2), (3, 3), (4, 4), (5, 5), (6, 5)]


@pytest.mark.parametrize(("claimed", "accepted"), OLDER_KERNELS)
@pytest.mark.slow
def test_every_attempt_fails_on_an_older_kernel(tmp_path, older_kernel, claimed, accepted):
    for stage, through in probe(tmp_path, "strict", older_kernel(claimed, accepted)).items():
        assert {name for name in attempts(stage) if through[name]} == set()


OWN_BUSINESS = """
import errno, os, signal, subprocess, sys, threading
os.chdir(sys.argv[1])
heard = []
signal.signal(signal.SIGUSR1, lambda *_: heard.append(1))
os.kill(os.getpid(), signal.SIGUSR1)
signal.raise_signal(signal.SIGUSR1)
child = subprocess.Popen(["cat"], stdin=subprocess.PIPE)
os.killpg(os.getpid(), signal.SIGUSR1)
assert child.wait() == -signal.SIGUSR1 and len(heard) == 3
for mode in ("w", "w+"):
    with open("file", mode) as file:
        file.write("abc")
        file.truncate(1)
os.mkdir("folder")
os.rename("file", "renamed")
try:
    os.rename("renamed", "folder/moved")
    print("moved")
except OSError as error:
    print(errno.errorcode[error.errno])
"""

CONFINE = """
import pathlib, subprocess, sys
from arena.system.linux import landlock
from arena.system.linux.sandbox import confinement
print(landlock.version(), flush=True)
rules = {"readable": [], "writable": [pathlib.Path(sys.argv[-1])], "private": [], "memory_mb": 512}
with confinement(program=sys.executable, **rules) as confine:
    subprocess.run(sys.argv[1:], preexec_fn=confine, start_new_session=True, env={}, check=True)
"""


@pytest.mark.parametrize(("claimed", "accepted"), [(1, 1), (2, 2), (6, 5), (6, 6)])
def test_a_bot_may_signal_itself_and_change_its_own_files(tmp_path, older_kernel, claimed, accepted):
    command = [sys.executable, "-c", CONFINE, sys.executable, "-c", OWN_BUSINESS, tmp_path]
    said = subprocess.check_output(command, env=older_kernel(claimed, accepted), text=True, timeout=150)
    assert said.split() == [str(accepted), "EXDEV" if accepted == 1 else "moved"]


CPP_THREADS = """
#include <future>
#include <thread>
#include <unistd.h>
int slow() { std::this_thread::sleep_for(std::chrono::milliseconds(100)); return 1; }
int once() { static int value = slow(); return value; }
int main() {
    alarm(10);
    auto first = std::async(std::launch::async, once), second = std::async(std::launch::async, once);
    first.wait_for(std::chrono::hours(1));
    return first.get() != second.get();
}
"""


def test_cpp_threads_wake_each_other_from_a_future_and_from_a_static_variable(tmp_path):
    need(shutil.which("c++"), "needs c++")
    program = tmp_path / "threads"
    subprocess.run(["c++", "-pthread", "-o", program, write(tmp_path / "a.cpp", CPP_THREADS)], check=True)
    rules = {"readable": [tmp_path], "writable": [], "private": [], "memory_mb": 512}
    with confinement(program=str(program), **rules) as confine:
        assert subprocess.run([program], preexec_fn=confine, check=False).returncode == 0


WORKING_BOT = """
    import asyncio, multiprocessing, os, shutil, sqlite3, subprocess, tempfile, threading, time
    import numpy
    from arena_bot import run
    from arena_bot.model import Model

    thread = threading.Thread(target=time.thread_time)
    thread.start()
    time.clock_gettime(time.pthread_getcpuclockid(threading.get_ident()))
    thread.join()
    child = multiprocessing.get_context("fork").Process(target=time.process_time)
    child.start()
    child.join()
    assert child.exitcode == 0
    assert asyncio.run(asyncio.sleep(0, "awake")) == "awake"
    assert subprocess.check_output("echo hello 2>/dev/null", shell=True) == b"hello\\n"
    with tempfile.TemporaryDirectory() as folder:
        shutil.move(shutil.copy2(__file__, folder), os.path.join(os.environ["TMPDIR"], "moved"))
        database = sqlite3.connect(os.path.join(folder, "memory.db"))
        database.executescript("pragma journal_mode = wal; create table seen (card)")
        database.close()

    def choose(request):
        guess = Model(request).sample()
        request.note = f"{numpy.linalg.det(2 * numpy.eye(3)):.0f} {guess.seat == request.seat}"
        return request.legal[0]

    run(choose)
"""


@pytest.mark.slow
@pytest.mark.parametrize("oldest", [False, True])
def test_python_node_and_compiled_bots_play_in_the_sandbox(tmp_path, older_kernel, oldest):
    need(shutil.which("node") and shutil.which("cc"), "needs node and cc")
    starters = ROOT / "protocol" / "starters"
    bots = [
        str(write(tmp_path / "working.py", WORKING_BOT)),
        str(starters / "starter.js"),
        str(starters / "c"),
    ]
    config = write_config(tmp_path, bots, deals=1, seats=3, sandbox="strict", limits=PATIENT)
    arena("tournament", config, env=older_kernel(1, 1) if oldest else os.environ)
    assert "8 True" in notes(config)


# To arena and its children, this filter is a kernel that has never heard of Landlock.
WITHOUT_LANDLOCK = """
import errno, os, sys, pyseccomp
rules = pyseccomp.SyscallFilter(pyseccomp.ALLOW)
rules.add_rule(pyseccomp.ERRNO(errno.ENOSYS), "landlock_create_ruleset")
rules.load()
os.execv(sys.argv[1], sys.argv[1:])
"""

SOCKET_BOT = """
    import socket
    from arena_bot import run

    def choose(request):
        try:
            socket.socket().close()
        except PermissionError:
            request.note = "no socket"
        return request.legal[0]

    run(choose)
"""


def play_without_landlock(folder, sandbox):
    write(folder / "bot.py", SOCKET_BOT)
    config = write_config(folder, ["bot.py"], deals=1, sandbox=sandbox, limits=PATIENT)
    command = [sys.executable, "-c", WITHOUT_LANDLOCK, *ARENA, "tournament", config, "--workers", "1"]
    return subprocess.run(command, capture_output=True, text=True, timeout=150, check=False)


def test_auto_says_once_what_is_missing_and_keeps_the_other_guards(tmp_path):
    done = play_without_landlock(tmp_path, "auto")
    assert done.returncode == 0, done.stderr
    said = " ".join(done.stderr.split())
    assert said.count("file access") == said.count("file truncation") == 1
    assert "network" not in said and "signals" not in said
    assert set(notes(tmp_path / "cup.toml")) == {"no socket"}


def test_strict_refuses_to_run_without_a_guard(tmp_path):
    done = play_without_landlock(tmp_path, "strict")
    assert done.returncode == 1
    assert "strict" in done.stderr and "Landlock" in done.stderr
    assert not (tmp_path / "cup.db").exists()


def test_a_python_that_was_built_for_an_old_c_library_runs_the_sandbox(tmp_path):
    """These are the names that conda-forge's 3.11.0 and 3.12.3 lack."""
    forget = """
        import fcntl, os
        for name in "O_PATH O_TMPFILE pidfd_open memfd_create".split():
            vars(os).pop(name, None)
        for name in "F_OFD_GETLK F_OFD_SETLK F_OFD_SETLKW F_GETPIPE_SZ F_SETPIPE_SZ".split():
            vars(fcntl).pop(name, None)
    """
    site = write(tmp_path / "site" / "sitecustomize.py", forget).parent
    write(tmp_path / "bot.py", SOCKET_BOT)
    config = write_config(tmp_path, ["bot.py"], deals=1, sandbox="strict", limits=PATIENT)
    arena("tournament", config, env=os.environ | {"PYTHONPATH": str(site)})
    assert set(notes(config)) == {"no socket"}


def test_a_lack_of_descriptors_is_not_taken_for_a_missing_guard():
    """With so few, pyseccomp cannot run ldconfig, and says that there is no libseccomp."""
    script = (
        "import ctypes.util, resource; from arena.system.linux import seccomp;"
        "resource.setrlimit(resource.RLIMIT_NOFILE, (5, 5)); print(seccomp.available())"
    )
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=False)
    assert "Unable to find libseccomp" in done.stderr
    assert not done.stdout and "Too many open files" in done.stderr.splitlines()[-1]


def can_read(path, program, private, readable=()):
    """Whether a process that is confined as `program` would be can read the file."""
    rules = {"readable": readable, "writable": [], "private": private, "memory_mb": 512}
    with confinement(program=str(program), **rules) as confine:
        return (
            subprocess.run(["cat", path], preexec_fn=confine, capture_output=True, check=False).returncode
            == 0
        )


def make_venv(folder):
    write(folder / "pyvenv.cfg", "")
    write(folder / "lib" / "package.py", "canary")
    return write(folder / "bin" / "python", "")


@pytest.mark.parametrize("venv", [".", "venv"])
def test_a_venv_in_the_configs_folder_is_open_and_the_config_is_not(tmp_path, venv):
    python = make_venv(tmp_path / venv)
    config, source = write(tmp_path / "cup.toml", "canary"), write(tmp_path / "bot.py", "canary")
    assert can_read(tmp_path / venv / "lib" / "package.py", python, [tmp_path, config])
    assert not can_read(config, python, [tmp_path, config])
    assert not can_read(source, python, [tmp_path, config])


def test_a_private_file_within_the_runtime_stays_shut(tmp_path):
    python = make_venv(tmp_path)
    results = write(tmp_path / "lib" / "cup.db", "canary")
    assert can_read(tmp_path / "lib" / "package.py", python, [results])
    assert not can_read(results, python, [results])


def test_a_bot_cannot_name_another_bots_venv_as_its_own(tmp_path):
    mine, theirs = tmp_path / "bots" / "mine", tmp_path / "bots" / "theirs"
    python = make_venv(mine)
    write(mine / "pyvenv.cfg", f"home = {make_venv(theirs).parent}")
    assert can_read(mine / "lib" / "package.py", python, [tmp_path], [mine])
    assert not can_read(theirs / "lib" / "package.py", python, [tmp_path], [mine])


def test_a_link_in_an_installation_opens_nothing(tmp_path):
    python = make_venv(tmp_path / "venv")
    canary = write(tmp_path / "outside" / "canary", "canary")
    (tmp_path / "venv" / "share").symlink_to(canary.parent)
    assert not can_read(canary, python, [])


def test_a_pyenv_shim_brings_its_versions(tmp_path):
    write(tmp_path / "libexec" / "pyenv", "").chmod(0o755)
    (tmp_path / "versions").mkdir()
    opened = runtime(str(write(tmp_path / "shims" / "python3", "")), ())
    assert {path for path in opened if path.is_relative_to(tmp_path)} == {
        Path(tmp_path, part) for part in ("libexec", "shims", "versions")
    }


def test_go_brings_its_library_and_nothing_else_beside_it(tmp_path):
    go = write(tmp_path / "go" / "bin" / "go", "")
    write(tmp_path / "go" / "pkg" / "tool" / "compile", "")
    (tmp_path / "bin").mkdir()
    (tmp_path / "bin" / "go").symlink_to(go)
    assert can_read(write(tmp_path / "go" / "src" / "os" / "file.go", ""), tmp_path / "bin" / "go", [])
    assert not can_read(write(tmp_path / "go" / "notes.txt", ""), go, [])
    assert not can_read(write(tmp_path / "venv" / "src" / "bot.py", ""), make_venv(tmp_path / "venv"), [])

"""The limits that are watched from outside, over all of a bot's processes."""

import subprocess
import sys
import textwrap
from contextlib import ExitStack, nullcontext

import pytest

from arena.system.linux import meter, sandbox, usage
from arena.system.linux.meter import GroupMeter, find_group_members
from tests.process.needs import need
from tests.support import arena, export, write, write_config

MEMORY_MB = 64

# Every child ends when its parent does, and none forks again.
TOOLS = """
import mmap, os, sys, threading
MB = 1 << 20
scratch = os.environ["TMPDIR"]

def children(count, action=lambda: None):
    (parent_gone, parent_here), (await_ready, ready) = os.pipe(), os.pipe()
    for _ in range(count):
        if os.fork() == 0:
            os.close(parent_here)
            kept = action()
            os.write(ready, b"x")
            os.read(parent_gone, 1)
            os._exit(0)
        os.read(await_ready, 1)

def fill(megabytes):
    with open(f"{scratch}/{os.getpid()}", "wb") as file:
        for _ in range(megabytes):
            file.write(bytes(MB))
"""

# No process or file is over a limit by itself.
HOGS = {
    "memory": ("children(4, lambda: b'x' * (20 * MB))", "MB of memory, over the limit of 64 MB"),
    "processes": ("children(70)", "processes, over the limit of 64"),
    "scratch": ("children(2, lambda: fill(130))", "MB of space in TMPDIR, over the limit of 256 MB"),
}

BOT = """
import time
from arena_bot import run

def choose(request):
    if not request.state:
        request.state["done"] = True
        {action}
        time.sleep({linger})
    return request.legal[0]

run(choose)
"""


@pytest.fixture(scope="module", autouse=True)
def proc():
    need(usage.available(), "needs Linux's /proc")


def test_a_bot_that_passes_a_limit_through_its_children_forfeits_and_is_told_why(tmp_path):
    write(tmp_path / "modest.py", TOOLS + BOT.format(action="children(2, lambda: fill(1))", linger=0))
    for name, (action, _) in HOGS.items():
        write(tmp_path / f"{name}.py", TOOLS + BOT.format(action=action, linger=30))
    limits = {"move_ms": 60_000, "start_ms": 60_000, "memory_mb": MEMORY_MB, "max_faults": 1}
    config = write_config(tmp_path, ["*.py"], variant="crazy-eights", deals=1, limits=limits)
    arena("tournament", config, "--workers", 1)
    game = export(config)[0]
    faults = {game["bots"][fault["seat"]]: fault for fault in game["faults"]}
    assert faults.keys() == HOGS.keys()
    for name, (_, words) in HOGS.items():
        assert faults[name]["kind"] == "crash"
        assert words in faults[name]["detail"]


def test_no_limit_is_watched_with_the_sandbox_off(tmp_path):
    everything = "; ".join(action for action, _ in HOGS.values())
    # It stays over every limit for as long as two of the watcher's looks would take.
    once = f"if request.seat == 0: {everything}; request.note = 'over'; time.sleep(0.6)"
    write(tmp_path / "hog.py", TOOLS + BOT.format(action=once, linger=0))
    limits = {"move_ms": 60_000, "start_ms": 60_000, "memory_mb": MEMORY_MB}
    config = write_config(tmp_path, ["hog.py", "builtin:random"], deals=1, sandbox="off", limits=limits)
    arena("tournament", config, "--workers", 1)
    games = export(config)
    assert [game["faults"] for game in games] == [[], []]
    assert [text for game in games for _, text in game["notes"]] == ["over"]


@pytest.fixture
def breach_after(tmp_path):
    """Runs some code in a process group of its own, and gives the watcher's verdict while it still lives."""
    with ExitStack() as stack:

        def verdict(code, memory_mb=MEMORY_MB, confined=False):
            rules = {"readable": [], "writable": [tmp_path], "private": [], "memory_mb": memory_mb}
            guards = sandbox.confinement(program=sys.executable, **rules) if confined else nullcontext()
            script = f"{TOOLS}\n{textwrap.dedent(code)}\nprint('ready', flush=True)\nsys.stdin.read()"
            child = subprocess.Popen(
                [sys.executable, "-S", "-c", script],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                env={"TMPDIR": str(tmp_path)},
                start_new_session=True,
                preexec_fn=stack.enter_context(guards),
            )
            assert stack.enter_context(child).stdout.readline() == b"ready\n"
            return usage.breach(GroupMeter(child.pid).find_members(find_group_members()), tmp_path, memory_mb)

        yield verdict


# With its first thread and process and its three pipes, each of these is just at a limit of docs/sandbox.md.
ALL_THAT_IS_ALLOWED = {
    "threads": "[threading.Thread(target=threading.Event().wait, daemon=True).start() for _ in range(255)]",
    "processes": "children(63)",
    "open files": "[os.dup(0) for _ in range(1021)]",
    "space": "fill(255)",
    "files": "[os.mknod(f'{scratch}/{number}') for number in range(4096)]",
}


@pytest.mark.parametrize("what", ALL_THAT_IS_ALLOWED)
def test_a_confined_bot_can_use_all_that_the_manual_allows(breach_after, what):
    assert breach_after(ALL_THAT_IS_ALLOWED[what], memory_mb=512, confined=True) is None


def test_threads_do_not_take_from_the_memory_that_a_bot_may_use(breach_after):
    code = f"{ALL_THAT_IS_ALLOWED['threads']}; kept = b'x' * (40 * MB)"
    assert breach_after(code, confined=True) is None


def test_memory_is_limited_where_the_kernel_does_not_count_waits(breach_after, monkeypatch):
    monkeypatch.setattr(meter, "FAIR_CLOCK", False)
    assert "MB of memory" in breach_after("children(4, lambda: b'x' * (20 * MB))")


@pytest.mark.parametrize("figure", [b"RssAnon", b"Threads", b"Pss", b"Pid"])
def test_a_figure_that_proc_lacks_is_a_missing_guard(monkeypatch, figure):
    read = usage._read
    monkeypatch.setattr(usage, "_read", lambda path: read(path).replace(b"\n%b:" % figure, b"\nOther:"))
    monkeypatch.setattr(usage, "available", usage.available.__wrapped__)
    assert "memory and process limits (needs Linux's /proc)" in sandbox.missing_guards.__wrapped__()


def test_memory_that_forks_share_counts_once(breach_after):
    assert breach_after("kept = b'x' * (30 * MB); children(4)") is None


def test_memory_that_is_reserved_and_unused_does_not_count(breach_after):
    assert breach_after("kept = mmap.mmap(-1, 200 * MB, mmap.MAP_PRIVATE)") is None


def test_one_process_can_pass_the_memory_limit(breach_after):
    assert "MB of memory" in breach_after("kept = b'x' * (70 * MB)")


@pytest.mark.parametrize(
    ("count", "verdict"), [(63, None), (64, "it used 65 processes, over the limit of 64")]
)
def test_the_process_limit_is_exact(breach_after, count, verdict):
    assert breach_after(f"children({count})", memory_mb=512) == verdict


def test_threads_count_over_all_processes(breach_after):
    code = """
        def start_threads():
            for _ in range(130):
                threading.Thread(target=threading.Event().wait, daemon=True).start()
        children(2, start_threads)
    """
    assert breach_after(code) == "it used 263 threads, over the limit of 256"


def test_open_files_count_over_all_processes(breach_after):
    assert "open files" in breach_after("children(6, lambda: [os.dup(0) for _ in range(200)])")


def test_files_in_tmpdir_are_counted_in_folders_too(breach_after):
    code = """
        os.makedirs(f"{scratch}/a/b")
        open(f"{scratch}/file", "w").close()
        for number in range(4096):
            os.link(f"{scratch}/file", f"{scratch}/a/b/{number}")
    """
    assert "files in TMPDIR, over the limit of 4096" in breach_after(code)


def test_a_deleted_file_that_is_still_open_takes_space(breach_after, monkeypatch):
    monkeypatch.setattr(usage, "MAX_SCRATCH_MB", 2)
    code = "fill(3); kept = open(f'{scratch}/{os.getpid()}'); os.unlink(kept.name)"
    assert "space in TMPDIR" in breach_after(code)


def test_a_deleted_file_that_is_only_mapped_takes_space(breach_after, monkeypatch):
    monkeypatch.setattr(usage, "MAX_SCRATCH_MB", 2)
    code = """
        fill(3)
        with open(f"{scratch}/{os.getpid()}") as file:
            kept = mmap.mmap(file.fileno(), 0, prot=mmap.PROT_READ)
        os.unlink(file.name)
        os.closerange(3, 20)
    """
    assert "space in TMPDIR" in breach_after(code)


def test_a_link_in_tmpdir_is_not_followed(breach_after):
    assert breach_after("os.symlink(scratch, f'{scratch}/loop')") is None


def test_a_folder_too_deep_to_look_into_is_a_breach(breach_after):
    code = """
        os.chdir(scratch)
        for _ in range(20):
            os.mkdir("x" * 250)
            os.chdir("x" * 250)
    """
    assert "nested too deep" in breach_after(code)


def test_a_process_that_has_ended_uses_nothing(tmp_path):
    with subprocess.Popen(["true"]) as child:
        child.wait()
    assert usage.breach([child.pid], tmp_path / "removed", MEMORY_MB) is None

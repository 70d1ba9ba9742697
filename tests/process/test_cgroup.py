"""A container's limits, read from files laid out as the kernel shows them."""

import pytest

from arena.system.linux import cgroup, cores
from tests.support import write

MB = 1 << 20


@pytest.fixture
def machine(tmp_path, monkeypatch):
    def lay_out(membership, mounts, files):
        lines = [
            f"30 20 0:30 {root} {tmp_path}/{folder} rw shared:9 - {kind} cgroup rw,{options}\n"
            for root, folder, kind, options in mounts
        ]
        write(tmp_path / "proc/self/mountinfo", "".join(lines))
        write(tmp_path / "proc/self/cgroup", membership)
        write(tmp_path / "proc/meminfo", "MemFree:    1024 kB\nMemAvailable:    1024000 kB\n")
        for name, text in files.items():
            write(tmp_path / name, f"{text}\n")

    monkeypatch.setattr(cgroup, "_PROC", tmp_path / "proc")
    return lay_out


def room():
    return cgroup.cpu_quota(), cgroup.available_memory(), cgroup.available_tasks()


def test_the_tightest_limit_above_us_counts_in_version_2(machine):
    files = {
        "all groups/a/cpu.max": "150000 100000",
        "all groups/a/b/cpu.max": "400000 100000",
        "all groups/a/memory.max": 500 * MB,
        "all groups/a/memory.current": 400 * MB,
        "all groups/a/memory.stat": f"file {90 * MB}\nactive_file {20 * MB}\ninactive_file {30 * MB}",
        "all groups/a/b/memory.max": 300 * MB,
        "all groups/a/b/memory.current": 10 * MB,
        "all groups/a/pids.max": "max",
        "all groups/a/pids.current": 70,
        "all groups/a/b/pids.max": 100,
        "all groups/a/b/pids.current": 40,
    }
    machine("0::/a/b\n", [("/", r"all\040groups", "cgroup2", "nsdelegate")], files)
    assert room() == (1.5, 150 * MB, 60)


def test_version_1_in_a_container_that_sees_only_its_own_group(machine):
    files = {
        "cpu,cpuacct/cpu.cfs_quota_us": 50000,
        "cpu,cpuacct/cpu.cfs_period_us": 100000,
        "memory/memory.limit_in_bytes": 200 * MB,
        "memory/memory.usage_in_bytes": 150 * MB,
        "memory/memory.stat": f"inactive_file {MB}\ntotal_inactive_file {5 * MB}\ntotal_active_file 0",
        "pids/pids.max": 10,
        "pids/pids.current": 12,
    }
    names = ("cpu,cpuacct", "memory", "pids")
    membership = "".join(f"1:{name}:/docker/abc\n" for name in names) + "0::/\n"
    machine(membership, [("/docker/abc", name, "cgroup", name) for name in names], files)
    assert room() == (0.5, 55 * MB, 0)


def test_without_limits_only_the_machines_memory_counts(machine):
    files = {
        "cpu/cpu.cfs_quota_us": -1,
        "cpu/cpu.cfs_period_us": 100000,
        "unified/cpu.max": "max 100000",
        "unified/memory.max": "max",
        "unified/memory.current": 1,
    }
    machine("1:cpu:/\n0::/\n", [("/", "cpu", "cgroup", "cpu"), ("/", "unified", "cgroup2", "x")], files)
    assert room() == (None, 1000 * MB, None)


@pytest.mark.parametrize(("quota", "count"), [("50000", 1), ("250000", 3), ("9900000", 8), ("max", 8)])
def test_a_quota_lowers_the_count_of_cores(machine, monkeypatch, quota, count):
    machine("0::/\n", [("/", "groups", "cgroup2", "x")], {"groups/cpu.max": f"{quota} 100000"})
    monkeypatch.setattr("os.sched_getaffinity", lambda pid: set(range(8)))
    assert cores.core_count() == count


def test_a_system_without_proc_says_nothing(machine):
    assert room() == (None, None, None)

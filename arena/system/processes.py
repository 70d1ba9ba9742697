"""All that arena needs of the operating system in order to run bots.

The names below are the whole interface, and nothing outside imports the modules behind it.
"""

import sys

from arena.system.limits import MAX_PROCESSES, MAX_THREADS, MB, SPARE_TASKS
from arena.system.survey import languages

if sys.platform == "win32":
    from arena.system.windows.folders import disk_bytes, is_own, join_folder, remove_tree, user_id
    from arena.system.windows.group import ProcessGroup, run_helper, start_group, start_helper
    from arena.system.windows.programs import (
        lift_soft_limits,
        limit_to_blame,
        most_open_files,
        program_at,
        program_on_path,
        toolchain_variables,
    )
    from arena.system.windows.streams import (
        READABLE,
        Pipe,
        pipe_stream,
        poller,
        read_pipe,
        reopen_stdin,
        stop_signals,
        write_pipe,
    )
else:
    from arena.system.linux.runtime import toolchain_variables
    from arena.system.posix.folders import disk_bytes, is_own, join_folder, remove_tree, user_id
    from arena.system.posix.group import ProcessGroup, run_helper, start_group, start_helper
    from arena.system.posix.programs import program_at, program_on_path
    from arena.system.posix.streams import (
        READABLE,
        Pipe,
        pipe_stream,
        poller,
        read_pipe,
        reopen_stdin,
        stop_signals,
        write_pipe,
    )
    from arena.system.posix.ulimits import lift_soft_limits, limit_to_blame, most_open_files

if sys.platform == "linux":
    from arena.system.linux.cgroup import available_memory, oom_kills
    from arena.system.linux.clock import clock_for
    from arena.system.linux.cores import claimed_core, core_count, thread_pinned
    from arena.system.linux.meter import FAIR_CLOCK, GroupMembers, GroupMeter, find_group_members
    from arena.system.linux.sandbox import confinement, missing_guards
    from arena.system.linux.survey import is_noexec, shortcomings, survey_machine
    from arena.system.linux.usage import breach, spare_tasks
else:
    from arena.system.portable import (
        FAIR_CLOCK,
        GroupMembers,
        GroupMeter,
        available_memory,
        breach,
        claimed_core,
        clock_for,
        confinement,
        core_count,
        find_group_members,
        is_noexec,
        missing_guards,
        oom_kills,
        shortcomings,
        spare_tasks,
        survey_machine,
        thread_pinned,
    )

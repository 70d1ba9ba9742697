"""All that arena needs of the operating system in order to run bots.

The names below are the whole interface, and nothing outside imports the modules behind it. These serve Linux
and, without the guards, macOS. Another system needs its own version of each name, chosen here.
"""

from arena.system.linux.cgroup import available_memory, oom_kills
from arena.system.linux.cores import claimed_core, core_count, thread_pinned
from arena.system.linux.meter import (
    FAIR_CLOCK,
    GroupMembers,
    GroupMeter,
    Thread,
    find_group_members,
    own_wait_ns,
)
from arena.system.linux.runtime import toolchain_variables
from arena.system.linux.sandbox import SPARE_TASKS, confinement, missing_guards
from arena.system.linux.survey import survey_machine
from arena.system.linux.usage import MAX_PROCESSES, MAX_THREADS, MB, breach
from arena.system.posix.folders import disk_bytes, is_noexec, is_own, join_folder, remove_tree, user_id
from arena.system.posix.group import ProcessGroup, run_helper, start_group, start_helper
from arena.system.posix.streams import (
    READABLE,
    Pipe,
    has_typed,
    pipe_stream,
    poller,
    read_pipe,
    reopen_stdin,
    stop_signals,
    write_pipe,
)
from arena.system.posix.ulimits import lift_soft_limits, limit_to_blame, most_open_files, spare_tasks

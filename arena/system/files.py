"""All that arena needs of the operating system in order to keep its files. It is quick to import."""

import sys

if sys.platform == "win32":
    from arena.system.windows.files import (
        is_locked,
        lock_bytes,
        lock_file,
        lock_folder,
        machine_id,
        move_into_place,
    )
else:
    from arena.system.posix.files import (
        is_locked,
        lock_bytes,
        lock_file,
        lock_folder,
        machine_id,
        move_into_place,
    )

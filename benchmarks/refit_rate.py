"""Prints how often a second the site could work out its standings. Usage: SECONDS RESULTS

It runs under the last release too, so it uses only what that has.
"""

import os
import sys
import time
from pathlib import Path

if __name__ == "__main__":
    os.environ["OPENBLAS_NUM_THREADS"] = "1"  # The command sets this too, before it imports numpy.
    from arena.results.standings import compute_standings
    from arena.results.store import open_store
    from arena.web.summary import summarise

    fits, began = 0, time.perf_counter()
    while (elapsed := time.perf_counter() - began) < float(sys.argv[1]):
        with open_store(Path(sys.argv[2]), check=False) as store:
            summarise(store, compute_standings(store))
        fits += 1
    print(fits / elapsed)

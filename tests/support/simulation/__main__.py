"""`python -m support.simulation COUNT [FIRST_SEED]`, from tests/, runs schedules on every core."""

import sys
from collections import Counter
from concurrent.futures import ProcessPoolExecutor

from support.simulation.schedule import run_seed

if __name__ == "__main__":
    count, first = int(sys.argv[1]), int(sys.argv[2]) if sys.argv[2:] else 0
    with ProcessPoolExecutor() as pool:
        seen = sum(pool.map(run_seed, range(first, first + count), chunksize=20), Counter())
    for what, times in sorted(seen.items()):
        print(f"{times:8} {what}")
    print(f"{count} schedules kept every guarantee.")

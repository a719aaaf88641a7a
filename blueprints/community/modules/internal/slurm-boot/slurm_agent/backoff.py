"""When a nodeset whose VMs failed to start may be tried again.

The wait doubles with each failure. One that will not pass by itself, such as a quota, gets three tries. Then the
nodeset waits until the cluster frees a VM, the blueprint changes, or a node is resumed by hand.
"""

import contextlib
import json
import time
from typing import Dict, Iterator, NamedTuple, Optional

from slurm_agent import system

FILE = system.STATE / "backoff.json"
FIRST_WAIT_SECONDS = 60
LONGEST_WAIT_SECONDS = 1800
TRIES = 3


class Backoff(NamedTuple):
    failures: int
    first: float
    latest: float
    retry_at: Optional[float]  # None: not until something changes

    def holds(self, now: float) -> bool:
        return self.retry_at is None or now < self.retry_at

    def describe(self) -> str:
        if self.retry_at is None:
            return f"gave up after {self.failures} tries"
        return time.strftime("next try at %H:%M:%S UTC", time.gmtime(self.retry_at))


def after_failure(earlier: Optional[Backoff], passing: bool, started: float, now: float) -> Backoff:
    """`started` is when the failed attempt began."""
    if earlier and started < earlier.latest:  # it ran beside the attempt that was counted last
        return earlier
    failures = earlier.failures + 1 if earlier else 1
    wait = min(FIRST_WAIT_SECONDS * 2 ** (failures - 1), LONGEST_WAIT_SECONDS)
    retry_at = now + wait if passing or failures < TRIES else None
    return Backoff(failures, earlier.first if earlier else started, now, retry_at)


def after_freeing(backoff: Backoff, vm_created: float, now: float) -> Backoff:
    """Only a VM from before the trouble counts, or the failed attempts' own VMs would keep the tries going."""
    return backoff._replace(retry_at=now) if backoff.retry_at is None and vm_created < backoff.first else backoff


@contextlib.contextmanager
def records() -> Iterator[Dict[str, Backoff]]:
    """By nodeset, to read and change. Slurm runs several of our programs at once."""
    with system.locked(FILE) as file:
        found = {name: Backoff(*fields) for name, fields in json.loads(file.read() or "{}").items()}
        yield found
        file.truncate(0)
        json.dump(found, file)

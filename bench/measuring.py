"""Timing processes and calls."""

import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import NamedTuple

Command = Sequence[str | Path]

CLUSTERPLANE = Path(sys.executable).with_name("clusterplane")


class Row(NamedTuple):
    measure: str
    result: str
    against: str
    target: str


class Cost(NamedTuple):
    seconds: float
    megabytes: float


class Comparison(NamedTuple):
    baseline: Cost
    measured: Cost
    # The median over pairs of neighbouring runs, which a machine's changing speed disturbs least.
    times: float

    def against(self, name: str) -> str:
        return f"{self.times:.2f} × {name} ({duration(self.baseline.seconds)})"


def compare(baseline: Command, measured: Command, rounds: int) -> Comparison:
    """The two take turns, after one round to warm the caches."""
    pairs = [(_run(baseline), _run(measured)) for _ in range(rounds + 1)][1:]
    first, second = (Cost(*map(statistics.median, zip(*costs, strict=True))) for costs in zip(*pairs, strict=True))
    return Comparison(first, second, statistics.median(b.seconds / a.seconds for a, b in pairs))


def _run(command: Command) -> Cost:
    # A child's peak memory starts at its parent's, so a small process stands between.
    launcher: Command = [sys.executable, "-S", Path(__file__).with_name("launcher.py")]
    launched = subprocess.run([*launcher, *command], capture_output=True, text=True)
    assert launched.returncode == 0, launched.stderr
    return Cost(*map(float, launched.stdout.split()))


def timed(call: Callable[[], object]) -> float:
    start = time.perf_counter()
    call()
    return time.perf_counter() - start


def duration(seconds: float) -> str:
    return f"{seconds * 1000:.0f} ms" if seconds < 1 else f"{seconds:.1f} s"


def ratio(seconds: float, baseline: float, of: str) -> str:
    return f"{seconds / baseline:.2f} × {of} ({duration(baseline)})"

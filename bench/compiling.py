"""How long the compiler and the offline checks take."""

import statistics
import sys
from collections.abc import Iterator
from pathlib import Path

from bench import measuring
from bench.measuring import Command, Row, duration, ratio
from clusterplane import assets
from clusterplane.blueprint.compile import Options, compile_blueprint
from clusterplane.checks import containment, run

# Cluster Toolkit's blueprints, where its reference material lies beside the checkout.
COMPAT = assets.ROOT.parent / "shared" / "compat"


def measure(scratch: Path) -> Iterator[Row]:
    case = COMPAT / "cases" / "gke-a3-highgpu" if COMPAT.is_dir() else assets.BLUEPRINTS / "a3-high"

    def expand(blueprint: Path, *flags: str | Path) -> Command:
        return [measuring.CLUSTERPLANE, "expand", blueprint, "-o", scratch / "expanded.yaml", *flags]

    commands = [[sys.executable, "-c", "import yaml"], expand(case / "blueprint.yaml", "-d", case / "deployment.yaml")]
    baseline, whole = (cost.seconds for cost in measuring.processes(commands, 21))
    yield Row(
        f"`expand` of {case.name}, whole process", duration(whole), ratio(whole, baseline, "`import yaml`"), "4 ×"
    )

    warm = statistics.median(measuring.timed(lambda: _validate(case)) for _ in range(51))
    yield Row("Validating it warm, all offline checks", duration(warm), ratio(warm, baseline, "`import yaml`"), "0.5 ×")

    if COMPAT.is_dir():
        small, large = measuring.processes([expand(COMPAT / "large" / f"{size}.yaml") for size in (100, 1000)], 5)
        against = (
            f"{ratio(large.seconds, small.seconds, '100 modules')}; {large.megabytes / small.megabytes:.2f} × memory"
        )
        yield Row("`expand` of 1,000 modules", f"{duration(large.seconds)}, {large.megabytes:.0f} MB", against, "10 ×")


def _validate(case: Path) -> None:
    blueprint = compile_blueprint(case / "blueprint.yaml", Options(case / "deployment.yaml", root=case)).blueprint
    assert blueprint
    containment.check(blueprint, containment.Allowed())
    run.check(blueprint)

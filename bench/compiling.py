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

    command = expand(case / "blueprint.yaml", "-d", case / "deployment.yaml")
    whole = measuring.compare([sys.executable, "-c", "import yaml"], command, 31)
    result = duration(whole.measured.seconds)
    yield Row(f"`expand` of {case.name}, whole process", result, whole.against("`import yaml`"), "4 ×")

    warm = statistics.median(measuring.timed(lambda: _validate(case)) for _ in range(51))
    against = ratio(warm, whole.baseline.seconds, "`import yaml`")
    yield Row("Validating it warm, all offline checks", duration(warm), against, "0.5 ×")

    if COMPAT.is_dir():
        growth = measuring.compare(expand(COMPAT / "large" / "100.yaml"), expand(COMPAT / "large" / "1000.yaml"), 7)
        seconds, megabytes = growth.measured
        against = f"{growth.against('100 modules')}; {megabytes / growth.baseline.megabytes:.2f} × their memory"
        yield Row("`expand` of 1,000 modules", f"{duration(seconds)}, {megabytes:.0f} MB", against, "10 ×")


def _validate(case: Path) -> None:
    blueprint = compile_blueprint(case / "blueprint.yaml", Options(case / "deployment.yaml", root=case)).blueprint
    assert blueprint
    containment.check(blueprint, containment.Allowed())
    run.check(blueprint)

"""Machine types, from machines.json, which Terraform reads too. A type that is not known here may still exist."""

import functools
import json
import re
from pathlib import Path
from typing import Any, Literal, NamedTuple

ConsumptionModel = Literal["on-demand", "spot", "reservation", "flex-start", "queued"]
Fabric = Literal["tcpx", "tcpxo", "roce", "falcon"]

RESOURCES = {"gpu": "nvidia.com/gpu", "tpu": "google.com/tpu"}
RDMA_NIC_TYPES = {"roce": "MRDMA", "falcon": "IRDMA"}


class Machine(NamedTuple):
    name: str
    vcpus: int
    memory_gb: float
    architecture: Literal["amd64", "arm64"]
    threads_per_core: int  # the most that it runs, and what `vcpus` is counted with
    boot_disks: tuple[str, ...]  # the first is the one to choose
    local_ssd_counts: tuple[int, ...] | None  # a single count is built in; None is not known
    accelerator_kind: Literal["gpu", "tpu"] | None = None
    accelerator: str | None = None  # GKE's node label, and for GPUs Compute Engine's type
    accelerator_count: int = 0
    tpu_generation: str | None = None
    fabric: Fabric | None = None
    extra_gvnics: int = 0
    rdma_nics: int = 0
    gke_minimums: tuple[str, ...] = ()  # the floor of each minor version that has one; older minors lack the type
    gke_advised: str | None = None  # a higher floor that not every source gives
    gke_minimum_autoscaled: str | None = None
    gke_minimum_rdma: str | None = None
    consumption_models: tuple[ConsumptionModel, ...] = ("on-demand", "spot", "reservation", "flex-start", "queued")
    flex_start_compact: bool = False
    max_compact_nodes: int | None = None
    max_pool_nodes: int | None = None

    @property
    def family(self) -> str:
        return self.name.partition("-")[0]

    @property
    def resource(self) -> str | None:
        """The Kubernetes resource that stands for its accelerators."""
        return RESOURCES[self.accelerator_kind] if self.accelerator_kind else None


@functools.cache
def table(name: str) -> dict[str, Any]:
    """One top-level entry of machines.json."""
    entries: dict[str, Any] = _tables()[name]
    return entries


@functools.cache
def _tables() -> Any:
    return json.loads(Path(__file__).with_name("machines.json").read_bytes())


@functools.lru_cache(maxsize=256)
def find(name: str) -> Machine | None:
    """A listed type, or one of a general-purpose family such as `n2-standard-8` or `n2-custom-4-8192`."""
    facts = table("machines").get(name)
    if facts is None:
        return _general_purpose(name)
    fields: dict[str, Any] = {key: tuple(fact) if isinstance(fact, list) else fact for key, fact in facts.items()}
    return Machine(name, **fields)


def listed() -> list[Machine]:
    """Every type that is listed by name, which includes all that have accelerators."""
    return [machine for name in table("machines") if (machine := find(name))]


def names() -> list[str]:
    """Every known type but the custom ones."""
    return [*table("machines")] + [
        f"{family}-{shape}-{size}"
        for family, facts in table("families").items()
        for shape in facts["memory_gb_per_vcpu"]
        for size in facts["sizes"]
    ]


def shorthands() -> dict[str, str]:
    """Lower-case names such as `h100-80gb-8` and `v6e-4`, and the machine type of each."""
    return table("shorthands")


def _general_purpose(name: str) -> Machine | None:
    parts = re.fullmatch(r"(\w+)-([a-z]+)-([0-9]{1,3})(?:-([0-9]{1,7})(?:-ext)?|(-lssd)|-metal)?", name)
    if not parts or parts[1] not in table("families"):
        return None
    family, shape, vcpus, megabytes = table("families")[parts[1]], parts[2], int(parts[3]), parts[4]
    if shape == "custom" and megabytes:
        memory_gb = int(megabytes) / 1024
    elif shape in family["memory_gb_per_vcpu"] and vcpus in family["sizes"] and not megabytes:
        memory_gb = vcpus * family["memory_gb_per_vcpu"][shape]
    else:
        return None
    return Machine(
        name,
        vcpus,
        memory_gb,
        family["architecture"],
        family["threads_per_core"],
        tuple(family["boot_disks"]),
        local_ssd_counts=None if family["takes_local_ssds"] else (0,),
    )

"""The fit check: a job that the cluster can never run is refused, with what would fit."""

from typing import NamedTuple

from clusterplane.findings import Refusal
from clusterplane.hardware.machines import Machine
from clusterplane.workloads import capacity, nodes, queues, slicing, values
from clusterplane.workloads.compute import Compute, resolve
from clusterplane.workloads.placement import Placement, check_size, placements
from clusterplane.workloads.queues import Admission, Demand
from clusterplane.workloads.request import JobRequest
from clusterplane.workloads.shape import ClusterShape, Pool

HEAD_POOLS = ("cpu-np", "pathways-np")
# What each container of a Pathways head requests.
HEAD_REQUESTS = {
    "proxy": {"cpu": "16", "memory": "100Gi"},
    "manager": {"cpu": "8", "memory": "32Gi"},
    "user": {"cpu": "2", "memory": "8Gi"},
}


class Fit(NamedTuple):
    request: JobRequest
    shape: ClusterShape
    compute: Compute
    placement: Placement
    admission: Admission
    limits: dict[str, str]  # of one pod
    head: Placement | None  # of Pathways

    @property
    def pods(self) -> int:
        return self.compute.nodes * self.request.num_slices

    def covered(self, resources: dict[str, str]) -> dict[str, str]:
        """Asking for a resource that the queue does not cover would keep the job waiting for ever."""
        covered = self.admission.covered
        return {name: quantity for name, quantity in resources.items() if covered is None or name in covered}


def fit(request: JobRequest, shape: ClusterShape) -> Fit:
    compute = resolve(request, shape)
    choices = placements(request, compute, shape)
    if request.namespace != "default":
        shape.require("Namespace", request.namespace)
    if request.service_account:
        shape.require("ServiceAccount", request.service_account, request.namespace)
    if request.priority and not is_workload_priority(request, shape):
        shape.require("PriorityClass", request.priority)
    head = _head(request, shape) if request.pathways else None
    _check_platform(request, nodes.machine_of(head.pool) if head else compute.machine)

    fits, refusals = [], []
    for placement in choices:
        try:
            fits.append(_fit(request, shape, compute, placement, head))
        except Refusal as refusal:
            if refusal.code == "ambiguous" and not fits:
                raise
            refusals.append(refusal)
    if not fits:
        raise refusals[0]
    # Naming the queue of a queued pool chooses that pool.
    return min(fits, key=lambda each: each.admission.terms[0].provisions != each.placement.pool.queued)


def is_workload_priority(request: JobRequest, shape: ClusterShape) -> bool:
    """Whether --priority names one of Kueue's own classes, which order the queue but not the pods."""
    name = request.priority
    return (
        name is not None and name not in shape.named("PriorityClass") and name in shape.named("WorkloadPriorityClass")
    )


def _fit(
    request: JobRequest, shape: ClusterShape, compute: Compute, placement: Placement, head: Placement | None
) -> Fit:
    check_size(request, compute, placement, shape)
    limits = _limits(request, compute, placement)
    level = slicing.level(compute) if placement.slicing == "sub" else ""
    demands = [Demand(placement.pools, _total([limits], compute.nodes * request.num_slices), level)]
    if head:
        demands.append(Demand(head.pools, _total(_head_requests(request))))
    result = Fit(request, shape, compute, placement, queues.admit(request, demands, shape), limits, head)
    if head:
        _check_node(head.pool, _total([result.covered(each) for each in _head_requests(request)]), "The Pathways head")
    return result


def _limits(request: JobRequest, compute: Compute, placement: Placement) -> dict[str, str]:
    machine = compute.machine
    if request.gpus and (machine.accelerator_kind != "gpu" or request.gpus > machine.accelerator_count):
        has = machine.accelerator_count if machine.accelerator_kind == "gpu" else 0
        raise Refusal("too_large", f"--gpus is {request.gpus}, but {machine.name} has {has}.")
    limits = {} if request.pathways else own_resources(request)
    if machine.resource:
        limits[machine.resource] = str(request.gpus or machine.accelerator_count)
    elif cpus := min(map(capacity.whole_node_cpus, placement.pools)):
        limits.setdefault("cpu", str(cpus))
    _check_node(placement.pool, _total([limits]), "Each pod")
    return limits


def own_resources(request: JobRequest) -> dict[str, str]:
    return {name: quantity for name, quantity in (("cpu", request.cpu), ("memory", request.memory)) if quantity}


def _check_platform(request: JobRequest, machine: Machine) -> None:
    needed = f"linux/{machine.architecture}"
    if request.base_image and machine.vcpus and request.platform != needed:
        message = f"The image would be built for {request.platform}, which {machine.name} cannot run."
        raise Refusal("invalid", message, f"Give --platform {needed}.")


def _check_node(pool: Pool, wanted: dict[str, float], who: str) -> None:
    machine = nodes.machine_of(pool)
    has = {
        "cpu": (capacity.usable_cpus(pool), 1, "CPUs"),
        "memory": (capacity.usable_memory_gib(pool), 2**30, "GiB of memory"),
    }
    for name, (most, unit, noun) in has.items():
        if most and (needed := wanted.get(name, 0) / unit) > most:
            message = f"{who} needs {needed:g} {noun}, but GKE leaves {most:g} of a node of {machine.name}."
            raise Refusal("too_large", message, "Ask for less, or use a larger machine type.")


def _total(containers: list[dict[str, str]], pods: int = 1) -> dict[str, float]:
    names = {name for resources in containers for name in resources}
    return {name: pods * sum(values.amount(each.get(name)) or 0 for each in containers) for name in names}


def _head_requests(request: JobRequest) -> list[dict[str, str]]:
    user = [] if request.pathways_headless else [HEAD_REQUESTS["user"] | own_resources(request)]
    return [HEAD_REQUESTS["proxy"], HEAD_REQUESTS["manager"], *user]


def _head(request: JobRequest, shape: ClusterShape) -> Placement:
    plain = {pool.name: pool for pool in shape.pools if not nodes.machine_of(pool).accelerator}
    wanted = [request.pathways_head_np] if request.pathways_head_np else HEAD_POOLS
    for name in wanted:
        if name in plain:
            return Placement([plain[name]], {nodes.POOL: name})
    message = f"Cluster {shape.name} has no CPU pool {' or '.join(wanted)} for the Pathways head."
    raise Refusal("no_hardware", message, f"Name one with --pathways-head-np: {', '.join(plain) or 'it has none'}.")

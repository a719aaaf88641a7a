"""From `--compute-type` and `--topology` to a machine type and a number of nodes."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from clusterplane.findings import Refusal
from clusterplane.hardware import machines, tpus
from clusterplane.hardware.machines import Machine
from clusterplane.workloads import nodes
from clusterplane.workloads.request import JobRequest
from clusterplane.workloads.shape import ClusterShape, Pool

_ALIASES = {"v5e": "v5litepod"}


class Compute(NamedTuple):
    machine: Machine
    nodes: int  # in one slice
    topology: str = ""


def resolve(request: JobRequest, shape: ClusterShape) -> Compute:
    name = request.compute_type.strip().lower()
    candidates = _candidates(name, shape)
    if not candidates:
        message = f"{request.compute_type} is not a shorthand, a machine type or an accelerator of this cluster."
        raise Refusal("no_hardware", message, offer(shape))
    if candidates[0].tpu_generation:
        return _tpu_slice(request, name, candidates, shape)
    if request.topology or request.pathways:
        flag = "--topology" if request.topology else "--pathways"
        raise Refusal("invalid", f"{flag} is for TPUs, and {request.compute_type} is not one.")
    present = [machine for machine in candidates if machine in _present(shape)] or candidates
    if len(types := sorted({machine.name for machine in present})) > 1:
        if not set(present) & set(_present(shape)) and shape.autoprovisioning is None:
            raise Refusal("no_hardware", f"Cluster {shape.name} has no {request.compute_type}.", offer(shape))
        message = f"{request.compute_type} can mean {len(types)} machine types."
        raise Refusal("ambiguous", message, f"Give --compute-type one of: {', '.join(types)}.")
    return Compute(min(present, key=lambda machine: machine.accelerator_count), request.num_nodes or 1)


def offer(shape: ClusterShape, pools: Sequence[Pool] = ()) -> str:
    """These pools, or else those meant for jobs, as the flags to ask for them."""
    for_jobs = [pool for pool in shape.pools if pool.name not in nodes.SYSTEM_POOLS]
    groups: dict[tuple[Machine, str | None], list[Pool]] = {}
    for pool in pools or for_jobs or shape.pools:
        groups.setdefault((nodes.machine_of(pool), nodes.topology_of(pool)), []).append(pool)
    offers = [_describe(machine, topology, members) for (machine, topology), members in groups.items()]
    return f"What would fit: {'; '.join(offers)}." if offers else "The cluster has no node pools."


def _describe(machine: Machine, topology: str | None, pools: list[Pool]) -> str:
    flags = f"--compute-type {machine.name}" + (f" --topology {topology}" if topology else "")
    if any(pool.max_nodes is None for pool in pools):
        return flags
    total = sum(pool.max_nodes or 0 for pool in pools)
    if not topology:
        return f"{flags} (up to {counted(total, 'node')})"
    slices = total * machine.accelerator_count // tpus.chips(topology)
    return f"{flags} (up to {counted(slices, 'slice')} of {counted(tpus.chips(topology), 'chip')})"


def counted(count: float, noun: str) -> str:
    return f"{count:.0f} {noun}{'' if count == 1 else 's'}"


def _present(shape: ClusterShape) -> list[Machine]:
    return list(dict.fromkeys(nodes.machine_of(pool) for pool in shape.pools))


def _candidates(name: str, shape: ClusterShape) -> list[Machine]:
    """The machines that the name may stand for, the likeliest first."""
    shorthands = machines.shorthands()
    prefix = name.partition("-")[0]
    family = [each for short, each in shorthands.items() if short.partition("-")[0] == _ALIASES.get(prefix, prefix)]
    if name in shorthands:
        # v6e-8 is one 8-chip node or two 4-chip nodes.
        named = _found([shorthands[name]])
        return named + _found(family) if named[0].tpu_generation else named
    return (
        [machine for machine in _present(shape) if name in (machine.name, machine.accelerator)]
        or _found([name])
        or [machine for machine in machines.listed() if machine.accelerator == name]
        or _found(family)
    )


def _found(names: Iterable[str]) -> list[Machine]:
    return [machine for name in names if (machine := machines.find(name))]


def _tpu_slice(request: JobRequest, name: str, candidates: list[Machine], shape: ClusterShape) -> Compute:
    if request.num_nodes is not None:
        message = "--num-nodes cannot be used with TPUs, whose topology sets the number of nodes."
        raise Refusal("invalid", message, "Use --topology or --num-slices.")
    pools = [pool for pool in shape.pools if nodes.machine_of(pool) in candidates]
    topology = request.topology or _implied_topology(name, candidates[0], pools, shape)
    possible = [machine for machine in candidates if tpus.nodes_per_slice(machine, topology)]
    if not possible:
        known = sorted({each for machine in candidates for each in tpus.topologies(machine)}, key=tpus.chips)
        cubes = ", and rising multiples of 4 such as 4x4x8" if tpus.is_made_of_cubes(candidates[0], "4x4x4") else ""
        message = f"{request.compute_type} does not come in topology {topology}, only in {', '.join(known)}{cubes}."
        raise Refusal("wrong_topology", message, offer(shape, pools))

    def nearness(machine: Machine) -> tuple[bool, bool]:
        topologies = [nodes.topology_of(pool) for pool in pools if pool.machine_type == machine.name]
        return topology in topologies, bool(topologies)

    machine = max(possible, key=nearness)
    return Compute(machine, tpus.chips(topology) // machine.accelerator_count, topology)


def _implied_topology(name: str, machine: Machine, pools: list[Pool], shape: ClusterShape) -> str:
    hint = offer(shape, pools)
    if machine.tpu_generation == "tpu7x":
        raise Refusal("wrong_topology", "tpu7x needs --topology.", hint)
    suffix = name.partition("-")[2]
    if name in machines.shorthands() or suffix.isdecimal():
        chips = machine.accelerator_count if name in machines.shorthands() else int(suffix[:9])
        if topology := tpus.topology_of(machine, chips):
            return topology
        raise Refusal("wrong_topology", f"No {machine.tpu_generation} slice has {chips} chips.", hint)
    discovered = {topology for pool in pools if (topology := nodes.topology_of(pool))} or set(tpus.topologies(machine))
    if len(discovered) == 1:
        return discovered.pop()
    if not pools and shape.autoprovisioning is None:
        raise Refusal("no_hardware", f"Cluster {shape.name} has no {name}.", offer(shape))
    raise Refusal("ambiguous", f"{name} needs --topology here, as it can mean {len(discovered)} of them.", hint)

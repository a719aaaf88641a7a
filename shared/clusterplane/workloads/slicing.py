"""TPU slices that are not a whole pool: cut out of a larger one, or joined from several by GKE's slice controller."""

from typing import Literal

from clusterplane.hardware import tpus
from clusterplane.workloads import nodes
from clusterplane.workloads.compute import Compute
from clusterplane.workloads.shape import ClusterShape, Pool

Slicing = Literal["whole", "sub", "super"]

SLICE_CONTROLLER = "accelerator.gke.io/slice"
_NEVER_CUT = ("v4", "v5p")


def slicing_of(compute: Compute, pool: Pool, shape: ClusterShape) -> Slicing | None:
    """How the pool can give this topology, if it can."""
    own = nodes.topology_of(pool)
    if own in (compute.topology, None):
        return "whole"
    if pool.provision_only and tpus.is_made_of_cubes(compute.machine, compute.topology):
        checks = shape.named("AdmissionCheck").values()
        controlled = any(check["spec"]["controllerName"] == SLICE_CONTROLLER for check in checks)
        return "super" if controlled and shape.find("Topology") else None
    inside = all(
        ours <= theirs for ours, theirs in zip(tpus.axes(compute.topology) or (), tpus.axes(own) or (), strict=False)
    )
    # A sub-slice requires a topology level, which Kueue cannot see on nodes that Flex Start has yet to make.
    cuttable = compute.machine.tpu_generation not in _NEVER_CUT and not pool.flex_start
    return "sub" if inside and cuttable and shape.find("Topology") else None


def level(compute: Compute) -> str:
    """The node label that tells the sub-slices of this topology apart."""
    kind = "partition" if compute.machine.tpu_generation == "tpu7x" else "slice"
    return f"cloud.google.com/gke-tpu-{kind}-{compute.topology}-id"

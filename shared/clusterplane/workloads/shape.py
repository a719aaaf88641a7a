"""What a cluster can offer a job. It is read from a live cluster, or derived from a blueprint before one exists."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

Manifest = dict[str, Any]


class Taint(NamedTuple):
    key: str
    value: str = ""
    effect: str = "NoSchedule"

    @classmethod
    def from_gke(cls, taint: Mapping[str, Any]) -> "Taint":
        """GKE and Terraform write NO_SCHEDULE where Kubernetes writes NoSchedule."""
        effect = str(taint.get("effect", "NO_SCHEDULE")).title().replace("_", "")
        return cls(taint["key"], str(taint.get("value", "")), effect)


class Pool(NamedTuple):
    """One node pool. A multi-host TPU slice is a pool of its own."""

    name: str
    machine_type: str
    max_nodes: int | None  # over all its zones; None when not known
    tpu_topology: str = ""
    attached_gpus: tuple[str, int] | None = None  # label and count, for machine types such as N1 that do not fix them
    labels: Mapping[str, str] = {}
    taints: Sequence[Taint] = ()
    spot: bool = False
    flex_start: bool = False
    queued: bool = False
    max_run_seconds: int | None = None
    reservation: str = ""
    threads_per_core: int | None = None
    extra_networks: Sequence[str] = ()  # the VPC of each extra NIC, in order
    provision_only: bool = False  # its TPUs are cut into slices by the slice controller


class ClusterShape(NamedTuple):
    name: str
    pools: Sequence[Pool]
    # LocalQueue, ClusterQueue, ResourceFlavor, Topology, AdmissionCheck, PriorityClass, Network, GKENetworkParamSet
    # and DaemonSet objects; other kinds are ignored.
    objects: Sequence[Manifest] = ()
    objects_known: bool = True  # False when some could not be read, so that a missing one proves nothing
    autoprovisioning: Mapping[str, int] | None = None  # the maximum of each resource type, when it is on
    gcsfuse: bool = False

    def named(self, kind: str) -> dict[str, Manifest]:
        return {each["metadata"]["name"]: each for each in self.of_kind(kind)}

    def of_kind(self, kind: str) -> list[Manifest]:
        return [each for each in self.objects if each.get("kind") == kind]

"""The shape of a live cluster, from what GKE says about it."""

import functools
from collections.abc import Callable
from typing import Any

from clusterplane.cloud import rest
from clusterplane.cloud.gke import Cluster, ClusterRef
from clusterplane.findings import Refusal
from clusterplane.hardware import machines
from clusterplane.workloads.shape import ClusterShape, Finder, Pool, Taint

NodePool = dict[str, Any]
PolicyReader = Callable[[str], dict[str, str]]


def shape_of(ref: ClusterRef, cluster: Cluster, find: Finder) -> ClusterShape:
    autoscaling = cluster.get("autoscaling", {})
    limits = {each["resourceType"]: int(each.get("maximum", 0)) for each in autoscaling.get("resourceLimits", [])}
    policy = functools.cache(functools.partial(_workload_policy, ref))
    # Pools that auto-provisioning made come and go; its limits say what the cluster can have.
    pools = [
        _pool(pool, policy)
        for pool in cluster.get("nodePools", [])
        if pool.get("status") != "STOPPING" and not pool.get("autoscaling", {}).get("autoprovisioned")
    ]
    return ClusterShape(
        ref.name,
        pools,
        find,
        autoprovisioning=limits if autoscaling.get("enableNodeAutoprovisioning") else None,
        gcsfuse=cluster.get("addonsConfig", {}).get("gcsFuseCsiDriverConfig", {}).get("enabled", False),
    )


def node_range(pool: NodePool) -> tuple[int, int]:
    """The fewest and the most nodes that a pool can have, over all its zones."""
    zones = len(pool.get("locations", [])) or 1
    scaling = pool.get("autoscaling", {})
    if not scaling.get("enabled"):
        size = pool.get("initialNodeCount", 0) * zones
        return size, size
    if scaling.get("totalMaxNodeCount"):
        return scaling.get("totalMinNodeCount", 0), scaling["totalMaxNodeCount"]
    return scaling.get("minNodeCount", 0) * zones, scaling.get("maxNodeCount", 0) * zones


def _pool(pool: NodePool, policy: PolicyReader) -> Pool:
    config = pool.get("config", {})
    gpus = [(gpu["acceleratorType"], int(gpu["acceleratorCount"])) for gpu in config.get("accelerators", [])]
    reservations = config.get("reservationAffinity", {}).get("values", [])
    threads = config.get("advancedMachineFeatures", {}).get("threadsPerCore")
    duration = config.get("maxRunDuration")
    networks = pool.get("networkConfig", {}).get("additionalNodeNetworkConfigs", [])
    topology, provision_only = _tpu_placement(pool, policy)
    return Pool(
        pool["name"],
        config.get("machineType", ""),
        max_nodes=node_range(pool)[1],
        tpu_topology=topology,
        attached_gpus=gpus[0] if gpus else None,
        labels=config.get("labels", {}),
        taints=[Taint.from_gke(taint) for taint in config.get("taints", [])],
        spot=config.get("spot", False),
        flex_start=config.get("flexStart", False),
        queued=pool.get("queuedProvisioning", {}).get("enabled", False),
        max_run_seconds=int(float(duration.removesuffix("s"))) if duration else None,
        reservation=reservations[0] if reservations else "",
        threads_per_core=int(threads) if threads else None,
        extra_networks=[network["network"].rpartition("/")[2] for network in networks],
        provision_only=provision_only,
    )


def _tpu_placement(pool: NodePool, policy: PolicyReader) -> tuple[str | None, bool]:
    """A pool's topology, and whether it is only provisioned. On tpu7x both are in a resource policy."""
    placement = pool.get("placementPolicy", {})
    machine = machines.find(pool.get("config", {}).get("machineType", ""))
    topology = placement.get("tpuTopology", "")
    if not (placement.get("policyName") and machine and machine.tpu_generation):
        return topology, False
    workload = policy(placement["policyName"].rpartition("/")[2])
    return topology or workload.get("acceleratorTopology"), workload.get("acceleratorTopologyMode") == "PROVISION_ONLY"


def _workload_policy(ref: ClusterRef, name: str) -> dict[str, str]:
    """Empty if the caller may not read it; a job's topology is then taken on trust."""
    try:
        policy = rest.call("compute", f"compute/v1/projects/{ref.project}/regions/{ref.region}/resourcePolicies/{name}")
    except Refusal:
        return {}
    return dict(policy.get("workloadPolicy", {}))

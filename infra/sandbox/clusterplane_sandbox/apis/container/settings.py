"""What GKE checks in a cluster or node pool that it is sent, and what it fills in."""

import zlib

from clusterplane.hardware import machines, tpus
from clusterplane_sandbox.apis.compute import links, places
from clusterplane_sandbox.apis.compute.collections import Place
from clusterplane_sandbox.apis.container import versions
from clusterplane_sandbox.rest import errors, values
from clusterplane_sandbox.rest.values import Json

ROOT = "https://container.googleapis.com/v1/"
NAME = "[a-z](?:[-a-z0-9]{0,38}[a-z0-9])?"
NODE_DEFAULTS = {"machineType": "e2-medium", "diskSizeGb": 100, "imageType": "COS_CONTAINERD"}


def new_cluster(name: str, asked: Json, references: links.Links) -> Json:
    place = Place.of(name)
    values.check_name(asked["name"], NAME, "cluster.name")
    network = references.get(asked.get("network") or "default", place.everywhere("networks"))
    subnetwork = references.get(asked.get("subnetwork") or network["name"], place.regional("subnetworks"))
    if subnetwork["network"] != network["selfLink"]:
        raise errors.invalid(f"Subnetwork {subnetwork['name']} is not in network {network['name']}.")
    ranges = {each["rangeName"]: each["ipCidrRange"] for each in subnetwork.get("secondaryIpRanges", [])}
    allocation = asked.get("ipAllocationPolicy", {})
    for use in ("cluster", "services"):
        if range_name := allocation.get(f"{use}SecondaryRangeName"):
            if range_name not in ranges:
                raise errors.invalid(f'Secondary range "{range_name}" does not exist in {subnetwork["name"]}.')
            allocation[f"{use}Ipv4CidrBlock"] = ranges[range_name]
    version = versions.resolve(asked.get("initialClusterVersion"))
    every_zone = [place.location] if place.location in places.ZONES else places.ordinary_zones(place.location)[:3]
    attached = {"network": links.path_of(network["selfLink"]), "subnetwork": links.path_of(subnetwork["selfLink"])}
    cluster = asked | {
        "selfLink": ROOT + name,
        "location": place.location,
        "zone": place.location,
        "locations": asked.get("locations") or every_zone,
        "network": network["name"],
        "subnetwork": subnetwork["name"],
        "networkConfig": asked.get("networkConfig", {}) | attached,
        "status": "PROVISIONING",
        "createTime": values.now(),
        **dict.fromkeys(["initialClusterVersion", "currentMasterVersion", "currentNodeVersion"], version),
    }
    first = {"name": "default-pool", "initialNodeCount": asked.get("initialNodeCount", 0)}
    pools = asked.get("nodePools") or [first | {"config": asked.get("nodeConfig", {})}]
    return cluster | {"nodePools": [complete_pool(pool | {"status": "RUNNING"}, cluster) for pool in pools]}


def complete_pool(asked: Json, cluster: Json) -> Json:
    name = values.check_name(asked["name"], NAME, "node_pool.name")
    project, zones = links.path_of(cluster["selfLink"]).split("/")[1], asked.get("locations") or cluster["locations"]
    for zone in zones:
        if zone not in places.ZONES or places.region_of(zone) != places.region_of(cluster["location"]):
            raise errors.invalid(f'Specified location "{zone}" is not a zone in the region of {cluster["location"]}.')
    group = f"gke-{cluster['name'][:20]}-{name[:16]}-{zlib.crc32((cluster['selfLink'] + name).encode()):08x}-grp"
    pool: Json = asked | {
        "selfLink": f"{cluster['selfLink']}/nodePools/{name}",
        "locations": zones,
        "version": versions.resolve(asked.get("version"), cluster["currentMasterVersion"]),
        "config": NODE_DEFAULTS | {key: value for key, value in asked.get("config", {}).items() if value != ""},
        "management": asked.get("management", {"autoRepair": True, "autoUpgrade": True}),
        "instanceGroupUrls": [
            f"{links.ROOT}projects/{project}/zones/{zone}/instanceGroupManagers/{group}" for zone in zones
        ],
    }
    values.check_labels(pool["config"].get("resourceLabels", {}))
    _check_capacity_model(pool)
    return pool


def _check_capacity_model(pool: Json) -> None:
    config, autoscaling = pool["config"], pool.get("autoscaling", {})
    if config.get("flexStart") and (config.get("spot") or config.get("preemptible")):
        raise errors.invalid("Flex start cannot be combined with Spot or preemptible VMs.")
    if pool.get("queuedProvisioning", {}).get("enabled") and not autoscaling.get("enabled"):
        raise errors.invalid("Queued provisioning requires autoscaling to be enabled.")
    machine, topology = machines.find(config["machineType"]), pool.get("placementPolicy", {}).get("tpuTopology")
    if machine and topology and not tpus.nodes_per_slice(machine, topology):
        raise errors.invalid(f"TPU topology {topology} is not supported by machine type {machine.name}.")


def used_by(cluster: Json, references: links.Links) -> list[Json]:
    """The Compute resources that the cluster and its pools name, all of which must exist."""
    place = Place.of(links.path_of(cluster["selfLink"]))
    named = [(cluster["networkConfig"][field], "") for field in ("network", "subnetwork")]
    for pool in cluster["nodePools"]:
        network = pool.get("networkConfig", {})
        for extra in network.get("additionalNodeNetworkConfigs", []) + network.get("additionalPodNetworkConfigs", []):
            named.append((extra.get("network"), place.everywhere("networks")))
            named.append((extra.get("subnetwork"), place.regional("subnetworks")))
        named.append((pool.get("placementPolicy", {}).get("policyName"), place.regional("resourcePolicies")))
    return [references.get(name, collection) for name, collection in named if name]

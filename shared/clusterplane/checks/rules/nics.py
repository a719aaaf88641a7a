"""Extra network interfaces: what they need from the cluster, and TCPX and RDMA."""

from collections.abc import Iterator

from clusterplane.checks.fields import Field, error, warning
from clusterplane.checks.view.blueprint import View
from clusterplane.checks.view.clusters import Cluster
from clusterplane.checks.view.networks import Network, Nic
from clusterplane.checks.view.pools import Pool
from clusterplane.findings import Finding
from clusterplane.hardware.machines import RDMA_NIC_TYPES

MOST_EXTRA_NETWORKS = 8
TCPX_MTU = 8244


def check(view: View) -> Iterator[Finding]:
    for network in view.networks:
        yield from _profile(network.nic_type, network)
        yield from _roce_firewall(network, network.settings["firewall_rules"])
    for settings in view.of_kind("firewall-rules"):
        subnet = view.subnet_of(settings)
        if subnet:
            yield from _roce_firewall(subnet.network, settings["ingress_rules"].otherwise(settings["egress_rules"]))
    for cluster in view.clusters:
        if cluster.is_created:
            yield from _dataplane(cluster)
            for pool in cluster.pools:
                yield from _multi_networking(pool, cluster)
                yield from _own_networks(pool, cluster)
    unattached = (each for each in view.clusters if each.nics and not any(pool.nics for pool in each.pools))
    spare = {pool: cluster.nics for cluster in unattached for pool in cluster.pools}
    for pool in view.pools:
        yield from _network_count(pool)
        yield from _tcpx(pool, spare.get(pool, []))
        for nic in pool.nics:
            yield from _fabric(pool, nic)


def _dataplane(cluster: Cluster) -> Iterator[Finding]:
    multi, dataplane, policy = cluster.multi_networking, cluster.dataplane_v2, cluster.settings["network_policy"]
    if multi.is_false and cluster.nics:
        message = f"Cluster {cluster.name} has extra networks, and multi-networking is off."
        yield error("multi-networking", message, "Set enable_multi_networking to true.", multi)
    if multi.is_true and dataplane.is_false:
        message = "Multi-networking needs Dataplane V2."
        yield error("multi-networking", message, "Set enable_dataplane_v2 to true.", dataplane, multi)
    if multi.is_true and cluster.subnet and cluster.subnet.stack_type.text == "IPV4_IPV6":
        message = "Multi-networking does not work on a dual-stack cluster, and the cluster's subnet is dual-stack."
        yield warning("dual-stack", message, "Make the subnet IPV4_ONLY.", cluster.subnet.stack_type, multi)
    if dataplane.is_true and policy["enabled"].is_true:
        message = "Dataplane V2 enforces network policy itself, and cannot be combined with Calico."
        yield error("network-policy", message, "Remove network_policy.", policy["enabled"], dataplane)


def _multi_networking(pool: Pool, cluster: Cluster) -> Iterator[Finding]:
    dranet = pool.settings["enable_dranet"]
    if pool.nics and dranet.is_true:
        message = f"{pool} has extra networks, and DRANET creates its own."
        yield error("multi-networking", message, "Keep one of the two.", dranet, pool.settings["additional_networks"])
    if pool.nics and cluster.multi_networking.is_false and not cluster.nics and not pool.uses_dranet:
        message = f"{pool} has extra networks, and cluster {cluster.name} has multi-networking off."
        hint = "Give the cluster the same networks through `use`, or set its enable_multi_networking to true."
        yield error("multi-networking", message, hint, cluster.multi_networking, pool.settings["additional_networks"])


def _own_networks(pool: Pool, cluster: Cluster) -> Iterator[Finding]:
    taken = {cluster.subnet.network.name.text} if cluster.subnet else set()
    for nic in pool.nics:
        if nic.network_name and nic.network_name in taken and not nic.is_rdma:
            message = f'{pool} has two interfaces in network "{nic.network_name}", which GKE may refuse.'
            yield warning("nic-shares-network", message, "Give each gVNIC a network of its own.", nic.entry)
        taken.add(nic.network_name)


def _network_count(pool: Pool) -> Iterator[Finding]:
    count = len({nic.network_name for nic in pool.nics if nic.network_name})
    if count > MOST_EXTRA_NETWORKS:
        message = f"{pool} has {count} extra networks; the limit is {MOST_EXTRA_NETWORKS}."
        yield error("network-count", message, "Attach fewer.", *_counts(pool))


def _counts(pool: Pool) -> list[Field]:
    """The settings that decide how many extra networks a pool has."""
    owners = dict.fromkeys(nic.subnet.network.settings for nic in pool.nics if nic.subnet)
    return [*(owner["network_count"] for owner in owners), pool.settings["additional_networks"], pool.machine_type]


def _tcpx(pool: Pool, spare: list[Nic]) -> Iterator[Finding]:
    """`spare` are the cluster's extra networks, if none of its pools is attached to any."""
    machine = pool.machine
    if machine is None or machine.fabric not in ("tcpx", "tcpxo") or pool.settings["additional_networks"].is_unknown:
        return
    hint = f"Use a multivpc module with network_count {machine.extra_gvnics} and mtu {TCPX_MTU}."
    if not pool.nics and not pool.uses_dranet:
        message = f"{pool} has no GPU networks, so jobs across its nodes will be slow."
        if len(spare) >= machine.extra_gvnics:
            hint = "Its cluster has them, and no pool is on them. Add their module to the pool's `use`."
            yield error("tcpx-networks", message, hint, pool.machine_type, spare[0].entry)
        else:
            yield warning("tcpx-off", message, hint, pool.machine_type)
    elif 0 < len(pool.nics) < machine.extra_gvnics:
        message = f"GPUDirect on {machine.name} needs {machine.extra_gvnics} extra networks, not {len(pool.nics)}."
        yield error("tcpx-networks", message, hint, *_counts(pool))
    for owner in dict.fromkeys(nic.subnet.network.settings for nic in pool.nics if nic.subnet):
        mtu = owner["mtu"]
        if mtu.number not in (None, TCPX_MTU) and machine.fabric == "tcpx":
            message = f"GPUDirect-TCPX needs an MTU of {TCPX_MTU} on its networks; with {mtu} jobs hang or crawl."
            yield error("tcpx-mtu", message, f"Set mtu to {TCPX_MTU}.", mtu if mtu.is_written else owner.heading)


def _profile(nic_type: Field, network: Network) -> Iterator[Finding]:
    wanted = RDMA_NIC_TYPES.get(network.fabric or "")
    if nic_type.text not in RDMA_NIC_TYPES.values() or nic_type.text == wanted or network.profile.is_unknown:
        return
    fabric = next(fabric for fabric, kind in RDMA_NIC_TYPES.items() if kind == nic_type.text)
    message = f"An {nic_type.text} interface needs a network with a `{fabric}` profile."
    hint = f"Use the profile <zone>-vpc-{fabric}" + (f", or the interface type {wanted}." if wanted else ".")
    yield error("rdma-profile", message, hint, nic_type, network.profile)


def _fabric(pool: Pool, nic: Nic) -> Iterator[Finding]:
    network = nic.subnet and nic.subnet.network
    wanted = RDMA_NIC_TYPES.get(network.fabric or "") if network else None
    if network and wanted and nic.type.text and not nic.is_rdma:
        message = f"A `{network.fabric}` network takes only {wanted} interfaces, not {nic.type}."
        yield error("rdma-profile", message, f"Set nic_type to {wanted}.", nic.type, network.profile)
    elif network:
        yield from _profile(nic.type, network)
    if pool.machine and nic.is_rdma and nic.type.text != RDMA_NIC_TYPES.get(pool.machine.fabric or ""):
        hint = "IRDMA is for H4D; MRDMA is for A3 Ultra, A4 and A4X."
        message = f"{pool.machine.name} has no {nic.type.text} interface."
        yield error("rdma-machine", message, hint, nic.type, pool.machine_type)


def _roce_firewall(network: Network, rules: Field) -> Iterator[Finding]:
    if network.fabric == "roce" and rules.is_set:
        message = f"Network {network.name} has a `roce` profile, which takes no VPC firewall rules."
        yield error("roce-firewall", message, f"Remove {rules.name}.", rules, network.profile)

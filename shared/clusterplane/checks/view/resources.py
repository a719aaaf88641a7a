"""The resources that our modules create, by the names that they derive for them."""

from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

from clusterplane.checks.fields import Field, joined
from clusterplane.checks.view import slurm
from clusterplane.checks.view.clusters import Cluster
from clusterplane.checks.view.networks import Network, stem
from clusterplane.checks.view.settings import Settings

MOST_NAT_ADDRESSES = 300  # Cloud NAT's limit


class Resource(NamedTuple):
    kind: str
    name: Field
    settings: Settings
    location: str | None = ""  # within which the name is unique: "" for the whole project, None if it cannot clash

    @property
    def address(self) -> str | None:
        """The same for two resources exactly if Google Cloud would refuse the second."""
        project = "*" if self.kind == "bucket" else self.settings["project_id"].text
        if project is None or self.location is None or self.name.text is None:
            return None
        return "/".join(filter(None, (project, self.kind, self.location, self.name.text)))


def of(modules: Iterable[Settings], networks: Iterable[Network], clusters: Iterable[Cluster]) -> Iterator[Resource]:
    for network in networks:
        yield from _of_network(network)
    for cluster in clusters:
        yield from _of_cluster(cluster)
    for settings in modules:
        if settings.kind in NAMERS:
            yield from NAMERS[settings.kind](settings)


def _of_network(network: Network) -> Iterator[Resource]:
    settings = network.settings
    yield Resource("network", network.name, settings)
    for subnet in network.subnets:
        yield Resource("subnet", subnet.name, settings, subnet.region.text)
        for each in subnet.secondary:
            yield Resource("secondary range", each.name, settings, joined(subnet.region, "/", subnet.name).text)
    for name in _firewall_rules(network):
        yield Resource("firewall rule", name, settings)
    if settings["enable_cloud_router"].is_true:
        addresses = settings["ips_per_nat"].number if settings["enable_cloud_nat"].is_true else 0
        for region in dict.fromkeys(subnet.region.text for subnet in network.subnets if subnet.region.text):
            yield Resource("router", joined(network.name, "-router"), settings, region)
            for index in range(min(addresses or 0, MOST_NAT_ADDRESSES)):
                yield Resource("address", joined(network.name, f"-nat-ips-{region}-{index}"), settings, region)


def _firewall_rules(network: Network) -> Iterator[Field]:
    settings = network.settings
    by_iap = any(settings[f"enable_iap_{service}_ingress"].is_true for service in ("ssh", "rdp", "winrm"))
    built_in = {
        "internal-traffic": settings["enable_internal_traffic"].is_true,
        "iap-ingress": by_iap or settings["extra_iap_ports"].is_set,
        "ssh-ingress": settings["allowed_ssh_ip_ranges"].is_set,
    }
    for purpose, wanted in built_in.items():
        if wanted and network.fabric != "roce":
            yield joined(network.name, f"-fw-allow-{purpose}")
    is_one_of_many = (settings["network_count"].number or 1) > 1
    suffix = "-" + (network.name.text or "0").rpartition("-")[2] if is_one_of_many else ""
    for rule in settings["firewall_rules"].items:
        yield joined(rule["name"], suffix)


def _of_cluster(cluster: Cluster) -> Iterator[Resource]:
    if cluster.is_created:
        yield Resource("cluster", cluster.name, cluster.settings, cluster.location.text)
    inside = joined(cluster.location, "/", cluster.name).text
    for pool in cluster.pools:
        yield from (Resource("node pool", name, pool.owner, inside) for name in pool.names)
    for name, _ in cluster.network_objects:
        yield Resource("Kubernetes Network", name, cluster.settings, inside)


def _service_account(settings: Settings) -> Iterator[Resource]:
    yield Resource("service account", joined(settings["deployment_name"], "-", settings["name"]), settings)


def _resource_policy(settings: Settings) -> Iterator[Resource]:
    yield Resource("resource policy", settings["name"], settings, settings["region"].text)


def _filestore(settings: Settings) -> Iterator[Resource]:
    if settings["name"].is_unset:
        yield Resource("Filestore instance", joined(stem(settings), "-", _random(8)), settings, None)
    else:
        is_regional = settings["filestore_tier"].text in ("REGIONAL", "ENTERPRISE")
        yield Resource(
            "Filestore instance", settings["name"], settings, settings["region" if is_regional else "zone"].text
        )


def _bucket(settings: Settings) -> Iterator[Resource]:
    parts = [] if settings["name_prefix"].is_unset else [settings["name_prefix"]]
    if settings["use_deployment_name_in_bucket_name"].is_true:
        parts.append(settings["deployment_name"])
    if parts:
        name = joined(parts[0], "-", parts[1]) if len(parts) > 1 else parts[0]
        is_fixed = settings["random_suffix"].is_false
        yield Resource(
            "bucket", name if is_fixed else joined(name, "-", _random(4)), settings, "" if is_fixed else None
        )


def _firewall_rules_module(settings: Settings) -> Iterator[Resource]:
    for rule in (*settings["ingress_rules"].items, *settings["egress_rules"].items):
        yield Resource("firewall rule", rule["name"], settings)


def _vms(settings: Settings) -> Iterator[Resource]:
    yield from (Resource("VM", name, settings, settings["zone"].text) for name in slurm.vm_names(settings))


def _slurm_controller(settings: Settings) -> Iterator[Resource]:
    if slurm.cluster_name(settings).text:
        yield Resource("Slurm controller", slurm.controller_name(settings), settings, settings["region"].text)


def _random(digits: int) -> str:
    """Stands for a suffix that Terraform draws."""
    return "x" * digits


NAMERS: dict[str, Callable[[Settings], Iterator[Resource]]] = {
    "service-account": _service_account,
    "resource-policy": _resource_policy,
    "filestore": _filestore,
    "cloud-storage-bucket": _bucket,
    "firewall-rules": _firewall_rules_module,
    "vm-instance": _vms,
    **dict.fromkeys(slurm.CONTROLLERS, _slurm_controller),
}

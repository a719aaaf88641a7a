"""What a deployment takes up: names, accelerators and places. Policy and collisions are judged on this."""

from collections import Counter
from collections.abc import Iterator
from functools import partial
from typing import NamedTuple

from clusterplane.blueprint.model import Blueprint
from clusterplane.checks.fields import Field
from clusterplane.checks.view import fleets
from clusterplane.checks.view.blueprint import View
from clusterplane.checks.view.pools import region_of
from clusterplane.checks.view.settings import field


class Footprint(NamedTuple):
    names: frozenset[str]  # two deployments collide exactly if they share one
    accelerators: dict[str, int]  # the most GPUs and TPU chips that it can ever hold, by label
    accelerators_known: bool  # False if some machine type or count is known only to Terraform
    projects: frozenset[str]
    regions: frozenset[str]
    uses_reservation: bool


def footprint(blueprint: Blueprint) -> Footprint:
    view = View(blueprint)
    all_fleets = list(fleets.of(view))
    totals: Counter[str] = Counter()
    for fleet in all_fleets:
        if fleet.accelerators and fleet.most:
            totals[fleet.accelerators[0]] += max(fleet.accelerators[1] * fleet.most, 0)
    for cluster in view.clusters:
        limits = (cluster.autoprovisioning or {}).items()
        totals.update({label: max(count, 0) for label, count in limits if label not in ("cpu", "memory")})
    return Footprint(
        names=frozenset(address for resource in view.resources if (address := resource.address)),
        accelerators=dict(totals),
        accelerators_known=not any(
            fleet.has_unknown_hardware or (fleet.accelerators and fleet.most is None) for fleet in all_fleets
        ),
        projects=frozenset(project.text for project in projects(view) if project.text),
        regions=frozenset(region.text for region in regions(view) if region.text),
        uses_reservation=any(fleet.is_reserved for fleet in all_fleets),
    )


def projects(view: View) -> Iterator[Field]:
    """Each setting that says in which project something is made."""
    yield from _everywhere(view, "project_id", "project")
    for cluster_id in _everywhere(view, "cluster_id"):
        if cluster_id.text and cluster_id.text.startswith("projects/"):
            yield cluster_id.derive(cluster_id.text.split("/")[1])


def regions(view: View) -> Iterator[Field]:
    yield from _everywhere(view, "region")
    yield from (subnet.region for network in view.networks for subnet in network.subnets)
    yield from (pool.region for pool in view.pools if pool.region.text)
    for given in _everywhere(view, "zone", "zones", "system_node_pool_zones"):
        for zone in given.items or [given]:
            yield zone.derive(region_of(zone.text) or zone.text) if zone.text else zone


def _everywhere(view: View, *names: str) -> Iterator[Field]:
    """The settings of modules and providers that have one of the names."""
    for settings in view.settings.values():
        yield from (settings[name] for name in names if not settings[name].is_unset)
    for group in view.blueprint.groups:
        for provider in (group.providers or {}).values():
            nodes = (node for name, node in provider.configuration.items() if name in names)
            yield from (field(partial(view.resolver.node, node)) for node in nodes)

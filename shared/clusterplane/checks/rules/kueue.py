"""Kueue's objects against each other and against the pools: the mistakes that leave jobs waiting for ever."""

from collections.abc import Iterator

from clusterplane.blueprint.spelling import suggest
from clusterplane.checks.fields import Field, error, warning
from clusterplane.checks.view.blueprint import View
from clusterplane.checks.view.clusters import Cluster
from clusterplane.checks.view.manifests import Manifest, find_all
from clusterplane.checks.view.pools import Pool
from clusterplane.findings import Finding

QUEUE_LABEL = "kueue.x-k8s.io/queue-name"
POOL_LABEL = "cloud.google.com/gke-nodepool"
PLACEMENT_LABELS = "cloud.google.com/gce-topology-"


class Queues:
    """The objects of one cluster, by kind and name."""

    def __init__(self, view: View, cluster: Cluster) -> None:
        self.cluster = cluster
        self.objects, self.is_complete = view.objects_of(cluster)
        self._by_kind: dict[str | None, dict[str, Manifest]] = {}
        for each in self.objects:
            self._by_kind.setdefault(each.kind, {})[each.name.text or ""] = each

    def named(self, kind: str) -> dict[str, Manifest]:
        return self._by_kind.get(kind, {})

    def all(self, kind: str) -> list[Manifest]:
        return [each for each in self.objects if each.kind == kind]

    def pools_with(self, resource: str | None) -> list[Pool]:
        return [pool for pool in self.cluster.pools if pool.machine and pool.machine.resource == resource]


def check(view: View) -> Iterator[Finding]:
    for cluster in view.clusters:
        queues = Queues(view, cluster)
        for kind, name in _references(queues):
            yield from _exists(queues, kind, name)
        for queue in queues.all("ClusterQueue"):
            yield from _groups(queue)
            yield from _quotas(queues, queue)
        for flavor in queues.all("ResourceFlavor"):
            yield from _topology_aware(queues, flavor)
        yield from _coverage(queues)
        yield from _requests(queues)
        yield from _provisioning(queues)


def _references(queues: Queues) -> Iterator[tuple[str, Field]]:
    for queue in queues.all("LocalQueue"):
        yield "ClusterQueue", queue.spec["clusterQueue"]
    for queue in queues.all("ClusterQueue"):
        for group in queue.spec["resourceGroups"].items:
            yield from (("ResourceFlavor", flavor["name"]) for flavor in group["flavors"].items)
        yield from (("AdmissionCheck", name) for name in queue.spec["admissionChecks"].items)
        for admission in queue.spec["admissionChecksStrategy"]["admissionChecks"].items:
            yield "AdmissionCheck", admission["name"]
            yield from (("ResourceFlavor", name) for name in admission["onFlavors"].items)
    for flavor in queues.all("ResourceFlavor"):
        yield "Topology", flavor.spec["topologyName"]
    for parameters in (each.spec["parameters"] for each in queues.all("AdmissionCheck")):
        if parameters["kind"].text == "ProvisioningRequestConfig":
            yield "ProvisioningRequestConfig", parameters["name"]


def _exists(queues: Queues, kind: str, name: Field) -> Iterator[Finding]:
    known = queues.named(kind)
    if name.text and name.text not in known and "" not in known:
        message = f"The blueprint applies no {kind} named {name}, so the queue would stay inactive."
        hint = suggest(name.text, known) or f"Add the {kind}, or name one that exists."
        if queues.is_complete:
            yield error("kueue-reference", message, hint, name)
        else:
            yield warning("kueue-reference-unseen", message, f"{hint} It may come from a source not read here.", name)


def _groups(queue: Manifest) -> Iterator[Finding]:
    groups = queue.spec["resourceGroups"].items
    resources = [each for group in groups for each in group["coveredResources"].items]
    for names in (resources, [flavor["name"] for group in groups for flavor in group["flavors"].items]):
        first: dict[str | None, Field] = {}
        for name in names:
            if name.text and first.setdefault(name.text, name) is not name:
                message = f"{name} appears twice in the resource groups of ClusterQueue {queue.name}."
                yield error(
                    "kueue-groups", message, "A resource or a flavor belongs to one group.", name, first[name.text]
                )
    for group in groups:
        covered = [each.text for each in group["coveredResources"].items]
        for flavor in group["flavors"].items:
            listed = [each["name"].text for each in flavor["resources"].items]
            if listed != covered and None not in listed + covered:
                message = f"Flavor {flavor['name']} does not list the resources that its group covers."
                hint = f"List exactly {', '.join(map(str, covered))}, in that order."
                yield error("kueue-groups", message, hint, flavor["resources"], group["coveredResources"])


def _quotas(queues: Queues, queue: Manifest) -> Iterator[Finding]:
    if queue.spec["cohortName"].is_set or queue.spec["cohort"].is_set:
        return  # it can borrow
    quotas: dict[str | None, list[Field]] = {}
    for resources in find_all(queue.spec, "resources"):
        for each in resources.items:
            quotas.setdefault(each["name"].text, []).append(each["nominalQuota"])
    for resource, given in quotas.items():
        pools = [pool for pool in queues.pools_with(resource) if pool.is_autoscaled] if resource else []
        if pools and all(quota.number == 0 for quota in given):
            message = f"ClusterQueue {queue.name} has a quota of 0 for {resource}, so no job that needs it can start."
            hint = "A pool that autoscales has a static count of 0. Work the quota out from its maximum size."
            yield error("kueue-zero-quota", message, hint, *_zero_variables(queues), given[0])


def _zero_variables(queues: Queues) -> list[Field]:
    given = (install["kueue"]["config_template_vars"].entries for install in queues.cluster.installers)
    return [variable for variables in given for variable in variables.values() if variable.number == 0]


def _coverage(queues: Queues) -> Iterator[Finding]:
    cluster_queues = queues.all("ClusterQueue")
    covered = {resource for queue in cluster_queues for resource in queue.covered_resources}
    for pool in queues.cluster.pools if cluster_queues and queues.is_complete and None not in covered else ():
        if pool.machine and pool.machine.resource and pool.machine.resource not in covered:
            message = (
                f"{pool} offers {pool.machine.resource}, which no ClusterQueue covers: its queued jobs never start."
            )
            groups = cluster_queues[0].spec["resourceGroups"]
            yield warning("kueue-pool-uncovered", message, "Add it to coveredResources.", groups, pool.machine_type)


def _requests(queues: Queues) -> Iterator[Finding]:
    """Jobs that the blueprint itself applies."""
    for job in queues.objects:
        local = queues.named("LocalQueue").get(job.body["metadata"]["labels"][QUEUE_LABEL].text or "/")
        queue = local and queues.named("ClusterQueue").get(local.spec["clusterQueue"].text or "/")
        if not queue or None in (covered := queue.covered_resources):
            continue
        if queues.cluster.has_pathways:
            covered |= {"cpu", "memory"}
        for asked in (each[key] for each in find_all(job.spec, "resources") for key in ("requests", "limits")):
            for resource, amount in asked.entries.items():
                if resource not in covered and resource != "storage":
                    message = (
                        f"{job.kind} {job.name} asks for {resource}, which ClusterQueue {queue.name} does not cover."
                    )
                    hint = "Add it to coveredResources, or the job is never admitted."
                    yield error("kueue-uncovered", message, hint, amount, queue.spec["resourceGroups"])


def _provisioning(queues: Queues) -> Iterator[Finding]:
    cluster_queues = queues.all("ClusterQueue")
    checks = (queue.spec[key] for queue in cluster_queues for key in ("admissionChecks", "admissionChecksStrategy"))
    if cluster_queues and queues.is_complete and all(each.is_unset for each in checks):
        for pool in (pool for pool in queues.cluster.pools if pool.model == "queued"):
            message = f"{pool} gets nodes only on request, and no ClusterQueue has an admission check to make one."
            hint = "Add a ProvisioningRequestConfig and its AdmissionCheck, and name that in admissionChecksStrategy."
            yield warning("kueue-no-provisioning", message, hint, pool.model_switch, cluster_queues[0].name)


def _topology_aware(queues: Queues, flavor: Manifest) -> Iterator[Finding]:
    topology, labels = flavor.spec["topologyName"], flavor.spec["nodeLabels"]
    if topology.is_unset:
        return
    if labels.is_unset:
        message = f"Flavor {flavor.name} has a Topology and no node label."
        yield error("kueue-topology", message, "Select its nodes in spec.nodeLabels.", topology)
        return
    described = queues.named("Topology").get(topology.text or "/")
    levels = [level["nodeLabel"].text or "" for level in described.spec["levels"].items] if described else []
    pools = [pool for pool in queues.cluster.pools if _selects(labels, pool)]
    if pools and all(pool.model == "flex-start" for pool in pools):
        message = (
            f"Flavor {flavor.name} has a Topology, and Flex Start's pool has no nodes yet: no job is ever admitted."
        )
        hint = "Remove topologyName, or turn on queued provisioning."
        yield error("kueue-topology", message, hint, topology, pools[0].model_switch)
    elif pools and any(level.startswith(PLACEMENT_LABELS) for level in levels) and all(map(_is_unplaced, pools)):
        message = (
            f"Flavor {flavor.name} has a Topology whose labels {pools[0].model} nodes get only with compact placement."
        )
        hint = "Remove topologyName, or give the pool `placement_policy: {type: COMPACT}`."
        yield error("kueue-topology", message, hint, topology, pools[0].model_switch)


def _selects(labels: Field, pool: Pool) -> bool:
    """Whether a flavor picks the pool out by its hardware or its name."""
    accelerator = pool.accelerators and pool.accelerators[0]
    own = {
        "cloud.google.com/gke-accelerator": [accelerator],
        "cloud.google.com/gke-tpu-accelerator": [accelerator],
        POOL_LABEL: [name.text for name in pool.names] if labels[POOL_LABEL].text else [],
        "node.kubernetes.io/instance-type": [pool.machine_type.text],
    }
    compared = [bool(label.text) and label.text in own[key] for key, label in labels.entries.items() if key in own]
    return bool(compared) and all(compared)


def _is_unplaced(pool: Pool) -> bool:
    """Machines with RoCE are always placed densely."""
    is_dense = pool.is_compact or pool.placement.is_unknown or pool.machine is None or pool.machine.fabric == "roce"
    return pool.model in ("spot", "on-demand") and not is_dense

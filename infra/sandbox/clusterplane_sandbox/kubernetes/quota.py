"""Kueue's choice of flavors for a Workload, with its reasons for finding none. Cohorts are not simulated."""

from collections import Counter
from collections.abc import Collection

from clusterplane_sandbox.kubernetes import matching, objects
from clusterplane_sandbox.kubernetes.api import Api
from clusterplane_sandbox.kubernetes.folder import Json

PROVISIONING_CONTROLLER = "kueue.x-k8s.io/provisioning-request"
LEVEL_ANNOTATIONS = [f"kueue.x-k8s.io/podset-{kind}-topology" for kind in ("required", "preferred", "slice-required")]


class NotAdmitted(Exception):
    def __init__(self, message: str, reason: str = "Pending") -> None:
        super().__init__(message)
        self.reason = reason


def unfinished(api: Api) -> list[Json]:
    return [workload for workload in api.all("Workload") if not objects.true_condition(workload, "Finished")]


def holders(api: Api, queue: Json) -> list[Json]:
    """The workloads that hold some of a queue's quota."""
    name = objects.name(queue)
    return [each for each in unfinished(api) if each.get("status", {}).get("admission", {}).get("clusterQueue") == name]


def cluster_queue(api: Api, workload: Json) -> Json:
    local = api.get("LocalQueue", workload["spec"]["queueName"], workload["metadata"]["namespace"])
    if not local:
        raise NotAdmitted(f"LocalQueue {workload['spec']['queueName']} doesn't exist", "Inadmissible")
    name = local["spec"]["clusterQueue"]
    if not (queue := api.get("ClusterQueue", name)):
        raise NotAdmitted(f"ClusterQueue {name} doesn't exist", "Inadmissible")
    flavors = [flavor["name"] for group in queue["spec"].get("resourceGroups", []) for flavor in group["flavors"]]
    needed = [api.get("ResourceFlavor", flavor) for flavor in flavors]
    needed += [api.get("AdmissionCheck", check) for check in checks(queue, flavors)]
    if not all(needed):
        raise NotAdmitted(f"ClusterQueue {name} is inactive", "Inadmissible")
    if "namespaceSelector" not in queue["spec"]:
        raise NotAdmitted("workload namespace doesn't match ClusterQueue selector")
    return queue


def checks(queue: Json, flavors: Collection[str]) -> list[str]:
    rules = queue["spec"].get("admissionChecksStrategy", {}).get("admissionChecks", [])
    return [rule["name"] for rule in rules if not rule.get("onFlavors") or set(rule["onFlavors"]) & set(flavors)]


def controller_of(api: Api, check: str) -> str:
    return str(_spec(api, "AdmissionCheck", check).get("controllerName"))


def on_flavor(api: Api, pod_spec: Json, flavor: str) -> Json:
    """The pod as it runs once admitted: with the flavor's node labels and tolerations."""
    spec = _spec(api, "ResourceFlavor", flavor)
    own = pod_spec.get("tolerations", [])
    return pod_spec | {
        "nodeSelector": pod_spec.get("nodeSelector", {}) | spec.get("nodeLabels", {}),
        "tolerations": own + [each for each in spec.get("tolerations", []) if each not in own],
    }


def assign(api: Api, queue: Json, workload: Json, admitted: list[Json]) -> list[Json]:
    """A flavor for each resource of each pod set, within what `admitted` leaves."""
    used: Counter[tuple[str, str]] = Counter()
    for other in admitted:
        for assignment in other["status"]["admission"]["podSetAssignments"]:
            used += _usage(assignment)
    assignments = []
    for pod_set in workload["spec"]["podSets"]:
        try:
            assignments.append(_assign_pod_set(api, queue, pod_set, used))
        except NotAdmitted as refusal:
            raise NotAdmitted(f"couldn't assign flavors to pod set {pod_set['name']}: {refusal}") from None
        used += _usage(assignments[-1])
    return assignments


def _usage(assignment: Json) -> Counter[tuple[str, str]]:
    amounts = matching.amounts(assignment.get("resourceUsage", {}))
    return Counter({(assignment["flavors"][resource], resource): amount for resource, amount in amounts.items()})


def _assign_pod_set(api: Api, queue: Json, pod_set: Json, used: Counter[tuple[str, str]]) -> Json:
    asked = {name: each * pod_set["count"] for name, each in matching.requests(pod_set["template"]["spec"]).items()}
    chosen: dict[str, str] = {}
    for group in queue["spec"].get("resourceGroups", []):
        if covered := {resource: amount for resource, amount in asked.items() if resource in group["coveredResources"]}:
            reasons = {
                flavor["name"]: _mismatch(api, queue, pod_set, flavor["name"]) or _shortfall(flavor, covered, used)
                for flavor in group["flavors"]
            }
            if all(reasons.values()):
                raise NotAdmitted(", ".join(reasons.values()))
            chosen |= dict.fromkeys(covered, next(flavor for flavor, reason in reasons.items() if not reason))
    if uncovered := sorted(asked.keys() - chosen.keys()):
        raise NotAdmitted(f"resource {uncovered[0]} unavailable in ClusterQueue")
    usage = {resource: matching.quantity(amount) for resource, amount in asked.items()}
    return {"name": pod_set["name"], "count": pod_set["count"], "flavors": chosen, "resourceUsage": usage}


def _shortfall(flavor: Json, asked: dict[str, int], used: Counter[tuple[str, str]]) -> str:
    limits = matching.amounts({each["name"]: each["nominalQuota"] for each in flavor["resources"]})
    for resource, amount in asked.items():
        what = f"quota for {resource} in flavor {flavor['name']}"
        if amount > limits[resource]:
            request, capacity = matching.quantity(amount), matching.quantity(limits[resource])
            return f"insufficient {what}, request > maximum capacity ({request} > {capacity})"
        if (missing := amount + used[flavor["name"], resource] - limits[resource]) > 0:
            return f"insufficient unused {what}, {matching.quantity(missing)} more needed"
    return ""


def _mismatch(api: Api, queue: Json, pod_set: Json, flavor: str) -> str:
    spec, pod = _spec(api, "ResourceFlavor", flavor), pod_set["template"]["spec"]
    if not matching.selects(pod, spec.get("nodeLabels", {}), only=spec.get("nodeLabels", {})):
        return f"flavor {flavor} doesn't match node affinity"
    if taints := matching.untolerated(on_flavor(api, pod, flavor), spec.get("nodeTaints", [])):
        return f"untolerated taint {taints[0]['key']} in flavor {flavor}"
    return _topology_mismatch(api, queue, pod_set, flavor)


def _topology_mismatch(api: Api, queue: Json, pod_set: Json, flavor: str) -> str:
    """Only that enough labelled nodes exist is checked; pods are not packed into domains."""
    topology = _spec(api, "ResourceFlavor", flavor).get("topologyName")
    levels = {level["nodeLabel"] for level in _spec(api, "Topology", topology or "").get("levels", [])}
    wanted = {value for key, value in objects.annotations(pod_set["template"]).items() if key in LEVEL_ANNOTATIONS}
    if not topology:
        return f'Flavor "{flavor}" does not support TopologyAwareScheduling' if wanted else ""
    if wanted - levels:
        return f'Flavor "{flavor}" does not contain the requested level'
    if any(controller_of(api, check) == PROVISIONING_CONTROLLER for check in checks(queue, [flavor])):
        return ""
    pod = on_flavor(api, pod_set["template"]["spec"], flavor)
    room = sum(
        min(
            matching.amounts(node["status"]["allocatable"])[name] // each
            for name, each in matching.requests(pod).items()
        )
        for node in api.all("Node")
        if levels <= objects.labels(node).keys() and matching.selects(pod, objects.labels(node))
    )
    count = pod_set["count"]
    return f'topology "{topology}" allows to fit only {room} out of {count} pod(s)' if room < count else ""


def _spec(api: Api, kind: str, name: str) -> Json:
    return dict((api.get(kind, name) or {}).get("spec", {}))

"""Recovery and removal with the real GKE modules, Helm and Kubernetes."""

import json

import pytest

from clusterplane.builder.ledger import Ledger

pytestmark = [pytest.mark.slow, pytest.mark.exhaustive]

PLACE = {"project_id": "demo-project", "region": "us-central1", "zone": "us-central1-a"}
NAMESPACE = json.dumps({"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": "team"}})
RANGES = [
    {"range_name": "pods", "ip_cidr_range": "10.4.0.0/14"},
    {"range_name": "services", "ip_cidr_range": "10.8.0.0/20"},
]
SUBNET = {"subnetwork_name": "$(vars.deployment_name)"}
NETWORK = SUBNET | {"secondary_ranges_list": [SUBNET | {"ranges": RANGES}]}
CLUSTER = [
    {"id": "network", "source": "modules/network/vpc", "settings": NETWORK},
    {"id": "cluster", "source": "modules/scheduler/gke-cluster", "use": ["network"]},
    {"id": "pool", "source": "modules/compute/gke-node-pool", "use": ["cluster"]},
]
MANIFESTS = {
    "id": "manifests",
    "source": "modules/management/kubectl-apply",
    "use": ["cluster"],
    "settings": {"apply_manifests": [{"content": NAMESPACE}]},
}


def forget_everything(deployment):
    """As after a build that was killed before Terraform first saved its state."""
    ledger = Ledger(deployment.artifacts, deployment.name)
    addresses = tuple(resource.address for resource in deployment.state("only").resources)
    ledger.record(ledger.entries[0].model_copy(update={"creating": addresses}))
    deployment.states.storage.delete(deployment.states.name, deployment.state_object("only"))
    return addresses


def test_a_whole_unrecorded_cluster_is_adopted_and_a_helm_module_can_then_be_removed(deployment, in_sandbox):
    whole = deployment.source({"only": [*CLUSTER, MANIFESTS]}, PLACE)
    deployment.run("apply", whole)
    lost = forget_everything(deployment)
    recovered = deployment.run("apply", whole)
    assert {change.action for change in recovered.plan.changes} <= {"update"}
    assert tuple(resource.address for resource in deployment.state("only").resources) == lost

    removed = deployment.run("apply", deployment.source({"only": CLUSTER}, PLACE), approval="never")
    assert {(change.module, change.action) for change in removed.plan.changes} == {("manifests", "delete")}
    deployment.run("destroy")
    assert not in_sandbox.resources(deployment.name)

import json

import pytest

from clusterplane.checks.footprint import footprint
from clusterplane.checks.shapes import cluster_shapes
from clusterplane.checks.view.blueprint import View
from clusterplane.workloads.shape import Taint
from support.checking import A3, ABSENT, FLEX, QUEUED, TCPX, compiled, profile, reserved, tpu

AUTOPROVISIONED = {"limits": [{"autoprovisioning_machine_type": "g2-standard-24", "autoprovisioning_max_count": 6}]}
T4 = {"machine_type": "n1-standard-8", "guest_accelerator": [{"type": "nvidia-tesla-t4", "count": 2}]}


@pytest.mark.parametrize(
    ("changes", "expected"),
    [
        ({}, {}),
        ({"pool": A3 | {"zones": ["us-east5-a", "us-east5-b"]}}, {"nvidia-h100-80gb": 32}),
        ({"pool": A3 | FLEX}, {"nvidia-h100-80gb": 8000}),
        ({"pool": tpu("4x4") | FLEX | {"num_slices": 3}}, {"tpu-v6e-slice": 48}),
        ({"pool": T4, "vm": T4 | {"instance_count": 3}}, {"nvidia-tesla-t4": 10}),
        ({"cluster": {"cluster_autoscaling": AUTOPROVISIONED}}, {"nvidia-l4": 6}),
    ],
)
def test_accelerators_are_counted_at_the_most_that_can_run(tmp_path, changes, expected):
    found = footprint(compiled(tmp_path, **changes))

    assert (found.accelerators, found.accelerators_known) == (expected, True)


@pytest.mark.parametrize(
    "pool",
    [
        A3 | {"static_node_count": "$(length(net.nat_ips))"},
        {"machine_type": "$(net.network_id)"},
        {"machine_type": "a9-8g"},
    ],
)
def test_accelerators_that_cannot_be_counted_are_said_to_be_unknown(tmp_path, pool):
    assert not footprint(compiled(tmp_path, pool=pool)).accelerators_known


def test_two_deployments_collide_on_the_names_that_they_share_in_a_project(tmp_path):
    def names(**variables):
        return footprint(compiled(tmp_path, vars=variables)).names

    assert names() & names(deployment_name="other") == {
        "lab/subnet/us-east5/nodes",
        *(f"lab/secondary range/us-east5/nodes/{name}" for name in ("pods", "services")),
    }
    assert not names() & names(project_id="elsewhere")


def test_projects_regions_and_reservations_are_gathered_from_every_module(tmp_path):
    vm = {"project_id": "other", "zone": "us-west1-a"}
    found = footprint(compiled(tmp_path, pool={"reservation_affinity": reserved()}, vm=vm))

    assert (found.projects, found.regions, found.uses_reservation) == ({"lab", "other"}, {"us-east5", "us-west1"}, True)
    assert not footprint(compiled(tmp_path)).uses_reservation


QUEUE = """\
apiVersion: kueue.x-k8s.io/v1beta2
kind: ClusterQueue
metadata: {name: tpus}
spec:
  resourceGroups:
  - coveredResources: [google.com/tpu]
    flavors: [{name: v6e, resources: [{name: google.com/tpu, nominalQuota: ${chips}}]}]
"""


def test_a_clusters_shape_has_its_slices_its_own_pools_and_its_queues(tmp_path):
    kueue = {
        "config_path": '$(ghpc_stage("q.tftpl"))',
        "config_template_vars": {"chips": "$(8 * pool.tpu_chips_per_node)"},
    }
    pool = (
        tpu("4x4")
        | QUEUED
        | {"name": "v6e", "num_slices": 2, "taints": [{"key": "a", "value": True, "effect": "NO_EXECUTE"}]}
    )
    changes = {"cluster": {"enable_pathways_for_tpus": True}, "pool": pool, "apps": {"kueue": kueue}}

    (shape,) = cluster_shapes(compiled(tmp_path, {"q.tftpl": QUEUE}, **changes))

    assert [(each.name, each.max_nodes, each.tpu_topology, each.queued) for each in shape.pools] == [
        ("system", 10, "", False),
        ("cpu-np", 100, "", False),
        ("v6e-0", 4, "4x4", True),
        ("v6e-1", 4, "4x4", True),
    ]
    assert shape.pools[-1].taints == [Taint("a", "true", "NoExecute")]
    (group,) = shape.named("ClusterQueue")["tpus"]["spec"]["resourceGroups"]
    assert group["coveredResources"] == ["google.com/tpu", "cpu", "memory"]
    assert [(each["name"], each["resources"][0]["nominalQuota"]) for each in group["flavors"]] == [
        ("v6e", 32),
        ("pathways-head", 0),
    ]


def test_a_clusters_shape_names_its_networks(tmp_path):
    (shape,) = cluster_shapes(compiled(tmp_path, gpunets=TCPX, pool=A3))

    vpcs = {name: each["spec"]["vpc"] for name, each in shape.named("GKENetworkParamSet").items()}
    assert vpcs == {f"gvnic-{index + 1}": f"gpu-{index}" for index in range(4)}
    assert shape.pools[-1].extra_networks == list(vpcs.values())


RULE = {"name": "open", "allow": [{"protocol": "tcp"}], "ranges": ["10.0.0.0/8"]}
EVERYTHING = {
    "vars": {"deployment_name": "named"},
    "net": {"allowed_ssh_ip_ranges": ["198.51.100.0/24"], "firewall_rules": [RULE]},
    "net2": {
        "network_name": "carved",
        "subnetworks": [
            {"subnet_name": "a", "new_bits": 8},
            {"subnet_name": "b", "new_bits": 4, "subnet_region": "us-west1"},
        ],
    },
    "gpunets": {"network_count": 2, "firewall_rules": [RULE], "ips_per_nat": 1},
    "rdma": {"network_name": "roce", "network_profile": profile("roce")},
    "account": {"name": "nodes", "project_roles": []},
    "policy": {"name": "dense", "workload_policy": {"type": "HIGH_THROUGHPUT"}},
    "cluster": {"name_suffix": "one", "enable_pathways_for_tpus": True},
    "pool": {"machine_type": "n2-standard-4", "num_node_pools": 2},
    "pool2": {"machine_type": "n2-custom-128-262144-ext", "static_node_count": ABSENT, "use": ["cluster"]},
    "files": {"name": "home", "use": ["net2"]},
    "bucket": {"name_prefix": "data", "random_suffix": False},
}
KINDS = {
    "google_compute_address": "address",
    "google_compute_firewall": "firewall rule",
    "google_compute_network": "network",
    "google_compute_resource_policy": "resource policy",
    "google_compute_router": "router",
    "google_compute_subnetwork": "subnet",
    "google_container_cluster": "cluster",
    "google_container_node_pool": "node pool",
    "google_filestore_instance": "Filestore instance",
    "google_service_account": "service account",
    "google_storage_bucket": "bucket",
}


@pytest.mark.slow
def test_derived_names_and_ranges_are_those_of_a_real_plan(tmp_path, sandbox):
    view = View(compiled(tmp_path, **EVERYTHING))
    sandbox.run("clusterplane", "create", "blueprint.yaml", "-l", "IGNORE", cwd=tmp_path)
    for arguments in (["init"], ["plan", "-out=plan"], ["show", "-json", "plan"]):
        printed = sandbox.run("terraform", *arguments, cwd=tmp_path / "named" / "all").stdout
    changes = [each for each in json.loads(printed)["resource_changes"] if each["mode"] == "managed"]
    planned = [(KINDS[each["type"]], each["change"]["after"]) for each in changes if each["type"] in KINDS]

    derived = [(each.kind, each.name.text) for each in view.resources if each.kind in KINDS.values()]
    assert sorted(derived) == sorted((kind, after.get("account_id") or after["name"]) for kind, after in planned)
    ranges = {subnet.name.text: subnet.primary.cidr.text for network in view.networks for subnet in network.subnets}
    assert ranges == {after["name"]: after["ip_cidr_range"] for kind, after in planned if kind == "subnet"}

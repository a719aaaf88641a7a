import json

import pytest

from clusterplane.blueprint import terraform
from clusterplane.findings import Refusal
from support.blueprints import HEADER, blueprint_text, vm

PROVIDERS = "- {id: net, source: modules/test/net}\n- {id: disk, source: modules/test/disk}\n"
TWO_GROUPS = f"""{HEADER}  region: r
  unused: 1
deployment_groups:
- group: first
  modules:
  - {{id: net, source: modules/test/net, outputs: [disks]}}
- group: second
  modules:
  - {{id: vm, source: modules/test/vm, use: [net]}}
"""


def test_use_takes_the_first_scalar_and_prepends_to_lists(workspace):
    assert workspace.settings(blueprint_text(PROVIDERS + "- {id: vm, source: modules/test/vm, use: [net, disk]}")) == {
        "disks": "((flatten([module.disk.disks, flatten([module.net.disks])])))",
        "labels": "((var.labels))",
        "network": "((module.net.network))",
    }


def test_a_setting_beats_use_which_beats_a_var_which_beats_the_modules_id(workspace):
    inputs = dict.fromkeys(["disks", "network", "zone", "name"], "any")
    workspace.add_module("app", inputs=inputs, metadata={"ghpc": {"inject_module_id": "name"}})
    modules = PROVIDERS + "- {id: app, source: modules/test/app, use: [net, disk], settings: {disks: null}}"
    text = blueprint_text(modules, vars="disks: 1\nnetwork: 2\nzone: 3")

    expected = {"disks": None, "network": "((module.net.network))", "zone": "((var.zone))", "name": "app"}
    assert workspace.settings(text) == expected
    assert workspace.settings(text, vars=["name=n"])["name"] == "((var.name))"
    blueprint = workspace.blueprint(text)
    assert [entry.text for entry in blueprint.modules["app"].unused] == ["disk"]
    assert blueprint.used_vars() == {"zone", "labels", "deployment_name"}


def test_labels_are_merged_with_the_users_winning(workspace):
    text = blueprint_text(vm("labels: {role: a}"), vars="labels: {ghpc_blueprint: mine, ñ: ü}")
    blueprint = workspace.blueprint(text, creator="me")
    assert terraform.evaluate(blueprint, blueprint.modules["vm"].settings["labels"]) == {
        "ghpc_blueprint": "mine",
        "ghpc_creator": "me",
        "ghpc_deployment": "dev",
        "role": "a",
        "ñ": "ü",
    }


def test_overrides_replace_vars_by_name_and_the_last_wins(workspace):
    deployment = workspace.write("vars: {a: {y: 2}, b: file, c: file, d: file}", "deployment.yaml")
    overrides = {"vars": ["c=1", "c='3'", "d=1", "e=[a,$(vars.b)]"], "values": {"d": "$(text)"}}
    values = workspace.blueprint(blueprint_text(vars="a: {x: 1}\nb:"), deployment_file=deployment, **overrides).values
    assert [values[name] for name in "abcde"] == [{"y": 2}, "file", "3", "$(text)", ["a", "file"]]


def test_an_output_used_by_a_later_group_is_exported_and_becomes_a_variable(workspace):
    blueprint = workspace.blueprint(TWO_GROUPS)
    first, second = blueprint.groups
    disks = blueprint.modules["vm"].settings["disks"]

    assert [(each.name, each.sensitive) for each in first.modules[0].outputs] == [("disks", False), ("network", True)]
    assert [each.root_name for each in terraform.imports(blueprint, second)] == ["disks_net", "network_net"]
    assert terraform.expression(blueprint, second, disks) == "flatten([var.disks_net])"
    assert terraform.variables(blueprint, second) == ["labels", "region"]
    assert terraform.evaluate(blueprint, disks, {"disks_net": "d"}) == ["d"]
    with pytest.raises(Refusal, match="has not been exported"):
        terraform.evaluate(blueprint, disks)


@pytest.mark.parametrize(
    ("defaults", "own", "flags", "expected"),
    [
        ("", "{type: gcs}", [], ("gcs", {})),
        ("{type: gcs, configuration: {bucket: b}}", "", [], ("gcs", {"bucket": "b", "prefix": "demo/dev/first"})),
        ("{type: gcs, configuration: {prefix: p}}", "", [], ("gcs", {"prefix": "p"})),
        ("{type: local}", "{type: gcs}", [], ("gcs", {"prefix": "demo/dev/first"})),
        (
            "{type: s3, configuration: {a: 1}}",
            "",
            ["bucket=$(x)"],
            ("gcs", {"bucket": "$(x)", "prefix": "demo/dev/first"}),
        ),
        ("{type: gcs}", "", ["type=local", "path=1"], ("local", {"path": "1"})),
    ],
)
def test_a_group_gets_its_backend(workspace, defaults, own, flags, expected):
    text = TWO_GROUPS.replace("first\n", f"first\n  terraform_backend: {own}\n")
    blueprint = workspace.blueprint(f"{text}terraform_backend_defaults: {defaults}", backend_config=flags)
    kind, configuration, _ = blueprint.groups[0].backend
    assert (kind, {name: terraform.evaluate(blueprint, node) for name, node in configuration.items()}) == expected


def test_provider_maps_replace_each_other(workspace):
    defaults = workspace.expanded(TWO_GROUPS)["deployment_groups"][0]["terraform_providers"]
    assert {name: each["configuration"] for name, each in defaults.items()} == {
        name: {"region": "((var.region))"} for name in ("google", "google-beta")
    }
    text = TWO_GROUPS.replace("first\n", "first\n  terraform_providers: {}\n")
    groups = workspace.blueprint(text + "terraform_providers: {a: {source: b/a, version: '1'}}").groups
    assert [list(group.providers) for group in groups] == [[], ["a"]]


def pool(settings, use=""):
    policy = "- {id: policy, source: modules/test/pool, settings: {workload_policy: {accelerator_topology: 2x2x4}}}\n"
    return blueprint_text(policy + f"- {{id: pool, source: modules/test/pool, use: [{use}], settings: {{{settings}}}}}")


@pytest.mark.parametrize(
    ("settings", "use", "count"),
    [
        ("machine_type: ct6e-standard-4t, placement_policy: {tpu_topology: 4x4}", "", 4),
        ("machine_type: v5litepod-16, placement_policy: {tpu_topology: 4x4}", "", 2),
        ("machine_type: tpu7x-standard-4t", "policy", 4),
        ("machine_type: tpu7x-standard-4t, enable_flex_start: true", "policy", None),
        ("machine_type: tpu7x-standard-4t, static_node_count: null", "policy", None),
        ("machine_type: n2-standard-4", "policy", None),
    ],
)
def test_a_tpu_pool_gets_the_node_count_of_its_topology(workspace, settings, use, count):
    assert workspace.settings(pool(settings, use)).get("static_node_count") == count


@pytest.mark.parametrize("topology", ["2x3", "4by4"])
def test_a_topology_must_fill_whole_nodes(workspace, topology):
    text = pool(f"machine_type: ct6e-standard-4t, placement_policy: {{tpu_topology: {topology}}}")
    assert workspace.error(text).rule == "invalid-topology"


def test_machine_configs_describe_the_machine_type(workspace):
    def configs(name):
        return json.loads(workspace.settings(pool(f"machine_type: {name}"))["machine_configs"])

    assert configs("a3-highgpu-8g") == {
        "gpus": {"a3-highgpu-8g": {"count": 8, "type": "nvidia-h100-80gb"}},
        "tpus": {},
        "cpus": {"a3-highgpu-8g": {"count": 208, "memoryMb": 1916928}},
    }
    assert configs("ct6e-standard-8t")["tpus"] == {"ct6e-standard-8t": {"count": 8}}
    assert configs("null") == {"gpus": {}, "tpus": {}, "cpus": {}}


def test_autoscaling_limits_are_turned_into_accelerators(workspace):
    limits = [
        {"autoprovisioning_machine_type": "a3-highgpu-8g"},
        {"autoprovisioning_machine_type": "ct6e-standard-4t", "autoprovisioning_max_count": 8},
        {"autoprovisioning_resource_type": "nvidia-l4"},
        {},
    ]
    settings = workspace.settings(pool(f"cluster_autoscaling: {json.dumps({'limits': limits})}"))
    assert [
        (limit["autoprovisioning_resource_type"], limit.get("autoprovisioning_max_count"))
        for limit in settings["cluster_autoscaling"]["limits"]
    ] == [("nvidia-h100-80gb", 1000), ("ct6e-standard-4t", 8), ("nvidia-l4", None)]
    assert json.loads(settings["machine_mappings_json"])["machine_family_to_label_map"]["g2-standard"] == "nvidia-l4"


@pytest.mark.parametrize("limit", ["n2-standard-4", "a3-highgpu-8g, autoprovisioning_max_count: 12"])
def test_an_autoscaling_limit_needs_whole_machines_with_accelerators(workspace, limit):
    text = pool(f"cluster_autoscaling: {{limits: [{{autoprovisioning_machine_type: {limit}}}]}}")
    assert workspace.error(text).rule == "invalid-autoscaling"

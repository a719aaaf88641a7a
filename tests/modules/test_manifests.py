"""kubectl-apply on a live cluster that another deployment made."""

import json
import random

import pytest

from support.clusters import module, small_cluster, write_blueprint

pytestmark = pytest.mark.slow

AWKWARD_TEXT = "{{ .Values.x }} ${HOME} %{ if }\n--- not a separator\n"
WIDGETS = """\
# An object, ahead of the namespace and the CRD that it needs.
---
{apiVersion: example.com/v1, kind: Widget, metadata: {name: first, namespace: shop}, size: 1000000}
--- # a comment
apiVersion: v1
kind: Namespace
metadata: {name: shop}
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: widgets.example.com}
spec:
  group: example.com
  scope: Namespaced
  names: {kind: Widget, plural: widgets}
  versions:
  - name: v1
    served: true
    storage: true
    schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}
---
"""


def config_map(name, text="x"):
    lines = "".join(f"    {line}\n" for line in text.splitlines())
    return f"apiVersion: v1\nkind: ConfigMap\nmetadata: {{name: {name}}}\ndata:\n  text: |\n{lines}"


def staged(name):
    return f'$(ghpc_stage("{name}"))'


def test_manifests_arrive_intact_and_leave_with_their_module(deployment_of, tmp_path):
    owner = deployment_of(write_blueprint(tmp_path / "owner", *small_cluster(enable_external_dns_endpoint=False)))
    owner.deploy()

    folder = tmp_path / "guest"
    (folder / "more").mkdir(parents=True)
    (folder / "awkward.YAML").write_text(config_map("awkward", AWKWARD_TEXT), encoding="utf-8-sig", newline="\r\n")
    (folder / "widgets.yaml").write_text(WIDGETS)
    (folder / "more/plain.yml").write_text(config_map("plain"), encoding="utf-8-sig")
    (folder / "more/filled.yaml.tftpl").write_text(config_map("filled", "${word}"))
    (folder / "more/notes.txt").write_text("not a manifest")
    found = module("found", "scheduler/pre-existing-gke-cluster", cluster_name="small")
    manifests = [
        {"source": staged("awkward.YAML")},
        {"source": staged("widgets.yaml")},
        {"source": staged("more"), "template_vars": {"word": "rendered"}, "namespace": "shop"},
        {"content": config_map("inline")},
        {"content": config_map("disabled"), "enable": False},
    ]
    accounts = {"default": {"namespace": "default", "gcp_service_account_email": "jobs@example.com"}}
    add_ons = module(
        "add-ons", "management/kubectl-apply", "found", apply_manifests=manifests, service_account_annotations=accounts
    )
    guest = deployment_of(write_blueprint(folder, found, add_ons, name="guest"), project_id=owner.project)
    guest.deploy()

    assert texts(owner, "default") == {"awkward": AWKWARD_TEXT, "inline": "x\n"}
    assert texts(owner, "shop") == {"plain": "x\n", "filled": "rendered\n"}
    assert owner.objects("widgets", "-n", "shop")["first"]["size"] == 1_000_000
    assert "jobs@example.com" in owner.objects("serviceaccounts")["default"]["metadata"]["annotations"].values()
    state = json.loads(guest.terraform("state", "pull").stdout)
    assert "google_client_config" not in {resource["type"] for resource in state["resources"]}

    # As after an apply that was killed before it saved its state.
    guest.terraform("state", "rm", 'module.add-ons.module.objects["widgets.yaml"].helm_release.this')
    guest.terraform("apply", "-auto-approve")

    write_blueprint(folder, found, name="guest")
    guest.deploy()
    assert texts(owner, "default") == texts(owner, "shop") == owner.objects("widgets", "-A") == {}


def test_a_manifest_too_large_for_helm_is_refused_at_plan_time(deployment_of, tmp_path):
    (tmp_path / "large.yaml").write_text(config_map("large", random.Random(0).randbytes(450_000).hex()))
    add_ons = module(
        "add-ons", "management/kubectl-apply", "cluster", apply_manifests=[{"source": staged("large.yaml")}]
    )
    deployment = deployment_of(write_blueprint(tmp_path, *small_cluster(), add_ons))

    refused = deployment.deploy(check=False)

    assert "large.yaml is too large" in refused.stderr
    assert deployment.resources() == {}


@pytest.mark.exhaustive
def test_objects_follow_a_replaced_cluster_and_a_lost_one_can_be_destroyed(deployment_of, sandbox, tmp_path):
    add_ons = module(
        "add-ons", "management/kubectl-apply", "cluster", apply_manifests=[{"content": config_map("kept")}]
    )
    deployment = deployment_of(write_blueprint(tmp_path, *small_cluster(), add_ons))
    deployment.deploy()

    write_blueprint(tmp_path, *small_cluster(enable_dataplane_v2=True), add_ons)
    deployment.deploy()
    assert deployment.cluster["networkConfig"]["datapathProvider"] == "ADVANCED_DATAPATH"
    assert list(deployment.pools) == ["system"]
    assert texts(deployment, "default") == {"kept": "x\n"}

    sandbox.ok("DELETE", f"container/v1/projects/{deployment.project}/locations/us-central1/clusters/small")
    deployment.destroy()
    assert deployment.resources() == {}


def texts(deployment, namespace):
    maps = deployment.objects("configmaps", "-n", namespace)
    return {name: each["data"]["text"] for name, each in maps.items() if "text" in each["data"]}

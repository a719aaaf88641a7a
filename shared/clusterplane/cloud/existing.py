"""Whether a resource that Terraform plans to create is already there, and under which id it can be imported."""

from collections.abc import Mapping
from typing import Any

from clusterplane.cloud import rest
from clusterplane.findings import Refusal

_GLOBAL = "projects/{project}/global/"
_REGIONAL = "projects/{project}/regions/{region}/"
_ZONAL = "projects/{project}/zones/{zone}/"
_LOCATED = "projects/{project}/locations/{location}/"
_VERSIONS = {"compute": "compute/v1", "storage": "storage/v1/b"}
# Type -> its API, and its id as made from its attributes, which is also its path there.
_IDS = {
    "google_compute_address": ("compute", _REGIONAL + "addresses/{name}"),
    "google_compute_disk": ("compute", _ZONAL + "disks/{name}"),
    "google_compute_firewall": ("compute", _GLOBAL + "firewalls/{name}"),
    "google_compute_global_address": ("compute", _GLOBAL + "addresses/{name}"),
    "google_compute_instance": ("compute", _ZONAL + "instances/{name}"),
    "google_compute_instance_template": ("compute", _GLOBAL + "instanceTemplates/{name}"),
    "google_compute_network": ("compute", _GLOBAL + "networks/{name}"),
    "google_compute_resource_policy": ("compute", _REGIONAL + "resourcePolicies/{name}"),
    "google_compute_router": ("compute", _REGIONAL + "routers/{name}"),
    "google_compute_subnetwork": ("compute", _REGIONAL + "subnetworks/{name}"),
    "google_container_cluster": ("container", _LOCATED + "clusters/{name}"),
    "google_container_node_pool": ("container", _LOCATED + "clusters/{cluster}/nodePools/{name}"),
    "google_filestore_instance": ("file", _LOCATED + "instances/{name}"),
    "google_secret_manager_secret": ("secretmanager", "projects/{project}/secrets/{secret_id}"),
    "google_service_account": (
        "iam",
        "projects/{project}/serviceAccounts/{account_id}@{project}.iam.gserviceaccount.com",
    ),
}


def import_id(resource_type: str, planned: Mapping[str, Any]) -> str | None:
    """None if it does not exist, or is broken. Raises KeyError if its type, or a part of its name, is not known."""
    known = {name: value for name, value in planned.items() if value}
    if resource_type == "google_compute_router_nat":
        router = (_REGIONAL + "routers/{router}").format_map(known)
        found = any(nat["name"] == known["name"] for nat in _get("compute", router).get("nats", ()))
        return f"{router}/{known['name']}" if found else None
    if resource_type == "google_project_iam_member":
        grant = "{project} {role} {member}".format_map(known)
        policy = rest.call("cloudresourcemanager", f"v1/projects/{known['project']}:getIamPolicy", body={})
        held = [each["members"] for each in policy.get("bindings", ()) if each["role"] == known["role"]]
        return grant if any(known["member"] in members for members in held) else None
    if resource_type == "google_storage_bucket":
        return "{project}/{name}".format_map(known) if _get("storage", known["name"]) else None
    api, template = _IDS[resource_type]
    resource = _get(api, template.format_map(known))
    is_broken_pool = resource_type == "google_container_node_pool" and resource.get("status") == "ERROR"
    return template.format_map(known) if resource and not is_broken_pool else None


def _get(api: str, path: str) -> dict[str, Any]:
    try:
        return rest.call(api, f"{_VERSIONS.get(api, 'v1')}/{path}")
    except Refusal:
        return {}

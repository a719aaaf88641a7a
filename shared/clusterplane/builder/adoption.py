"""Finds what a killed build created but never got to record, and has Terraform import it.

Terraform saves its state only now and then, so a kill loses recent and unfinished work. Left alone, those
resources would block the next apply and outlive a destroy.
"""

import contextlib
import re
from collections.abc import Collection, Mapping

from clusterplane.blueprint.hcl.text import literal
from clusterplane.cloud import compute
from clusterplane.deployment import plans
from clusterplane.deployment.failures import Failed
from clusterplane.deployment.state import NODE_POOL
from clusterplane.deployment.terraform import SavedPlan, Terraform

_GLOBAL = "projects/{project}/global/%s/{name}"
_REGIONAL = "projects/{project}/regions/{region}/%s/{name}"
_ZONAL = "projects/{project}/zones/{zone}/%s/{name}"
# How each type's import id is made from its planned attributes.
IMPORT_IDS = {
    "google_compute_address": _REGIONAL % "addresses",
    "google_compute_disk": _ZONAL % "disks",
    "google_compute_firewall": _GLOBAL % "firewalls",
    "google_compute_global_address": _GLOBAL % "addresses",
    "google_compute_instance": _ZONAL % "instances",
    "google_compute_instance_template": _GLOBAL % "instanceTemplates",
    "google_compute_network": _GLOBAL % "networks",
    "google_compute_resource_policy": _REGIONAL % "resourcePolicies",
    "google_compute_router": _REGIONAL % "routers",
    "google_compute_router_nat": "{project}/{region}/{router}/{name}",
    "google_compute_subnetwork": _REGIONAL % "subnetworks",
    "google_container_cluster": "projects/{project}/locations/{location}/clusters/{name}",
    "google_container_node_pool": "{cluster}/nodePools/{name}",
    "google_filestore_instance": "projects/{project}/locations/{location}/instances/{name}",
    "google_project_iam_member": "{project} {role} {member}",
    "google_secret_manager_secret": "projects/{project}/secrets/{secret_id}",
    "google_service_account": "projects/{project}/serviceAccounts/{account_id}@{project}.iam.gserviceaccount.com",
    "google_storage_bucket": "{project}/{name}",
    "helm_release": "{namespace}/{name}",
}


def adopt(terraform: Terraform, suspects: Collection[str]) -> list[str]:
    """Leave an import block in the group's folder for each suspect that exists, and return their addresses.

    Importing one resource can reveal the id of the next, so this plans until nothing new turns up.
    """
    untried, imports, newest = set(suspects), dict[str, str](), dict[str, str]()
    while True:
        _write(terraform, imports)
        try:
            plan = terraform.plan()
        except Failed as failed:
            said = " ".join(f"{failure.address} {failure.message}" for failure in failed.failures).replace('\\"', '"')
            named = {address for address in imports if re.search(rf"{re.escape(address)}(?![\w\[])", said)}
            rejected = named or imports.keys() & newest.keys()
            if not rejected:
                # The configuration cannot be planned as it is, which must not stand in a destroy's way.
                _write(terraform, {})
                return []
        else:
            # What the dead build made fits its configuration. One that would have to be replaced is someone else's.
            rejected = {change.address for change in plan.changes if change.destructive} & imports.keys()
            newest = _import_ids(plan, untried)
            if not (rejected or newest):
                return sorted(imports)
            untried -= newest.keys()
            imports |= newest
        imports = {address: name for address, name in imports.items() if address not in rejected}


def _import_ids(plan: SavedPlan, suspects: Collection[str]) -> dict[str, str]:
    found = {}
    for entry in plans.resource_changes(plan.shown):
        if entry["address"] in suspects and plans.action_of(entry) == "create":
            known = {name: value for name, value in entry["change"]["after"].items() if value}
            with contextlib.suppress(KeyError):
                name = IMPORT_IDS[entry["type"]].format_map(known)
                # A broken pool is not worth having. Applying clears it away.
                if entry["type"] != NODE_POOL or not compute.breakage(name):
                    found[entry["address"]] = name
    return found


def _write(terraform: Terraform, imports: Mapping[str, str]) -> None:
    blocks = [f"import {{\n  to = {address}\n  id = {literal(name)}\n}}\n" for address, name in imports.items()]
    (terraform.directory / "adopted.tf").write_text("\n".join(blocks), encoding="utf-8")

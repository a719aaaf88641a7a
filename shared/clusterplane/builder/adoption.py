"""Finds what a killed build created but never got to record, and has Terraform import it.

Terraform saves its state only now and then, so a kill loses recent and unfinished work. Left alone, those
resources would block the next apply and outlive a destroy.
"""

import contextlib
import json
from collections.abc import Collection, Mapping

from clusterplane.blueprint.hcl.text import literal
from clusterplane.cloud import existing
from clusterplane.deployment import plans
from clusterplane.deployment.failures import Failed
from clusterplane.deployment.terraform import SavedPlan, Terraform
from clusterplane.findings import Refusal


def adopt(terraform: Terraform, suspects: Collection[str]) -> list[str]:
    """Leave an import block in the group's folder for each suspect that exists, and return their addresses.

    Importing one resource can reveal the name of the next, so this plans until nothing new turns up.
    """
    unchecked, imports, newest = set(suspects), dict[str, str](), dict[str, str]()
    while True:
        _write(terraform, imports)
        try:
            plan = terraform.plan()
        except Failed as failed:
            if not imports:
                return []  # A configuration that cannot be planned must not stand in a destroy's way.
            named = {each for each in imports if json.dumps(each, ensure_ascii=False) in failed.message}
            rejected = named or imports.keys() & newest.keys() or set(imports)
        else:
            # What the dead build made fits its configuration. One that would have to be replaced is someone else's.
            rejected = imports.keys() & {change.address for change in plan.changes if change.destructive}
            newest = _in_the_cloud(plan, unchecked) or _releases(plan, unchecked)
            if not (rejected or newest):
                return sorted(imports)
            imports |= newest
        imports = {address: name for address, name in imports.items() if address not in rejected}


def _in_the_cloud(plan: SavedPlan, unchecked: set[str]) -> dict[str, str]:
    found = {}
    for entry in plans.resource_changes(plan.shown):
        if entry["address"] in unchecked and plans.action_of(entry) == "create":
            with contextlib.suppress(KeyError, Refusal):
                if name := existing.import_id(entry["type"], entry["change"]["after"]):
                    found[entry["address"]] = name
                unchecked.remove(entry["address"])
    return found


def _releases(plan: SavedPlan, unchecked: set[str]) -> dict[str, str]:
    """Only trying to import a Helm release tells whether it exists."""
    created = [entry for entry in plans.resource_changes(plan.shown) if plans.action_of(entry) == "create"]
    if any(entry["type"] == "google_container_cluster" for entry in created):
        return {}
    found = {
        entry["address"]: f"{after.get('namespace') or 'default'}/{after['name']}"
        for entry in created
        if entry["type"] == "helm_release" and entry["address"] in unchecked
        if (after := entry["change"]["after"]).get("name")
    }
    unchecked -= found.keys()
    return found


def _write(terraform: Terraform, imports: Mapping[str, str]) -> None:
    blocks = [f"import {{\n  to = {address}\n  id = {literal(name)}\n}}\n" for address, name in imports.items()]
    (terraform.directory / "adopted.tf").write_text("\n".join(blocks), encoding="utf-8")

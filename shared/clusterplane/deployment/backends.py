"""Where each group's Terraform state is kept."""

import json
import posixpath
from typing import Any

from clusterplane.blueprint import terraform
from clusterplane.blueprint.model import Backend, Blueprint, Group
from clusterplane.blueprint.nodes import Node


def with_state_bucket(blueprint: Blueprint, bucket: str) -> Blueprint:
    """The blueprint with every group that names no backend keeping its state in the bucket."""

    def stored(group: Group) -> Group:
        if group.kind == "packer" or (group.backend and group.backend.type):
            return group
        values = {"bucket": bucket, "prefix": f"{blueprint.name}/{blueprint.deployment_name}/{group.name}"}
        nodes = {name: Node(value, group.position) for name, value in values.items()}
        return group._replace(backend=Backend("gcs", nodes, group.position))

    return blueprint._replace(groups=[stored(group) for group in blueprint.groups])


def configuration(blueprint: Blueprint, backend: Backend) -> dict[str, Any]:
    return {name: terraform.evaluate(blueprint, node) for name, node in sorted(backend.configuration.items())}


def state_location(blueprint: Blueprint, group: Group) -> str:
    """`gs://BUCKET/PREFIX`, `local`, or another backend's type and settings."""
    if not (group.backend and group.backend.type):
        return "local"
    values = configuration(blueprint, group.backend)
    if group.backend.type != "gcs":
        return f"{group.backend.type}:{json.dumps(values)}"
    # Terraform cleans the prefix as a path, so `a//b` and `a/b` are one state.
    prefix = posixpath.normpath(f"/{values.get('prefix') or ''}").strip("/")
    return f"gs://{values.get('bucket', '')}/{prefix}".rstrip("/")


def state_locations(blueprint: Blueprint, state_bucket: str) -> dict[str, str]:
    """Where a build would keep the state of each Terraform group."""
    stored = with_state_bucket(blueprint, state_bucket)
    return {group.name: state_location(stored, group) for group in stored.groups if group.kind == "terraform"}

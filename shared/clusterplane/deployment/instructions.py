"""How to deploy and destroy a deployment folder by hand."""

import shlex

from clusterplane.blueprint.model import Blueprint, Group
from clusterplane.deployment import handover
from clusterplane.deployment.layout import Folder


def text(folder: Folder, blueprint: Blueprint) -> str:
    path = shlex.quote(str(folder.path))
    lines = ["To deploy:", "", f"  clusterplane deploy {path}", "", "Or by hand, in this order:", ""]
    for group in blueprint.groups:
        lines += [f"  {command}" for command in _deploy_commands(folder, blueprint, group)] + [""]
    lines += ["To destroy:", "", f"  clusterplane destroy {path}", "", "Or by hand, in this order:", ""]
    for group in reversed(blueprint.groups):
        directory = shlex.quote(str(folder.working_directory(group)))
        if group.kind == "terraform":
            lines.append(f"  terraform -chdir={directory} destroy")
        else:
            lines.append(f"  # Delete the images that the manifest in {directory} names.")
    return "\n".join(lines) + "\n"


def _deploy_commands(folder: Folder, blueprint: Blueprint, group: Group) -> list[str]:
    group_path = shlex.quote(str(folder.path / group.name))
    commands = [f"clusterplane import-inputs {group_path}"] if handover.needs(blueprint, group) else []
    if group.kind == "packer":
        directory = shlex.quote(str(folder.working_directory(group)))
        return [*commands, f"(cd {directory} && packer init . && packer validate . && packer build .)"]
    commands += [f"terraform -chdir={group_path} {verb}" for verb in ("init", "validate", "apply")]
    if any(module.outputs for module in group.modules):
        commands.append(f"clusterplane export-outputs {group_path}")
    return commands

"""The names that the Slurm modules and vm-instance derive."""

import re
from collections.abc import Callable

from clusterplane.checks.fields import Field, joined
from clusterplane.checks.view.settings import Settings

V5, V6 = "schedmd-slurm-gcp-v5-", "schedmd-slurm-gcp-v6-"
CONTROLLERS = (f"{V5}controller", f"{V6}controller")
PARTITIONS = (f"{V5}partition", f"{V6}partition")
NODESETS = (f"{V5}node-group", f"{V6}nodeset")
LOGINS = (f"{V5}login", f"{V6}login")


def cluster_name(settings: Settings) -> Field:
    derived = _rewritten(settings["deployment_name"], lambda name: re.sub(r"^[^a-z]+|[^a-z0-9]", "", name.lower())[:10])
    return settings["slurm_cluster_name"].otherwise(derived)


def nodeset_name(settings: Settings) -> Field:
    if settings.kind.startswith(V5):
        return settings["name"]
    return _rewritten(settings["name"], lambda name: re.sub(r"[^a-z0-9]", "", name.lower())[:14])


def login_name(settings: Settings) -> Field:
    """Of a v6 login module. A v5 one is named after a hash of its id, which cannot be wrong."""
    return _rewritten(settings["name_prefix"], lambda name: name.lower().replace("_", "-"))


def controller_name(settings: Settings) -> Field:
    return joined(cluster_name(settings), "-controller")


def vm_names(settings: Settings) -> list[Field]:
    """Of a vm-instance module: the first, which any collision involves, and the last, which is the longest."""
    deployment, prefix = settings["deployment_name"], settings["name_prefix"]
    if prefix.is_set and settings["add_deployment_name_before_prefix"].is_true:
        prefix = prefix.derive(joined(deployment, "-", prefix).value, deployment)
    stem = _rewritten(prefix.otherwise(deployment), lambda name: name.replace("_", "-"))
    count = settings["instance_count"].number
    return [joined(stem, f"-{index}") for index in sorted({0, (count or 1) - 1}) if count != 0]


def _rewritten(name: Field, rewrite: Callable[[str], str]) -> Field:
    return name.derive(rewrite(name.text)) if name.text else name

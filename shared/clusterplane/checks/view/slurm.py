"""The names that the Slurm modules and vm-instance derive."""

import re

from clusterplane.checks.fields import Field, joined
from clusterplane.checks.view.settings import Settings

V5, V6 = "schedmd-slurm-gcp-v5-", "schedmd-slurm-gcp-v6-"
CONTROLLERS = (f"{V5}controller", f"{V6}controller")
PARTITIONS = (f"{V5}partition", f"{V6}partition")
NODESETS = (f"{V5}node-group", f"{V6}nodeset")
LOGINS = (f"{V5}login", f"{V6}login")


def cluster_name(settings: Settings) -> Field:
    deployment = settings["deployment_name"]
    derived = (
        deployment.derive(re.sub(r"^[^a-z]+|[^a-z0-9]", "", deployment.text.lower())[:10])
        if deployment.text
        else deployment
    )
    return settings["slurm_cluster_name"].otherwise(derived)


def nodeset_name(settings: Settings) -> Field:
    name = settings["name"]
    is_shortened = name.text and settings.kind.startswith(V6)
    return name.derive(re.sub(r"[^a-z0-9]", "", (name.text or "").lower())[:14]) if is_shortened else name


def login_name(settings: Settings) -> Field:
    """Of a v6 login module. A v5 one is named after a hash of its id, which cannot be wrong."""
    prefix = settings["name_prefix"]
    return prefix.derive(prefix.text.lower().replace("_", "-")) if prefix.text else prefix


def controller_name(settings: Settings) -> Field:
    return joined(cluster_name(settings), "-controller")


def vm_names(settings: Settings) -> list[Field]:
    """Of a vm-instance module: the first, which any collision involves, and the last, which is the longest."""
    deployment, prefix = settings["deployment_name"], settings["name_prefix"]
    is_joined = prefix.is_set and settings["add_deployment_name_before_prefix"].is_true
    stem = (
        prefix.derive(joined(deployment, "-", prefix).value, deployment) if is_joined else prefix.otherwise(deployment)
    )
    stem = stem.derive(stem.text.replace("_", "-")) if stem.text else stem
    count = settings["instance_count"].number
    return [joined(stem, f"-{index}") for index in sorted({0, (count or 1) - 1}) if count != 0]

"""GKE versions against what the hardware and the consumption model need, and release channels."""

from collections.abc import Iterator

from clusterplane.checks.fields import error, warning
from clusterplane.checks.view.blueprint import View
from clusterplane.checks.view.pools import Pool
from clusterplane.findings import Finding
from clusterplane.hardware import versions


def check(view: View) -> Iterator[Finding]:
    for pool in view.pools:
        yield from _version(pool)
    for cluster in view.clusters:
        channel = cluster.settings["release_channel"]
        for pool in cluster.pools if channel.text not in (None, "UNSPECIFIED") else ():
            upgrade = pool.settings["auto_upgrade"]
            if upgrade.is_false:
                message = f"{pool} has auto_upgrade off, which release channel {channel} does not allow."
                yield error(
                    "auto-upgrade", message, "Set `auto_upgrade: true` on the pool.", upgrade, channel, pool.heading
                )


def _version(pool: Pool) -> Iterator[Finding]:
    given, machine, flex_start = pool.version, pool.machine, pool.settings["enable_flex_start"]
    version = versions.parse(given.text or "")
    if version is None:
        return
    needs = [("Flex Start", [versions.FLEX_START_MINIMUM], flex_start)] if flex_start.is_true else []
    if machine:
        needs.append((machine.name, list(machine.gke_minimums), pool.machine_type))
    if machine and machine.gke_minimum_autoscaled and pool.is_autoscaled:
        needs.append(
            (f"{machine.name} with Flex Start or autoscaling", [machine.gke_minimum_autoscaled], pool.machine_type)
        )
    if machine and machine.gke_minimum_rdma and any(nic.is_rdma for nic in pool.nics):
        needs.append((f"{machine.name} with RDMA", [machine.gke_minimum_rdma], pool.machine_type))
    unmet = [
        (floor, what, cause) for what, floors, cause in needs if (floor := versions.unmet_minimum(version, floors))
    ]
    hint = "Raise the cluster's version_prefix or min_master_version."
    if unmet:
        floor, what, cause = max(unmet, key=lambda need: versions.parse(need[0]) or ())
        yield error(
            "gke-version", f"{what} needs GKE {floor} or later, and the version is {given}.", hint, given, cause
        )
    elif machine and machine.gke_advised and versions.is_below(version, machine.gke_advised):
        message = f"{machine.name} may need GKE {machine.gke_advised} or later, and the version is {given}."
        yield warning("gke-version-advised", message, hint, given, pool.machine_type)

"""Puts a configuration into effect on the controller. One that slurmctld refuses leaves the earlier one running."""

import logging
import shutil
import time
from typing import Dict, Iterator, Optional, Set

from slurm_agent import backoff, conf, config, reconcile, slurm, system
from slurm_agent.compute import Compute
from slurm_agent.config import Config, Nodeset
from vm_boot import gce

REFUSED = system.HOME / "refused.json"
START_SECONDS = 30

# Debian's slurmctld stops answering for ten seconds over each name that does not resolve, such as that of a node whose
# VM was never made. So it gets an /etc/hosts of its own, in which every node is at an address that refuses at once.
# A node that boots reports its real address.
HOSTS = system.HOME / "hosts"
NOWHERE = "127.0.0.2"


def prepare(cluster: Config) -> None:
    user = conf.parameters(cluster)["SlurmUser"]
    for file in (backoff.FILE, system.LOGS / "agent.log"):
        file.parent.mkdir(parents=True, exist_ok=True)
        file.touch()
        shutil.chown(str(file.parent), user)
        shutil.chown(str(file), user)


def tick(address: str) -> None:
    try:
        wanted = config.fetch(address)
        if not config.IN_USE.exists() or (wanted.reconfigure and _is_new(wanted)):
            apply(wanted)
    except (gce.ApiError, system.AgentError) as error:  # idle VMs must be deleted all the same
        logging.error("the configuration was not updated: %s", error)
    if config.IN_USE.exists():
        reconcile.reconcile(config.load())


def apply(wanted: Config) -> None:
    with system.locked(system.HOME / "apply.lock"):
        earlier = config.load() if config.IN_USE.exists() else None
        files = _files(wanted)
        if earlier:  # down requeues their jobs, which a restart without them would kill
            slurm.set_state(sorted(_names(earlier) - _names(wanted)), "down", "removed from the blueprint")
        try:
            _restart_with(wanted, files)
        except system.AgentError:
            system.write(REFUSED, config.dump(wanted))
            if earlier:
                _restart_with(earlier, _files(earlier))
            raise
        if earlier and earlier != wanted:
            slurm.retire(_outdated(earlier, wanted), "its settings changed")
            with backoff.records() as records:
                records.clear()
        system.run("scontrol", "reconfigure")  # sends the new files to the nodes


def _is_new(wanted: Config) -> bool:
    return all(wanted != config.parse(path.read_bytes()) for path in (config.IN_USE, REFUSED) if path.exists())


def _names(cluster: Config) -> Set[str]:
    return {node for nodeset in cluster.nodesets.values() for node in nodeset.nodes}


def _files(cluster: Config) -> Dict[str, str]:
    compute = Compute(cluster)
    types = {nodeset.machine_type for nodeset in cluster.nodesets.values()}
    return conf.files(cluster, {name: compute.machine_type(name) for name in types})


def _restart_with(cluster: Config, files: Dict[str, str]) -> None:
    """Adding or removing nodes takes a restart. Jobs keep running through it."""
    for name, text in files.items():
        system.write(system.SLURM_ETC / name, text)
    nodes = "".join(f"{NOWHERE} {name}\n" for name in sorted(_names(cluster)))
    system.write(HOSTS, f"{(system.ROOT / 'etc/hosts').read_text()}\n{nodes}")
    system.write(config.IN_USE, config.dump(cluster))
    system.restart("slurmctld")
    deadline = time.time() + START_SECONDS
    while True:
        try:
            slurm.nodes()
            return
        except system.AgentError as error:
            # scontrol reads slurm.conf too, so a mistake in it need not be waited out.
            if "configuration file" in str(error) or time.time() > deadline:
                raise system.AgentError(f"slurmctld did not start; see `journalctl -u slurmctld`. {error}") from None
        time.sleep(1)


def _outdated(earlier: Config, wanted: Config) -> Iterator[str]:
    """The running nodes whose VMs were made from other settings."""
    for node in slurm.nodes().values():
        name = config.nodeset_name(node.name)
        now = wanted.nodesets.get(name)
        changed = now and now.replace_on_change and _vm_settings(now) != _vm_settings(earlier.nodesets.get(name))
        if changed and not node.is_off and not node.is_drained_by_hand:
            yield node.name


def _vm_settings(nodeset: Optional[Nodeset]) -> object:
    return nodeset and (nodeset.template, nodeset.runners, nodeset.zones)

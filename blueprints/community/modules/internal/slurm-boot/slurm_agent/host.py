"""Turns a booting VM into a controller, a login node or a compute node, and keeps it up to date."""

import base64
import os
import shlex
import shutil
import sys
from pathlib import Path
from typing import Tuple

from slurm_agent import conf, config, controller, slurm, system
from slurm_agent.config import Config, Host, Runners
from vm_boot import gce, runners

SLURM_COMMANDS = ("resume", "resume-failed", "suspend", "job-ended")
COMMANDS = (*SLURM_COMMANDS, "tick", "reconfigure")
# Slurm and systemd start those with an environment of their own.
KEPT_VARIABLES = ("PATH", "SLURM_CONF", "VM_ROOT", "CLUSTERPLANE_API_GATEWAY", "GCE_METADATA_HOST")

DAEMON = """\
Restart=always
RestartSec=5
LimitNOFILE=131072
LimitMEMLOCK=infinity
LimitSTACK=infinity
TasksMax=infinity"""

KNOWN_NODES = system.HOME / "known-nodes"


def boot(host: Host) -> None:
    cluster = gce.patiently(lambda: config.fetch(host.config))
    runners.run_all(_runners(host, cluster))
    _require_slurm((23, 11) if cluster.native_auth else (21, 8))
    _install_key(cluster)
    _write_commands()
    system.LOGS.mkdir(parents=True, exist_ok=True)
    if host.role == "controller":
        controller.prepare(cluster)
        user, hosts = conf.parameters(cluster)["SlurmUser"], f"BindReadOnlyPaths={controller.HOSTS}:/etc/hosts"
        _define_daemon("slurmctld", "-D", f"User={user}", "RuntimeDirectory=slurmctld", hosts)
    else:
        system.write(config.IN_USE, config.dump(cluster))
        _join(host, cluster)
    _start_ticking()  # first, so that a corrected blueprint can rescue a controller whose configuration is refused
    if host.role == "controller":
        gce.patiently(lambda: controller.apply(cluster))


def tick(host: Host) -> None:
    if host.role == "controller":
        controller.tick(host.config)
    elif host.role == "compute":
        _restart_if_nodes_changed()
    elif host.follow_changes:
        cluster = config.fetch(host.config)
        if cluster.login_mounts != config.load().login_mounts:
            runners.run_all(cluster.login_mounts)
            system.write(config.IN_USE, config.dump(cluster))


def _runners(host: Host, cluster: Config) -> Runners:
    if host.role == "controller":
        return cluster.controller_runners
    if host.role == "compute":
        return cluster.nodesets[host.nodeset].runners
    own = {"type": "shell", "destination": "startup_script", "content": host.startup_script}
    return [*cluster.login_mounts, *cluster.login_runners, {**own, "timeout": str(cluster.login_timeout)}]


def _require_slurm(oldest: Tuple[int, int]) -> None:
    found = slurm.version()
    if found < oldest:
        raise system.AgentError(
            "this image has Slurm {}.{:02}, and the cluster needs {}.{:02} or later. ".format(*found, *oldest)
            + "Choose a newer instance_image; enable_slurm_auth alone needs 23.11."
        )


def _install_key(cluster: Config) -> None:
    secret = gce.patiently(lambda: gce.call("GET", f"{gce.endpoint('secretmanager')}/v1/{cluster.key}:access"))
    key = base64.b64decode(secret["payload"]["data"]).decode()
    if cluster.native_auth:
        system.write(system.SLURM_ETC / "slurm.key", key, 0o600)
        shutil.chown(str(system.SLURM_ETC / "slurm.key"), conf.parameters(cluster)["SlurmUser"])
    else:
        # In place of the one that the package made up, which differs from host to host.
        path = system.ROOT / "etc/munge/munge.key"
        system.write(path, key, 0o400)
        shutil.chown(str(path), path.parent.owner())
        system.restart("munge")


def _write_commands() -> None:
    exports = [f"export {name}={shlex.quote(os.environ[name])}" for name in KEPT_VARIABLES if name in os.environ]
    for command in COMMANDS:
        log = f" >>{system.LOGS}/agent.log 2>&1" if command in SLURM_COMMANDS else ""
        call = f'cd {system.HOME} && exec {sys.executable} -m slurm_agent {command} "$@"{log}'
        system.write(system.COMMANDS / command, "\n".join(["#!/bin/sh", *exports, call, ""]), 0o755)


def _join(host: Host, cluster: Config) -> None:
    """Other hosts have no slurm.conf of their own: they ask the controller for it."""
    server = conf.controller_endpoint(cluster)
    if host.role == "compute":
        arguments = f"-D -N {gce.metadata('instance/name')} --conf-server {server}"
        _define_daemon("slurmd", arguments, "Delegate=yes\nKillMode=process")
        system.restart("slurmd")
    elif cluster.native_auth:
        _define_daemon("sackd", f"--conf-server {server}", "User=slurm\nRuntimeDirectory=slurm")
        system.restart("sackd")
    else:
        environment = system.ROOT / "etc/environment"
        lines = environment.read_text().splitlines() if environment.exists() else []
        others = [line for line in lines if not line.startswith("SLURM_CONF_SERVER=")]
        system.write(environment, "\n".join([*others, f"SLURM_CONF_SERVER={server}", ""]))


def _define_daemon(name: str, arguments: str, *settings: str) -> None:
    system.define_unit(
        f"{name}.service", Service="\n".join([f"ExecStart={system.program(name)} {arguments}", DAEMON, *settings])
    )


def _start_ticking() -> None:
    system.define_unit("slurm-agent.service", Service=f"Type=oneshot\nExecStart={system.COMMANDS / 'tick'}")
    system.define_unit("slurm-agent.timer", Timer="OnActiveSec=30\nOnUnitInactiveSec=60\nAccuracySec=5")
    system.restart("slurm-agent.timer")


def _restart_if_nodes_changed() -> None:
    """slurmd learns of new nodes only when it starts. Its jobs keep running."""
    pushed = Path(conf.parameters(config.load())["SlurmdSpoolDir"], "conf-cache/slurm.conf")
    if not pushed.exists():
        return
    nodes = "".join(line for line in pushed.read_text().splitlines(keepends=True) if line.startswith("NodeName="))
    if KNOWN_NODES.exists() and KNOWN_NODES.read_text() != nodes:
        system.restart("slurmd")
    system.write(KNOWN_NODES, nodes)

"""What a pod needs to use its node's fast network: GPUDirect-TCPX on A3 High, and RDMA on H4D."""

import json
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from clusterplane.workloads.fit import Fit
from clusterplane.workloads.shape import ClusterShape, Manifest, Pool

TCPX_SIDECAR = "tcpx-daemon"
TCPX_IMAGE = "us-docker.pkg.dev/gce-ai-infra/gpudirect-tcpx/tcpgpudmarxd-dev"
# The installer's version -> the sidecar's that goes with it, and NCCL's algorithms. The first is the default.
TCPX_RELEASES = {"v3.1.9": ("v2.0.12", "Ring"), "v3.1.12": ("v2.0.15", "Ring,Tree")}
FABRICS = {"tcpx": "GPUDirect-TCPX", "tcpxo": "GPUDirect-TCPXO", "roce": "GPUDirect RDMA", "falcon": "RDMA"}
LIBRARIES = "/usr/local/nvidia/lib64"

_NCCL = {
    "SOCKET_IFNAME": "eth0",
    "PROTO": "Simple",
    "CROSS_NIC": "0",
    "NET_GDR_LEVEL": "PIX",
    "P2P_PXN_LEVEL": "0",
    "DYNAMIC_CHUNK_SIZE": "524288",
    "P2P_NET_CHUNKSIZE": "524288",
    "P2P_PCI_CHUNKSIZE": "524288",
    "P2P_NVL_CHUNKSIZE": "1048576",
    "BUFFSIZE": "4194304",
    "NSOCKS_PERTHREAD": "4",
    "SOCKET_NTHREADS": "1",
    "GPUDIRECTTCPX_SOCKET_IFNAME": "eth1,eth2,eth3,eth4",
    "GPUDIRECTTCPX_CTRL_DEV": "eth0",
    "GPUDIRECTTCPX_PROGRAM_FLOW_STEERING_WAIT_MICROS": "500000",
    "GPUDIRECTTCPX_TX_BINDINGS": "eth1:8-21,112-125;eth2:8-21,112-125;eth3:60-73,164-177;eth4:60-73,164-177",
    "GPUDIRECTTCPX_RX_BINDINGS": "eth1:22-35,126-139;eth2:22-35,126-139;eth3:74-87,178-191;eth4:74-87,178-191",
}


class Wiring(NamedTuple):
    host_network: bool = False
    annotations: Mapping[str, str] = {}
    sidecars: Sequence[Manifest] = ()
    volumes: Sequence[Manifest] = ()
    # For the user's container:
    mounts: Sequence[Manifest] = ()
    variables: Mapping[str, str] = {}
    security: Manifest | None = None
    warning: str = ""


def wiring(fit: Fit) -> Wiring:
    machine, pool = fit.compute.machine, fit.placement.pool
    # A pod that shares its node cannot take the node's NICs or ports.
    shares = fit.request.gpus not in (None, machine.accelerator_count) or (
        machine.fabric == "falcon" and fit.request.cpu
    )
    plain = Wiring(host_network=bool(machine.accelerator) and not shares)
    if not machine.fabric:
        return plain
    without = f"The job runs without {FABRICS[machine.fabric]}"
    if shares or machine.fabric not in ("tcpx", "falcon"):
        why = "its pods take only part of a node" if shares else f"nothing sets it up on {machine.name}"
        return plain._replace(warning=f"{without}: {why}.") if fit.pods > 1 else plain
    needed = machine.extra_gvnics + machine.rdma_nics
    networks = _networks(pool, fit.shape)
    if len(networks) < needed:
        lacks = f"it needs {needed} extra networks with Network objects, and the pool has {len(networks)}"
        return plain._replace(warning=f"{without}: {lacks}.")
    annotations = _interfaces(networks[:needed])
    if machine.fabric == "tcpx":
        return _tcpx(annotations, machine.accelerator_count, fit.shape)
    return Wiring(annotations=annotations, variables={"FI_PROVIDER": "verbs;ofi_rxm"}, security={"privileged": True})


def _networks(pool: Pool, shape: ClusterShape) -> list[str]:
    """The Network object of each extra NIC of the pool."""
    if not pool.extra_networks:
        return []
    parameters = shape.named("GKENetworkParamSet")
    vpcs = {
        name: parameters.get(spec.get("parametersRef", {}).get("name"), {}).get("spec", {}).get("vpc")
        for name, network in sorted(shape.named("Network").items())
        if (spec := network.get("spec", {})).get("type") == "Device"
    }
    by_vpc = {vpc: name for name, vpc in vpcs.items()}
    return [by_vpc[vpc] for vpc in pool.extra_networks if vpc in by_vpc]


def _interfaces(networks: list[str]) -> dict[str, str]:
    interfaces = [{"interfaceName": f"eth{n}", "network": name} for n, name in enumerate(["default", *networks])]
    return {"networking.gke.io/default-interface": "eth0", "networking.gke.io/interfaces": json.dumps(interfaces)}


def _tcpx(annotations: dict[str, str], gpus: int, shape: ClusterShape) -> Wiring:
    sidecar_version, algorithms = _tcpx_release(shape)
    devices = [*(f"/dev/nvidia{index}" for index in range(gpus)), "/dev/nvidiactl", "/dev/nvidia-uvm"]
    libraries = {"name": "nvidia-libraries", "mountPath": LIBRARIES}
    sidecar = {
        "name": TCPX_SIDECAR,
        "image": f"{TCPX_IMAGE}:{sidecar_version}",
        # As an ordinary container it would keep the Job from ever completing.
        "restartPolicy": "Always",
        "command": [
            "/tcpgpudmarxd/build/app/tcpgpudmarxd",
            *("--gpu_nic_preset", "a3vm", "--gpu_shmem_type", "fd", "--uds_path", "/run/tcpx"),
            *("--setup_param", r"\"--verbose 128 2 0 \""),
        ],
        "env": [{"name": "LD_LIBRARY_PATH", "value": LIBRARIES}],
        "securityContext": {"capabilities": {"add": ["NET_ADMIN"]}},
        "volumeMounts": [
            libraries,
            {"name": "tcpx-socket", "mountPath": "/run/tcpx"},
            {"name": "host-sys", "mountPath": "/hostsysfs"},
            {"name": "host-proc-sys", "mountPath": "/hostprocsysfs"},
        ],
    }
    injected = "".join(f"- path: {device}\n" for device in devices)
    return Wiring(
        annotations=annotations | {f"devices.gke.io/container.{TCPX_SIDECAR}": injected},
        sidecars=[sidecar],
        volumes=[
            {"name": "nvidia-libraries", "hostPath": {"path": "/home/kubernetes/bin/nvidia/lib64"}},
            {"name": "tcpx-socket", "emptyDir": {}},
            {"name": "host-sys", "hostPath": {"path": "/sys"}},
            {"name": "host-proc-sys", "hostPath": {"path": "/proc/sys"}},
        ],
        mounts=[libraries, {"name": "tcpx-socket", "mountPath": "/tmp"}],
        variables={"LD_LIBRARY_PATH": LIBRARIES, "NCCL_ALGO": algorithms}
        | {f"NCCL_{name}": value for name, value in _NCCL.items()},
        security={"capabilities": {"add": ["IPC_LOCK"]}},
    )


def _tcpx_release(shape: ClusterShape) -> tuple[str, str]:
    pods = [each.get("spec", {}).get("template", {}).get("spec", {}) for each in shape.find("DaemonSet") or ()]
    images = [
        each.get("image", "") for pod in pods for each in pod.get("initContainers", []) + pod.get("containers", [])
    ]
    installed = [image.rpartition(":")[2] for image in images if "nccl-plugin-gpudirecttcpx" in image]
    return next(TCPX_RELEASES[version] for version in (*installed, *TCPX_RELEASES) if version in TCPX_RELEASES)

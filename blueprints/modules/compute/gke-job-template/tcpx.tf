# GPUDirect-TCPX on A3 High: a sidecar owns the receive buffers, and NCCL is told which NIC and CPUs serve each GPU.

locals {
  tcpx      = local.fabric == "tcpx" && length(local.pod_networks) == 4
  libraries = "/usr/local/nvidia/lib64"

  tcpx_annotations = {
    "devices.gke.io/container.tcpx-daemon" = yamlencode([
      for device in concat(formatlist("nvidia%d", range(8)), ["nvidiactl", "nvidia-uvm"]) : { path = "/dev/${device}" }
    ])
  }

  tcpx_volumes = [
    { name = "libraries", path = local.libraries, sidecar_path = local.libraries, source = { hostPath = { path = "/home/kubernetes/bin/nvidia/lib64" } } },
    { name = "tcpx-socket", path = "/tmp", sidecar_path = "/run/tcpx", source = { emptyDir = {} } },
    { name = "sys", path = null, sidecar_path = "/hostsysfs", source = { hostPath = { path = "/sys" } } },
    { name = "proc-sys", path = null, sidecar_path = "/hostprocsysfs", source = { hostPath = { path = "/proc/sys" } } },
  ]

  # An init container that always restarts does not keep the job from completing. v2.0.12 pairs with installer v3.1.9.
  tcpx_sidecar = {
    name          = "tcpx-daemon"
    image         = "us-docker.pkg.dev/gce-ai-infra/gpudirect-tcpx/tcpgpudmarxd-dev:v2.0.12"
    restartPolicy = "Always"
    command = [
      "/tcpgpudmarxd/build/app/tcpgpudmarxd", "--gpu_nic_preset", "a3vm", "--gpu_shmem_type", "fd",
      "--uds_path", "/run/tcpx", "--setup_param", "\\\"--verbose 128 2 0 \\\"",
    ]
    env             = [{ name = "LD_LIBRARY_PATH", value = local.libraries }]
    securityContext = { capabilities = { add = ["NET_ADMIN"] } }
    volumeMounts    = [for volume in local.tcpx_volumes : { name = volume.name, mountPath = volume.sidecar_path }]
  }

  tcpx_environment = {
    LD_LIBRARY_PATH         = local.libraries
    NCCL_SOCKET_IFNAME      = "eth0"
    NCCL_ALGO               = "Ring"
    NCCL_PROTO              = "Simple"
    NCCL_CROSS_NIC          = "0"
    NCCL_NET_GDR_LEVEL      = "PIX"
    NCCL_P2P_PXN_LEVEL      = "0"
    NCCL_DYNAMIC_CHUNK_SIZE = "524288"
    NCCL_P2P_NET_CHUNKSIZE  = "524288"
    NCCL_P2P_PCI_CHUNKSIZE  = "524288"
    NCCL_P2P_NVL_CHUNKSIZE  = "1048576"
    NCCL_BUFFSIZE           = "4194304"
    NCCL_NSOCKS_PERTHREAD   = "4"
    NCCL_SOCKET_NTHREADS    = "1"

    NCCL_GPUDIRECTTCPX_SOCKET_IFNAME                     = "eth1,eth2,eth3,eth4"
    NCCL_GPUDIRECTTCPX_CTRL_DEV                          = "eth0"
    NCCL_GPUDIRECTTCPX_PROGRAM_FLOW_STEERING_WAIT_MICROS = "500000"
    NCCL_GPUDIRECTTCPX_TX_BINDINGS                       = "eth1:8-21,112-125;eth2:8-21,112-125;eth3:60-73,164-177;eth4:60-73,164-177"
    NCCL_GPUDIRECTTCPX_RX_BINDINGS                       = "eth1:22-35,126-139;eth2:22-35,126-139;eth3:74-87,178-191;eth4:74-87,178-191"
  }
}

# Intel MPI with its benchmarks, the RDMA libraries, and the SSH that the MPI Operator starts ranks over.
FROM intel/oneapi-hpckit:2025.2.0-0-devel-ubuntu24.04
RUN apt-get update \
 && apt-get install -y --no-install-recommends ibverbs-providers openssh-client openssh-server rdma-core \
 && rm -rf /var/lib/apt/lists/* \
 && mkdir -p /run/sshd \
 && echo 'StrictModes no' >/etc/ssh/sshd_config.d/mpi.conf \
 && printf 'StrictHostKeyChecking no\nUserKnownHostsFile /dev/null\n' >/etc/ssh/ssh_config.d/mpi.conf

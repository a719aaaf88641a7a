#!/bin/bash

cat >/etc/profile.d/cloud-rdma.sh <<'END'
export FI_PROVIDER='verbs;ofi_rxm'
export FI_OFI_RXM_USE_RNDV_WRITE=0
export FI_VERBS_INLINE_SIZE=39
export I_MPI_FABRICS=shm:ofi
export FI_UNIVERSE_SIZE=1024
END

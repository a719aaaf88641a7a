# Measures latency and bandwidth between two nodes over Cloud RDMA, with Intel's MPI benchmarks.
# Build the image from the Dockerfile beside this file. Under queued provisioning, the queue is dws-local-queue.
apiVersion: kubeflow.org/v2beta1
kind: MPIJob
metadata:
  name: mpi-pingpong
  labels:
    kueue.x-k8s.io/queue-name: user-queue
spec:
  launcherCreationPolicy: WaitForWorkersReady
  mpiImplementation: Intel
  slotsPerWorker: 192
  runPolicy:
    cleanPodPolicy: Running
  mpiReplicaSpecs:
    Launcher:
      replicas: 1
      template:
        spec:
          containers:
          - name: launcher
            image: &image YOUR-REPOSITORY/h4d-mpi
            command: [bash, -c]
            args:
            - >-
              source /opt/intel/oneapi/setvars.sh &&
              mpirun -n 2 -ppn 1 -genv FI_PROVIDER 'verbs;ofi_rxm' IMB-MPI1 PingPong
    Worker:
      replicas: 2
      template:
        metadata:
          annotations:
            networking.gke.io/default-interface: eth0
            networking.gke.io/interfaces: >-
              [{"interfaceName": "eth0", "network": "default"}, {"interfaceName": "eth1", "network": "rdma-0"}]
        spec:
          nodeSelector:
            cloud.google.com/gke-nodepool: h4d
          tolerations:
          - {key: node-type, value: h4d, effect: NoSchedule}
          containers:
          - name: worker
            image: *image
            command: [/usr/sbin/sshd, -De]
            securityContext:
              privileged: true
            readinessProbe:
              tcpSocket: {port: 22}
            resources:
              requests: {cpu: 180}
            volumeMounts:
            - {name: shared-memory, mountPath: /dev/shm}
            - {name: shared, mountPath: /shared}
          volumes:
          - name: shared-memory
            emptyDir: {medium: Memory}
          - name: shared
            persistentVolumeClaim: {claimName: shared}

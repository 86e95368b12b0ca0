# Runs an NCCL all-reduce between two g6.8xlarge nodes. Flux never applies it: the runbook has the commands.
apiVersion: kubeflow.org/v2beta1
kind: MPIJob
metadata:
  name: nccl-pool-burst
  namespace: default
  annotations:
    gitops-init.dev/applied-by-hand: "true"
spec:
  slotsPerWorker: 1
  # A node takes minutes to start and to pull the image, and a launcher would use up its tries meanwhile.
  launcherCreationPolicy: WaitForWorkersReady
  runPolicy:
    # The workers go when the launcher ends, which frees their nodes. The launcher's log stays.
    cleanPodPolicy: Running
    backoffLimit: 3
    activeDeadlineSeconds: 1800
  mpiReplicaSpecs:
    Launcher:
      replicas: 1
      restartPolicy: Never
      template:
        metadata:
          annotations:
            karpenter.sh/do-not-disrupt: "true"
        spec:
          # It runs beside a worker, whose node has the image already.
          nodeSelector:
            karpenter.sh/nodepool: burst
            node.kubernetes.io/instance-type: g6.8xlarge
          tolerations:
            - key: nvidia.com/gpu
              operator: Equal
              value: "true"
              effect: NoSchedule
          containers:
            - name: launcher
              image: public.ecr.aws/hpc-cloud/nccl-tests:cuda13.0.2-efa1.48.0-ofiv1.19.0-ncclv2.30.4-1-testsv2.18.3
              command: [/bin/sh, -c]
              # MPI itself stays on TCP, so that only NCCL's traffic can use EFA.
              args:
                - >-
                  exec /opt/amazon/openmpi/bin/mpirun --allow-run-as-root
                  -np 2 -N 1 --bind-to none --mca pml ob1 --mca btl tcp,self
                  -x PATH -x LD_LIBRARY_PATH -x FI_PROVIDER=efa -x NCCL_DEBUG=INFO
                  /opt/nccl-tests/build/all_reduce_perf --minbytes 8 --maxbytes 2G --stepfactor 2 --ngpus 1 --check 1
              resources:
                requests: { cpu: 100m, memory: 256Mi }
    Worker:
      replicas: 2
      restartPolicy: Never
      template:
        metadata:
          labels:
            app.kubernetes.io/name: nccl-pool-burst
          annotations:
            karpenter.sh/do-not-disrupt: "true"
        spec:
          nodeSelector:
            karpenter.sh/nodepool: burst
            node.kubernetes.io/instance-type: g6.8xlarge
          tolerations:
            - key: nvidia.com/gpu
              operator: Equal
              value: "true"
              effect: NoSchedule
          affinity:
            # On one node, the test would pass without using the network.
            podAntiAffinity:
              requiredDuringSchedulingIgnoredDuringExecution:
                - topologyKey: kubernetes.io/hostname
                  labelSelector:
                    matchLabels:
                      app.kubernetes.io/name: nccl-pool-burst
          containers:
            - name: worker
              image: public.ecr.aws/hpc-cloud/nccl-tests:cuda13.0.2-efa1.48.0-ofiv1.19.0-ncclv2.30.4-1-testsv2.18.3
              resources:
                limits:
                  nvidia.com/gpu: 1
                  vpc.amazonaws.com/efa: 1
                  hugepages-2Mi: 5Gi
                  memory: 32Gi
              volumeMounts:
                - { name: shm, mountPath: /dev/shm }
          volumes:
            # NCCL needs more than the 64 MiB that a container gets there.
            - name: shm
              emptyDir: { medium: Memory }

apiVersion: helm.toolkit.fluxcd.io/v2
kind: HelmRelease
metadata:
  name: nvidia-device-plugin
  namespace: kube-system
spec:
  interval: 1h
  releaseName: nvidia-device-plugin
  chart:
    spec:
      chart: nvidia-device-plugin
      version: 0.20.0
      sourceRef:
        kind: HelmRepository
        name: nvidia-device-plugin
        namespace: flux-system
  install:
    crds: CreateReplace
    # Retries in place. Remediation would uninstall between tries.
    strategy:
      name: RetryOnFailure
      retryInterval: 2m
    disableWait: true
  upgrade:
    # By default Helm never upgrades a chart's crds/ folder.
    crds: CreateReplace
    remediation:
      retries: 3
    # Helm would wait for the pod on every node, so one bad node would roll the release back on all of them.
    disableWait: true
  rollback:
    disableWait: true
  values:
    # GPU nodes, except those on Bottlerocket, which has this plugin built in.
    affinity:
      nodeAffinity:
        requiredDuringSchedulingIgnoredDuringExecution:
          nodeSelectorTerms:
            - matchExpressions:
                - key: nvidia.com/gpu.present
                  operator: In
                  values:
                    - "true"
                - key: gitops-init.dev/nvidia-plugin-built-in
                  operator: DoesNotExist
    # Without these, tainted GPU nodes offer no nvidia.com/gpu.
    tolerations:
      - key: nvidia.com/gpu
        operator: Equal
        value: "true"
        effect: NoSchedule
    # When on, it hands every RDMA device to GPU pods, which clashes with the EFA plugin.
    mofedEnabled: false

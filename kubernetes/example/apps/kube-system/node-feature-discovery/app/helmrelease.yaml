apiVersion: helm.toolkit.fluxcd.io/v2
kind: HelmRelease
metadata:
  name: node-feature-discovery
  namespace: kube-system
spec:
  interval: 1h
  releaseName: node-feature-discovery
  chart:
    spec:
      chart: node-feature-discovery
      version: 0.19.0
      sourceRef:
        kind: HelmRepository
        name: node-feature-discovery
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
    master:
      # The taints of the nodes that run the controllers.
      tolerations:
        - key: CriticalAddonsOnly
          operator: Equal
          value: "true"
          effect: NoSchedule
    gc:
      tolerations:
        - key: CriticalAddonsOnly
          operator: Equal
          value: "true"
          effect: NoSchedule
    worker:
      # A node without a worker gets no feature labels.
      tolerations:
        - operator: Exists
      # So that it also gets onto a node that is full.
      priorityClassName: system-node-critical

apiVersion: helm.toolkit.fluxcd.io/v2
kind: HelmRelease
metadata:
  name: karpenter
  namespace: kube-system
spec:
  interval: 1h
  releaseName: karpenter
  chart:
    spec:
      chart: karpenter
      version: 1.14.1
      sourceRef:
        kind: HelmRepository
        name: karpenter
        namespace: flux-system
  install:
    # karpenter-crd owns the CRDs.
    crds: Skip
    # Retries in place. Remediation would uninstall between tries.
    strategy:
      name: RetryOnFailure
      retryInterval: 2m
  upgrade:
    crds: Skip
    remediation:
      retries: 3
  values:
    settings:
      clusterName: example
      interruptionQueue: example-karpenter
      featureGates:
        # A NodeOverlay tells Karpenter of the huge pages on EFA nodes.
        nodeOverlay: true
    serviceAccount:
      # Its IAM role is bound to this name and the release's namespace.
      name: karpenter
    controller:
      # Pods cannot reach instance metadata, so the region has to be given.
      env:
        - name: AWS_REGION
          value: us-east-2
      resources:
        requests:
          cpu: 500m
          memory: 1Gi
        limits:
          memory: 1Gi
    # The taints of the nodes that run the controllers. This list replaces the chart's.
    tolerations:
      - key: CriticalAddonsOnly
        operator: Equal
        value: "true"
        effect: NoSchedule
    # Karpenter must be able to start nodes while CoreDNS is down.
    dnsPolicy: Default

apiVersion: helm.toolkit.fluxcd.io/v2
kind: HelmRelease
metadata:
  name: aws-efa-k8s-device-plugin
  namespace: kube-system
spec:
  interval: 1h
  releaseName: aws-efa-k8s-device-plugin
  chart:
    spec:
      chart: aws-efa-k8s-device-plugin
      version: v0.5.30
      sourceRef:
        kind: HelmRepository
        name: eks-charts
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
    image:
      # This region's registry. The chart's default is in us-west-2.
      repository: "602401143452.dkr.ecr.us-east-2.amazonaws.com/eks/aws-efa-k8s-device-plugin"
    # The chart selects by instance type, and crashes on such nodes when they have no EFA interface.
    supportedInstanceLabels:
      keys:
        - vpc.amazonaws.com/efa.present
      values:
        - "true"
    # Without these, tainted EFA nodes offer no vpc.amazonaws.com/efa.
    tolerations:
      - key: nvidia.com/gpu
        operator: Equal
        value: "true"
        effect: NoSchedule

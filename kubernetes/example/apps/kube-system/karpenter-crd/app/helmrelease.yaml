apiVersion: helm.toolkit.fluxcd.io/v2
kind: HelmRelease
metadata:
  name: karpenter-crd
  namespace: kube-system
  annotations:
    # Never uninstall this release: it holds the CRDs.
    kustomize.toolkit.fluxcd.io/prune: disabled
spec:
  interval: 1h
  releaseName: karpenter-crd
  chart:
    spec:
      chart: karpenter-crd
      version: 1.14.1
      sourceRef:
        kind: HelmRepository
        name: karpenter
        namespace: flux-system
  install:
    # Retries in place. Remediation would uninstall between tries.
    strategy:
      name: RetryOnFailure
      retryInterval: 2m
  upgrade:
    # A rollback would downgrade the CRDs, which hides newer fields of live objects.
    strategy:
      name: RetryOnFailure
      retryInterval: 2m
  values:
    # Even an uninstall leaves the CRDs. Deleting them would delete every node.
    additionalAnnotations:
      helm.sh/resource-policy: keep

apiVersion: kustomize.toolkit.fluxcd.io/v1
kind: Kustomization
metadata:
  name: karpenter
  namespace: flux-system
spec:
  # This orders upgrades too, which a HelmRelease's dependsOn does not.
  dependsOn:
    - name: karpenter-crd
  interval: 1h
  retryInterval: 1m
  timeout: 10m
  sourceRef:
    kind: GitRepository
    name: flux-system
  path: ./kubernetes/example/apps/kube-system/karpenter/app
  prune: true
  wait: true
---
# The objects that need the chart's CRDs.
apiVersion: kustomize.toolkit.fluxcd.io/v1
kind: Kustomization
metadata:
  name: karpenter-config
  namespace: flux-system
spec:
  dependsOn:
    - name: karpenter
  interval: 1h
  retryInterval: 1m
  timeout: 10m
  sourceRef:
    kind: GitRepository
    name: flux-system
  path: ./kubernetes/example/apps/kube-system/karpenter/config
  prune: true
  # Removing one file deletes its objects. Removing the whole app leaves them all.
  deletionPolicy: Orphan
  wait: true

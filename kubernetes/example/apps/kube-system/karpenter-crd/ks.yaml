apiVersion: kustomize.toolkit.fluxcd.io/v1
kind: Kustomization
metadata:
  name: karpenter-crd
  namespace: flux-system
spec:
  interval: 1h
  retryInterval: 1m
  timeout: 10m
  sourceRef:
    kind: GitRepository
    name: flux-system
  path: ./kubernetes/example/apps/kube-system/karpenter-crd/app
  # The release stays even when this file is removed.
  prune: false
  deletionPolicy: Orphan
  # karpenter upgrades only after this release has.
  wait: true

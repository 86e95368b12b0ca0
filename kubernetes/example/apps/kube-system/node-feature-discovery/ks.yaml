apiVersion: kustomize.toolkit.fluxcd.io/v1
kind: Kustomization
metadata:
  name: node-feature-discovery
  namespace: flux-system
spec:
  interval: 1h
  retryInterval: 1m
  timeout: 10m
  sourceRef:
    kind: GitRepository
    name: flux-system
  path: ./kubernetes/example/apps/kube-system/node-feature-discovery/app
  prune: true
  wait: true
---
# The objects that need the chart's CRDs.
apiVersion: kustomize.toolkit.fluxcd.io/v1
kind: Kustomization
metadata:
  name: node-feature-discovery-config
  namespace: flux-system
spec:
  dependsOn:
    - name: node-feature-discovery
  interval: 1h
  retryInterval: 1m
  timeout: 10m
  sourceRef:
    kind: GitRepository
    name: flux-system
  path: ./kubernetes/example/apps/kube-system/node-feature-discovery/config
  prune: true
  wait: true

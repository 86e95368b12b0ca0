apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - flux-system
  - sources/eks-charts.yaml
  - sources/karpenter.yaml
  - sources/node-feature-discovery.yaml
  - sources/nvidia-device-plugin.yaml
  - ../apps

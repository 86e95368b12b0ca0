apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - kube-system/aws-efa-k8s-device-plugin/ks.yaml
  - kube-system/karpenter-crd/ks.yaml
  - kube-system/karpenter/ks.yaml
  - kube-system/node-feature-discovery/ks.yaml
  - kube-system/nvidia-device-plugin/ks.yaml

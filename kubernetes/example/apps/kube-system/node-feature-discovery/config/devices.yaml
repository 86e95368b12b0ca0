apiVersion: nfd.k8s-sigs.io/v1alpha1
kind: NodeFeatureRule
metadata:
  name: devices
spec:
  rules:
    - name: efa
      labels:
        feature.node.kubernetes.io/efa.present: "true"
      matchFeatures:
        - feature: pci.device
          matchExpressions:
            vendor:
              op: In
              value: ["1d0f"]
            # The vendor alone would also match Amazon's network and disk devices.
            device:
              op: In
              value:
                - efa0
                - efa1
                - efa2
                - efa3
                - efa4
    # NFD's own label for these includes the PCI class, which the NVIDIA plugin does not look for.
    - name: nvidia-gpu
      labels:
        feature.node.kubernetes.io/pci-10de.present: "true"
      matchFeatures:
        - feature: pci.device
          matchExpressions:
            vendor:
              op: In
              value: ["10de"]
            class:
              op: In
              value:
                - "0300"
                - "0302"
